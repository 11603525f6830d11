"""Options that several commands share. Nothing heavy is imported here, so that `--help` is instant."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

# Existence is left to the readers, whose one-sentence errors say more than a usage message.
PATH = click.Path(path_type=Path)

overwrite = click.option("--overwrite", is_flag=True, help="Replace results that are already there.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
out_folder = click.option("--out", type=PATH, required=True, metavar="DIR", help="Folder for the results.")
model = click.option(
    "--model",
    metavar="NAME|FILE",
    help="A starter (lda, svm, mlp) or a model file.  [default: the model that flew, or the best starter]",
)
sensitivity = click.option(
    "--sensitivity",
    type=click.FloatRange(0, 1),
    metavar="S",
    help="Higher finds fainter items and raises more false alerts.  [default: as flown, or 0.5]",
)
clean_up = click.option(
    "--clean-up",
    is_flag=True,
    help="Smooth the class map of a dense cube, such as a conveyor scan. Erases small items.",
)

_READING = [
    click.option("--dark", metavar="FILE|LEVEL", help="Dark level of raw counts: a capped cube or a number."),
    click.option("--white", type=PATH, metavar="FILE", help="A cube of a white tile, to divide by."),
    click.option("--profile", type=PATH, metavar="FILE", help="Sensor profile, in place of the input's own."),
    click.option("--nav", type=PATH, metavar="FILE.csv", help="A cube's navigation, one row per line."),
    click.option("--fov-deg", type=float, metavar="F", help="Field of view across the track, edge to edge."),
    click.option("--ground-m", type=float, metavar="H", help="Height of the ground above the ellipsoid."),
]


def reading(command: Command) -> Command:
    """Add the options that are the fields of `wrackline.formats.recordings.ReadOptions`."""
    for option in reversed(_READING):
        command = option(command)
    return command
