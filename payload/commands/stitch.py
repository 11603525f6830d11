from pathlib import Path
from typing import Any

import click

from wrackline.commands import options


@click.command("stitch")
@click.argument("path", metavar="INPUT", type=options.PATH)
@options.out_folder
@click.option("--pixel-m", type=float, metavar="M", help="Size of a pixel.  [default: a sample's width on the ground]")
@click.option(
    "--fill-m",
    type=float,
    metavar="M",
    help="Furthest that a spectrum is carried into a gap between lines.  [default: 0.25, or 3 samples if more]",
)
@click.option("--crs", metavar="CRS", help="Projected system, such as EPSG:25832.  [default: the local UTM zone]")
@click.option("--dem", type=options.PATH, metavar="FILE", help="Heights of the ground, in place of a level plane.")
@click.option("--geoid-m", type=float, metavar="N", help="Height of the DEM's zero above the ellipsoid.")
@click.option(
    "--place-by",
    type=click.Choice(["navigation", "rgb"]),
    help="What places the lines.  [default: navigation, or the RGB pictures if most lines have no position]",
)
@click.option("--height-m", type=float, metavar="H", help="Flying height, for the scale by RGB.  [default: 10]")
@click.option("--envi", is_flag=True, help="Write the cube as ENVI too.")
@options.model
@options.sensitivity
@options.reading
@click.option(
    "--threads", type=click.IntRange(min=1), metavar="N", help="To work on.  [default: one per core, up to 8]"
)
@options.overwrite
def command(
    path: Path,
    out: Path,
    model: str | None,
    sensitivity: float | None,
    threads: int | None,
    overwrite: bool,
    **chosen: Any,
) -> None:
    """Lay a flight, or a cube with navigation, on a north-up map.

    Writes cube.tif (81 bands), classes.tif, coverage.tif, quicklook.png and stitch.json,
    and rgb.tif for a flight with pictures.
    """
    import signal
    import sys
    from dataclasses import fields

    from payload.stitching.settings import StitchSettings
    from payload.stitching.stitch import stitch
    from wrackline.formats.recordings import ReadOptions
    from wrackline.progress import progress_bar

    settings = StitchSettings(**{field.name: chosen.pop(field.name) for field in fields(StitchSettings)})
    # Leaving by an exception clears the half-written files.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, before))
    with progress_bar("Stitching") as progress:
        summary = stitch(
            path,
            out,
            settings=settings,
            options=ReadOptions(**chosen),
            model=model,
            sensitivity=sensitivity,
            overwrite=overwrite,
            threads=threads,
            progress=progress,
        )
    click.echo(
        f"{summary.placed_lines} lines make {summary.width} x {summary.height} pixels of {summary.pixel_m:g} m"
        f" in {summary.crs or 'local coordinates'}."
    )
    click.echo(
        f"The lines saw {summary.seen_m2:,.1f} m2; {summary.filled_m2:,.1f} m2 between them are filled"
        f" from up to {summary.fill_m:g} m away."
    )
    for note in summary.notes:
        click.echo(note)
    click.echo(f"Results are in {out}.")
