from pathlib import Path
from typing import Any

import click

from training.commands import options as analyst
from wrackline.commands import options


@click.command("train")
@analyst.inputs
@click.option("--out", type=options.PATH, required=True, metavar="MODEL", help="The model file to write.")
@click.option("--kind", default="svm", metavar="KIND", help=f"{analyst.KIND_NAMES}.  [default: svm]")
@click.option(
    "--distil", "teacher", metavar="NAME|FILE", help="Instead, teach a fast mlp to answer as this model does."
)
@analyst.recipe
@analyst.pixels
@options.reading
@analyst.jobs
@analyst.cluster
@options.overwrite
def command(
    paths: tuple[Path, ...],
    out: Path,
    kind: str,
    teacher: str | None,
    pixels_per_class: int,
    jobs: int | None,
    cluster: str | None,
    overwrite: bool,
    **rest: Any,
) -> None:
    """Train a model on labelled cubes, flights or spectral libraries.

    A cube's labels lie beside it as NAME.labels.png, .gpkg or .geojson. A reviews.json among the inputs labels the
    flights that it is about. By default the new labels are added to what the starter knows.
    """
    from training.recipes.recipe import Recipe
    from training.recipes.train import train
    from wrackline.formats.recordings import ReadOptions
    from wrackline.progress import progress_bar

    recipe = Recipe(kind=kind.lower(), **analyst.take_recipe_changes(rest))
    with progress_bar("Training"):
        model, notes = train(
            paths,
            out,
            recipe,
            teacher=teacher,
            options=ReadOptions(**rest),
            pixels_per_class=pixels_per_class,
            jobs=jobs,
            cluster=cluster,
            overwrite=overwrite,
        )
    about = model.describe()
    title = f"MLP taught by {teacher}" if teacher else recipe.title
    click.echo(
        f"{title} on {len(about['bands_nm'])} bands, from {model.provenance['samples']:,} labelled spectra."
        f" It finds {'all plastics, unnamed' if recipe.case == 'all' else ', '.join(about['polymers'])}."
    )
    for note in notes:
        click.echo(note)
    click.echo(f"The model is in {out}; wrackline evaluate tells how it does on a new site.")
