from pathlib import Path

import click

from payload.commands import options


@click.command("fly")
@options.state
def command(state: Path) -> None:
    """Run the payload: record, detect and report.

    It ends at Ctrl-C or SIGTERM. Each take-off starts a new flight folder. Devices may be plugged in at any time.
    """
    import logging
    import signal

    from payload.service.fly import fly
    from payload.state import StateFolder

    logging.basicConfig(format="%(message)s")
    logging.getLogger("payload").setLevel(logging.INFO)
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    counts = fly(StateFolder(state), until=lambda: bool(signals)).counts
    click.echo(f"Stopped. Lines: {counts.lines} seen, {counts.recorded} recorded, {counts.dropped_lines} dropped.")
