from pathlib import Path
from typing import Any

import click

from groundstation import defaults
from wrackline.classes import POLYMER_CODES
from wrackline.colours import COLOUR_NAMES
from wrackline.commands import options


@click.command("export")
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=options.PATH)
@options.out_folder
@click.option(
    "--format",
    "formats",
    multiple=True,
    type=click.Choice(defaults.FORMAT_FILES, case_sensitive=False),
    help="Write only this; can be repeated.  [default: all]",
)
@click.option("--site", metavar="NAME", help="Choose this site from a store, or give this name to folders.")
@click.option("--survey", metavar="NAME", help="Likewise for a survey.")
@click.option("--flight", "flights", multiple=True, metavar="NAME|ID", help="Only this flight; can be repeated.")
@click.option(
    "--polymer",
    "polymers",
    multiple=True,
    type=click.Choice(POLYMER_CODES, case_sensitive=False),
    help="Only this polymer; can be repeated.",
)
@click.option(
    "--colour",
    "colours",
    multiple=True,
    type=click.Choice(COLOUR_NAMES, case_sensitive=False),
    help="Only this colour; can be repeated.",
)
@click.option(
    "--min-confidence", type=options.Between(0, 1), default=0, metavar="C", help="Leave out less certain alerts."
)
@click.option("--confirmed-only", is_flag=True, help="Only items that a person confirmed.")
@click.option("--include-rejected", is_flag=True, help="List rejected alerts too. They are never counted.")
@click.option("--shoreline", type=options.PATH, metavar="FILE", help="GeoJSON or KML line, for items per 100 m.")
@click.option("--cell-m", type=options.Between(1, 10_000), metavar="M", help="Side of the density grid's squares.")
@click.option(
    "--mosaic",
    "mosaics",
    multiple=True,
    type=options.PATH,
    metavar="FILE",
    help="GeoTIFF or MBTiles to draw under the report's map. It may show people.",
)
@options.overwrite
def command(
    inputs: tuple[Path, ...],
    out: Path,
    formats: tuple[str, ...],
    shoreline: Path | None,
    cell_m: float | None,
    mosaics: tuple[Path, ...],
    overwrite: bool,
    **selection: Any,
) -> None:
    """Write a survey's report, items and walking route.

    An INPUT is a ground station's store, a flight folder, the results of `detect`, or a folder of those. Without one,
    the store of `wrackline ground` is used. An item seen on several passes of one survey is written once.
    """
    from groundstation.exports.exporter import export
    from groundstation.exports.selection import Selection

    surveys = export(
        inputs or [defaults.STORE.expanduser()],
        out,
        formats=formats or tuple(defaults.FORMAT_FILES),
        selection=Selection(**selection),
        shoreline=shoreline,
        cell_m=cell_m,
        mosaics=mosaics,
        overwrite=overwrite,
    )
    for results in surveys:
        total = results.total
        facts = ["1 item" if total.items == 1 else f"{total.items:,} items"]
        if total.per_hectare is not None:
            facts += [f"{results.swept_m2:,.0f} m2 swept", f"{total.per_hectare:,.0f} per hectare"]
        if results.shoreline:
            facts.append(f"{results.shoreline.per_100_m:,.0f} per 100 m of shoreline")
        click.echo(f"{results.site}, {results.survey}: {', '.join(facts)}.")
        for note in results.notes:
            click.echo(f"  {note}")
    click.echo(f"Files are in {out}.")
