from pathlib import Path
from typing import Any

import click

from training.commands import options as analyst
from wrackline.commands import options


@click.command("evaluate")
@analyst.inputs
@options.out_folder
@click.option("--model", "models", multiple=True, metavar="NAME|FILE", help="Score this model as it is; repeatable.")
@click.option("--study", is_flag=True, help="Also repeat the paper's Tables 1-5 and Figures 5 and 9.")
@click.option(
    "--kind", "kinds", multiple=True, metavar="KIND", help=f"{analyst.KIND_NAMES}; repeatable.  [default: svm]"
)
@analyst.recipe
@analyst.pixels
@click.option("--sensitivity", type=options.Between(0, 1), metavar="S", help="Of every model.  [default: 0.5]")
@options.clean_up
@options.reading
@analyst.jobs
@analyst.cluster
@options.overwrite
def command(
    paths: tuple[Path, ...],
    out: Path,
    models: tuple[str, ...],
    study: bool,
    kinds: tuple[str, ...],
    pixels_per_class: int,
    sensitivity: float | None,
    clean_up: bool,
    jobs: int | None,
    cluster: str | None,
    overwrite: bool,
    **rest: Any,
) -> None:
    """Score a recipe on sites that it has not seen, or given models.

    Each site is left out in turn, and libraries are split by object. Writes report.html and scores.json, with the
    starter beside the new model. After an interruption, the same command carries on.
    """
    from rich.console import Console
    from rich.table import Column, Table

    from training.evaluation.evaluate import REPORT, evaluate
    from training.recipes.recipe import Recipe
    from wrackline.formats.recordings import ReadOptions
    from wrackline.progress import progress_bar

    changes = analyst.take_recipe_changes(rest)
    recipes = [Recipe(kind=kind.lower(), **changes) for kind in kinds]
    if not recipes and (changes or not models):
        recipes = [Recipe(**changes)]
    with progress_bar("Evaluating") as progress:
        scores = evaluate(
            paths,
            out,
            recipes,
            models=models,
            study=study,
            sensitivity=sensitivity,
            clean_up=clean_up,
            options=ReadOptions(**rest),
            pixels_per_class=pixels_per_class,
            jobs=jobs,
            cluster=cluster,
            overwrite=overwrite,
            progress=progress,
        )
    heads = ("Mean kappa", "Precision", "Recall", "Items found", "False alerts", "ms per line")
    table = Table("Model", *(Column(head, justify="right") for head in heads), box=None, pad_edge=False)
    for model in scores.models:
        shares = (model.mean_kappa, model.pooled.precision, model.pooled.recall, model.line_ms)
        *cells, time = ("N/A" if value is None else f"{value:.2f}" for value in shares)
        items = model.items
        cells += [f"{items.found} of {items.labelled}", str(items.false_alerts)] if items else ["N/A", "N/A"]
        table.add_row(model.name, *cells, time)
    click.echo(f"{scores.method}:")
    Console(markup=False, emoji=False, highlight=False, width=120).print(table)
    for note in scores.notes:
        click.echo(note)
    click.echo(f"The report is {out / REPORT}.")
