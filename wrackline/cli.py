"""The root command. Each package registers its commands as entry points, which load on demand."""

from functools import cached_property
from importlib.metadata import EntryPoints, distribution
from typing import Any

import click

from wrackline.errors import WracklineError

# `--help` lists the commands by who uses them, in the order of that user's day.
SECTIONS = {
    "Try it": ("demo", "simulate", "detect", "info"),
    "Build and fly the payload": ("init", "calibrate", "doctor", "fly", "offload", "deploy"),
    "Run a survey": ("plan", "ground", "export"),
    "Map, label and train": ("stitch", "label", "evaluate", "train", "bands"),
}


class RootCommand(click.Group):
    @cached_property
    def _entry_points(self) -> EntryPoints:
        return distribution("wrackline").entry_points.select(group="wrackline.commands")

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self._entry_points.names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._entry_points.names:
            return None
        command: click.Command = self._entry_points[cmd_name].load()
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self._entry_points.names))
        for title, names in SECTIONS.items():
            summaries = (self._entry_points[name].load().get_short_help_str(limit=200) for name in names)
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), text) for name, text in zip(names, summaries, strict=True)])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except WracklineError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe leaves
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}.") from error


@click.group("wrackline", cls=RootCommand, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="wrackline")
def main() -> None:
    """Find plastic litter from the air, and name its polymer."""
