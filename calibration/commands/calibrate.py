import json
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from payload.commands.options import state as state_option
from wrackline.commands import options

if TYPE_CHECKING:
    from calibration.outcomes import Outcome
    from calibration.procedures import Bench

FOCUS_SECONDS_WITHOUT_TERMINAL = 1.0

recorded = click.argument("inputs", metavar="[INPUT]", type=options.PATH, required=False)
exposure = click.option(
    "--exposure-us",
    type=float,
    multiple=True,
    metavar="T",
    help="The exposure of a cube, or one to use live.  [default: a flight's own; live, automatic]",
)


class InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group("calibrate", cls=InOrder)
def command() -> None:
    """Make or check a sensor profile.

    On a new camera, run the procedures in the order below. Each uses the live camera, or recorded frames (an ENVI cube
    or a flight folder) if you name them. A pass updates the profile; the previous one is kept beside it, and plots
    go into the folder "calibration".
    """


def procedure(measure: Callable[..., "Outcome"]) -> click.Command:
    """Make a subcommand that hands `measure` a bench, and keeps and prints its outcome."""

    @state_option
    @click.option("--profile", type=options.PATH, metavar="FILE", help="The profile.  [default: the state folder's]")
    @options.as_json
    @wraps(measure)
    def run(state: Path, profile: Path | None, as_json: bool, inputs: Any, exposure_us: Any = (), **rest: Any) -> None:
        from calibration.outcomes import keep
        from calibration.procedures import Bench
        from payload.state import StateFolder

        folder, paths = StateFolder(state), (inputs,) if isinstance(inputs, Path) else inputs or ()
        bench = Bench(folder, profile or folder.profile, paths, exposure_us, _ask)
        outcome = measure(bench, **rest)
        plot = keep(outcome, bench.profile_file) if outcome.profile or outcome.procedure != "check" else None
        if as_json:
            click.echo(json.dumps({**outcome.record(), "plot": plot and str(plot)}, indent=1))
            return
        click.echo(outcome.verdict)
        if plot:
            click.echo(f"The plot is {plot}.")
        if not outcome.passed:
            sys.exit(1)

    return command.command(measure.__name__)(run)


def _ask(instruction: str) -> None:
    click.echo(instruction, err=True)
    if sys.stdin.isatty():
        click.prompt("Press Enter when ready", default="", show_default=False, prompt_suffix=". ", err=True)


@procedure
@click.argument("inputs", metavar="[INPUT]...", type=options.PATH, nargs=-1)
@exposure
def dark(bench: "Bench") -> "Outcome":
    """Dark level, noise and bad pixels, with the lens capped.

    Recorded frames should include two or more exposures, so that the level can follow the exposure in flight.
    """
    return bench.dark()


@procedure
@recorded
@exposure
@click.option(
    "--fov-deg",
    type=options.Between(1, 169),
    metavar="F",
    help="The lens's rough field of view along the slit.  [default: the profile's, or 20.4]",
)
def flat(bench: "Bench", fov_deg: float | None) -> "Outcome":
    """The slit's place and the flat field, from a white tile."""
    return bench.flat(fov_deg)


@procedure
@recorded
@exposure
@click.option("--seconds", type=options.Between(min=0), metavar="T", help="End by itself.  [default: at Ctrl-C]")
def focus(bench: "Bench", seconds: float | None) -> "Outcome":
    """Show the live frame and its sharpness while you focus."""
    from calibration.viewfinder import viewfinder

    if seconds is None and not sys.stderr.isatty():
        seconds = FOCUS_SECONDS_WITHOUT_TERMINAL
    with viewfinder(seconds) as show:
        return bench.focus(show)


@procedure
@recorded
@exposure
@click.option(
    "--range-nm",
    type=(options.Between(600, 2000), options.Between(600, 2000)),
    metavar="FROM TO",
    help="What the sensor spans, to within 60 nm.  [default: the profile's, or 900 1700]",
)
def wavelength(bench: "Bench", range_nm: tuple[float, float] | None) -> "Outcome":
    """Wavelengths and smile, from an argon or neon lamp or the sun."""
    return bench.wavelength(range_nm)


@procedure
@recorded
@exposure
@click.option("--dark", "dark_level", metavar="FILE|LEVEL", help="Dark level of a cube of raw counts.")
def check(bench: "Bench", dark_level: str | None) -> "Outcome":
    """The one-minute field check, in sunlight.

    INPUT may be any sunlit cube or flight. It is checked against its own wavelengths, and nothing is written, unless
    you give --profile or --state. The wavelength shift is true minus stated.
    """
    sources = map(click.get_current_context().get_parameter_source, ("profile", "state"))
    return bench.check(own_profile=ParameterSource.COMMANDLINE not in sources, dark=dark_level)


@procedure
@click.argument("inputs", metavar="FLIGHT", type=options.PATH)
@click.option("--targets", type=options.PATH, metavar="FILE.csv", help="Surveyed lat and lon of some targets.")
@click.option(
    "--lever-arm-m",
    type=(options.Between(-5, 5),) * 3,
    metavar="FORWARD STARBOARD DOWN",
    help="From the INS to the camera.  [default: the profile's, or 0 0 0]",
)
@click.option("--ground-m", type=float, metavar="H", help="The ground above the ellipsoid.  [default: as flown]")
@options.model
def boresight(bench: "Bench", ground_m: float | None, **choices: Any) -> "Outcome":
    """Where the cameras point, from a flight over plastic targets.

    Fly over a few round targets in opposite and crossing directions, at two speeds.
    """
    from calibration.pointing.boresight import calibrate_boresight
    from wrackline.formats.recordings import ReadOptions, Recording
    from wrackline.progress import progress_bar

    bench.profile()
    recording = Recording(bench.inputs[0], ReadOptions(profile=bench.profile_file, ground_m=ground_m))
    with progress_bar("Finding targets") as progress:
        return calibrate_boresight(recording, progress=progress, **choices)
