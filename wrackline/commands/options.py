"""Options that several commands share. Nothing heavy is imported here, so that `--help` is instant."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

# Existence is left to the readers, whose one-sentence errors say more than a usage message.
PATH = click.Path(path_type=Path)


class Between(click.FloatRange):
    """Unlike its parent, it refuses NaN."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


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
    type=Between(0, 1),
    metavar="S",
    help="Higher finds fainter items and raises more false alerts.  [default: as flown, or 0.5]",
)
clean_up = click.option(
    "--clean-up",
    is_flag=True,
    help="Smooth the class map of a dense cube, such as a conveyor scan. Erases small items.",
)
host = click.option(
    "--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="On any other, the page needs a token."
)
free_port = click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="The page's.  [default: a free one]"
)
no_browser = click.option("--no-browser", is_flag=True, help="Only print the page's address.")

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
