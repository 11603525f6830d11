from pathlib import Path
from typing import Any

import click

from training.commands import options as analyst
from wrackline.commands import options

METHODS = click.Choice(["mrmr", "intervals", "uniform", "fbs", "cfbs", "hfbs"], case_sensitive=False)
_REQUEST_FIELDS = ("method", "count", "score", "catalogue", "virtual_filters", "fwhm_nm", "min_snr", "seed")


@click.command("bands")
@analyst.inputs
@click.option("--method", type=METHODS, help="The last four choose filters.  [default: mrmr]")
@click.option("--count", type=click.IntRange(2, 60), metavar="N", help="The best score with this many.  [mrmr: 30]")
@click.option("--score", type=options.Between(0, 1), metavar="S", help="Or the fewest that reach this score.")
@click.option(
    "--filters", "catalogue", type=options.PATH, metavar="FILE.csv", help="On offer: centre_nm, fwhm_nm, name."
)
@click.option(
    "--virtual-filters", type=click.IntRange(2, 500), metavar="N", help="Or so many, spread evenly.  [default: 40]"
)
@click.option("--fwhm-nm", type=options.Between(1, 300), metavar="W", help="Of the virtual filters.  [default: 50]")
@click.option(
    "--min-snr", type=options.Between(0), metavar="R", help="For cfbs and hfbs.  [default: the better of 25, 35]"
)
@click.option("--out", type=options.PATH, metavar="DIR", help="Write bands.json, and plot score against number.")
@analyst.seed
@analyst.pixels
@options.reading
@options.as_json
@options.overwrite
def command(
    paths: tuple[Path, ...], out: Path | None, pixels_per_class: int, as_json: bool, overwrite: bool, **rest: Any
) -> None:
    """Choose bands, an interval, or a multispectral camera's filters.

    Inputs are labelled cubes, flights and spectral libraries. Without --count or --score, it takes the fewest
    filters that come within one point of the best score.
    """
    from training.bands import results
    from training.bands.selection import Request, select
    from training.sampling.inputs import read_inputs
    from wrackline.formats.outputs import refuse_existing
    from wrackline.formats.recordings import ReadOptions

    given = {name: value for name in _REQUEST_FIELDS if (value := rest.pop(name)) is not None}
    request = Request(**given)
    if request.of_bands and given.keys() & {"catalogue", "virtual_filters", "fwhm_nm", "min_snr"}:
        raise click.UsageError("To choose filters, give --method uniform, fbs, cfbs or hfbs.")
    if request.method == "intervals" and request.count:
        raise click.UsageError("--method intervals takes no --count.")
    if request.count and request.score is not None:
        raise click.UsageError("Give --count or --score, not both.")
    refuse_existing([out / results.RESULT, out / results.PLOT] if out else [], overwrite)
    inputs = read_inputs(paths, ReadOptions(**rest), pixels_per_class)
    inputs.require_two_classes()
    selection = select(inputs.samples(), request, compare=out is not None)
    click.echo(selection.model_dump_json(indent=1) if as_json else "\n".join(results.describe(selection)))
    if out:
        results.save(selection, out)
        click.echo(f"The plot is {out / results.PLOT}.", err=as_json)
