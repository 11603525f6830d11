from pathlib import Path

import click

from wrackline.commands import options

MAX_SECONDS = 6 * 3600  # 44 GB


@click.command("simulate")
@click.option("--out", type=options.PATH, required=True, metavar="FLIGHT", help="The flight folder to make.")
@click.option(
    "--scene",
    type=click.Choice(["beach", "grass", "water", "greenhouse", "clean"], case_sensitive=False),
    default="beach",
    show_default=True,
    help="The kind of site; clean has no plastic.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Each number gives another site.")
@click.option("--seconds", type=float, default=30, show_default=True, metavar="T", help="Length of the flight.")
@click.option("--real-time", is_flag=True, help="Run on threads at the camera's own pace, as on the board.")
@click.option(
    "--library", type=options.PATH, multiple=True, metavar="CSV", help="Measured spectra to use. May be repeated."
)
@click.option(
    "--navigation",
    type=click.Choice(["exact", "rtk", "vn200"], case_sensitive=False),
    default="rtk",
    show_default=True,
    help="Navigation errors: none, 2 cm, or the VN-200's 1 m.",
)
@options.model
@options.overwrite
def command(
    out: Path,
    scene: str,
    seed: int,
    seconds: float,
    real_time: bool,
    library: tuple[Path, ...],
    navigation: str,
    model: str | None,
    overwrite: bool,
) -> None:
    """Fly the onboard loop over a simulated site.

    Writes a flight folder with truth.geojson and labels, and prints planted against found.
    """
    from dataclasses import replace

    from simulator.flying import simulate
    from simulator.scenes.library import read_library
    from simulator.scenes.navigation import GRADES
    from simulator.simulation import survey
    from wrackline.progress import progress_bar

    if not 0.1 <= seconds <= MAX_SECONDS:
        raise click.BadParameter(f"it must be from 0.1 to {MAX_SECONDS}.", param_hint="--seconds")
    simulation = replace(survey(scene, seed, seconds, read_library(library)), navigation=GRADES[navigation])
    with progress_bar("Flying") as progress:
        comparison = simulate(out, simulation, real_time=real_time, model=model, overwrite=overwrite, progress=progress)
    click.echo(comparison)
    click.echo(f"The flight is in {out}.")
