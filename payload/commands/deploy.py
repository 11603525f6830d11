import sys
from pathlib import Path
from typing import Literal

import click

from payload.commands import options as board_options


@click.command("deploy")
@click.argument("source", metavar="[FILE|STARTER]", required=False)
@click.option("--roll-back", type=click.Choice(["model", "profile"]), help="Go back to the one before, or forth again.")
@board_options.board
@board_options.state
@click.option("--piped", is_flag=True, hidden=True, help="Be the board's end: the file comes on standard input.")
def command(
    source: str | None, roll_back: Literal["model", "profile"] | None, board: str | None, state: Path, piped: bool
) -> None:
    """Check a model or a sensor profile on the board, and install it.

    The one that it replaces is kept for --roll-back.
    """
    from payload.state import StateFolder
    from payload.upkeep import deploy, remote

    if bool(source) == bool(roll_back):
        raise click.UsageError("Give either a file to install or --roll-back.")
    if board:
        arguments = [f"--roll-back={roll_back}"] if roll_back else ["--piped", f"./{Path(source or '').name}"]
        with remote.connected(board, board_options.stated(state)) as link:
            given = deploy.read_source(source) if source else b""
            click.echo(link.run("deploy", *arguments, given=given), nl=False)
        return
    folder = StateFolder(state)
    if roll_back:
        click.echo(f"Went back to {deploy.roll_back(roll_back, folder)}.")
    elif source:
        content = sys.stdin.buffer.read() if piped else deploy.read_source(source)
        result = deploy.deploy(content, folder, source.removeprefix("./"))
        for finding in result.findings:
            click.echo(f"{finding.level:<8} {finding.sentence}")
        if not result.changed:
            click.echo(f"This {result.kind} is already installed.")
            return
        click.echo(f"Installed the {result.kind}. `wrackline deploy --roll-back {result.kind}` undoes this.")
    if folder.in_use():
        click.echo("The running payload keeps the old one until the next boot, or `sudo systemctl restart wrackline`.")
