from pathlib import Path
from typing import Any

import click

from wrackline.commands import options


@click.command("detect")
@click.argument("path", metavar="INPUT", type=options.PATH)
@options.out_folder
@options.model
@options.sensitivity
@options.reading
@click.option(
    "--threads", type=click.IntRange(min=1), metavar="N", help="To search on.  [default: one per core, up to 4]"
)
@options.clean_up
@options.overwrite
def command(
    path: Path,
    out: Path,
    model: str | None,
    sensitivity: float | None,
    threads: int | None,
    clean_up: bool,
    overwrite: bool,
    **reading: Any,
) -> None:
    """Find plastic in a flight folder or a cube.

    A cube is ENVI (give its header or its data file) or GeoTIFF, of counts, radiance or reflectance.
    Writes classes.tif, alerts.geojson, overview.png and summary.json.
    """
    from wrackline.formats.recordings import ReadOptions
    from wrackline.progress import progress_bar
    from wrackline.results.detect import detect

    with progress_bar("Detecting") as progress:
        summary = detect(
            path,
            out,
            model=model,
            sensitivity=sensitivity,
            options=ReadOptions(**reading),
            clean_up=clean_up,
            overwrite=overwrite,
            threads=threads,
            progress=progress,
        )
    found = ", ".join(f"{count} {polymer}" for polymer, count in summary.alerts_by_polymer.items() if count)
    items = "1 item" if summary.alerts == 1 else f"{summary.alerts} items"
    click.echo(f"{items} in {summary.lines} lines{': ' if found else ''}{found}.")
    if summary.ground_swept_m2:
        click.echo(f"Swept {summary.ground_swept_m2:,.0f} m2, of which the lines saw {summary.ground_seen_m2:,.0f} m2.")
    for note in summary.notes:
        click.echo(note)
    click.echo(f"Results are in {out}.")
