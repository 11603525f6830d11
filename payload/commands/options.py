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
