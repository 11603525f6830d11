from pathlib import Path

import click

from payload.commands import options as board_options
from wrackline.commands import options


@click.command("init")
@board_options.state
@options.overwrite
def command(state: Path, overwrite: bool) -> None:
    """Write the payload's commented settings and its link key.

    A key that is already there is always kept.
    """
    from payload.state import StateFolder

    folder = StateFolder(state)
    folder.initialise(overwrite)
    click.echo(f"Settings: {folder.settings}  (edit them to match your wiring)")
    click.echo(f"Link key: {folder.key}  (copy it to the ground station, and to nobody else)")
    click.echo("Next, make a sensor profile with `wrackline calibrate`, and check all with `wrackline doctor`.")
