import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from payload.commands import options as board_options
from wrackline.commands import options

if TYPE_CHECKING:
    from payload.upkeep.offload import Outcome


@click.command("offload")
@click.option("--out", type=options.PATH, metavar="DIR", help="Folder that receives the flights.  [required]")
@board_options.board
@board_options.state
@click.option("--free", is_flag=True, help="Delete each flight from the board once its copy is verified.")
@options.overwrite
@click.option("--serve", is_flag=True, hidden=True, help="Be the board's end of an offload over SSH.")
def command(out: Path | None, board: str | None, state: Path, free: bool, overwrite: bool, serve: bool) -> None:
    """Copy flights off the board, and verify every byte.

    If it is interrupted, run it again: it goes on where it stopped.
    """
    from contextlib import ExitStack

    from payload.state import StateFolder
    from payload.upkeep import boards, remote
    from payload.upkeep.offload import offload
    from wrackline.progress import progress_bar

    local = boards.LocalBoard(StateFolder(state))
    if serve:
        click.echo(boards.serve(local, sys.stdin.buffer.read()))
        return
    if out is None:
        raise click.UsageError("Missing option '--out'.")
    outcomes = []
    with ExitStack() as stack:
        over_ssh = board and boards.RemoteBoard(
            stack.enter_context(remote.connected(board, board_options.stated(state)))
        )
        progress = stack.enter_context(progress_bar("Copying"))
        for outcome in offload(over_ssh or local, out, free=free, overwrite=overwrite, progress=progress):
            outcomes.append(outcome)
            print(f"{outcome.name}: {_told(outcome)}.", flush=True)  # unlike click.echo, this goes above the bar
    if not outcomes:
        click.echo("The board holds no flights.")
    if failed := [outcome.name for outcome in outcomes if outcome.problem]:
        raise click.ClickException(f"The offload of {', '.join(failed)} is not complete; the board still has it all.")


def _told(outcome: "Outcome") -> str:
    if outcome.recording:
        return "still being recorded, so left for later"
    if outcome.problem:
        return outcome.problem
    copy = f"copied {outcome.copied_bytes / 1e6:.1f} MB to" if outcome.copied_bytes else "already in"
    verified = " and verified" if outcome.copied_bytes or outcome.freed else ""
    return f"{copy} {outcome.folder}{verified}{'; freed on the board' if outcome.freed else ''}"
