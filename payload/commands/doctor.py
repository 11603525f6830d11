from pathlib import Path

import click

from payload.commands import options as board_options
from wrackline.commands import options

COLOURS = {"ok": "green", "warning": "yellow", "failure": "red"}


@click.command("doctor")
@board_options.state
@options.as_json
def command(state: Path, as_json: bool) -> None:
    """Check that the payload is ready to fly.

    Each fault comes with its fix. The exit status is 1 if any check fails. Warnings leave it 0.
    """
    import dataclasses
    import json

    from payload.state import StateFolder
    from payload.upkeep.checks import ready
    from payload.upkeep.doctor import examine

    findings = examine(StateFolder(state))
    if as_json:
        report = {"ready": ready(findings), "findings": [dataclasses.asdict(each) for each in findings]}
        click.echo(json.dumps(report, indent=1))
    else:
        for each in findings:
            click.echo(f"{click.style(f'{each.level:<8}', fg=COLOURS[each.level])} {each.name:<14}{each.message}")
            if each.fix:
                click.echo(f"{'':<18}Fix: {each.fix}")
        click.secho("READY" if ready(findings) else "NOT READY", bold=True)
    if not ready(findings):
        raise SystemExit(1)
