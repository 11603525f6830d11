"""Options that the board's commands share."""

from pathlib import Path

import click

from wrackline.commands.options import PATH

INSTALLED_STATE = Path("/var/lib/wrackline")

state = click.option(
    "--state",
    type=PATH,
    metavar="DIR",
    envvar="WRACKLINE_STATE",
    default=lambda: INSTALLED_STATE if INSTALLED_STATE.is_dir() else Path.home() / "wrackline",
    help=f"Folder of settings, key, profile, model and flights.  [default: $WRACKLINE_STATE, {INSTALLED_STATE}"
    " if installed, or ~/wrackline]",
)

board = click.option("--board", metavar="USER@HOST", help="Work on that board, over SSH. --state is then its folder.")


def stated(state: Path) -> str | None:
    """`--state` only if it was typed, since this computer's default means nothing on a board."""
    source = click.get_current_context().get_parameter_source("state")
    return state.as_posix() if source is click.core.ParameterSource.COMMANDLINE else None
