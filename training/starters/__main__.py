"""Rebuilds the starter models and their memory, and prints how each validates."""

import json
from dataclasses import replace
from pathlib import Path

import click
from threadpoolctl import threadpool_limits

from training.starters.building import SPECTRA, build_starters
from training.starters.memory import MEMORY_PATH, save_memory
from training.starters.sources import starter_materials, training_library
from training.starters.validation import search_patches, summarise, sunlit, validation_library
from wrackline.errors import WracklineError
from wrackline.formats.outputs import refuse_existing
from wrackline.models import STARTERS, model_path, save_model


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Write here, not into the package.")
@click.option(
    "--spectra", default=SPECTRA, type=click.IntRange(2000), show_default=True, help="How many to synthesise."
)
@click.option("--seed", default=0, type=click.IntRange(0), show_default=True)
@click.option("--overwrite", is_flag=True, help="Replace the models that are there.")
def main(data: Path, out: Path | None, spectra: int, seed: int, overwrite: bool) -> None:
    """Fit lda, svm and mlp on DATA/spectra/train and DATA/optical-constants; score them on DATA/spectra/validate."""
    paths = {name: model_path(name) for name in STARTERS} | {"memory": MEMORY_PATH}
    if out:
        paths = {name: out / path.name for name, path in paths.items()}
    try:
        refuse_existing(paths.values(), overwrite)
        materials, validation = starter_materials(training_library(data), data), validation_library(data)
    except (WracklineError, OSError) as error:
        raise click.ClickException(str(error)) from error
    with threadpool_limits(1):  # with more, sums come in another order, and the same seed gives another model
        save_memory(materials, paths["memory"], seed)
        for model in build_starters(materials, spectra, seed):
            scores = summarise(validation.labels, search_patches(model, sunlit(validation)))
            save_model(replace(model, scores=scores), paths[model.name])
            click.echo(f"{model.name} {model.digest} {json.dumps(scores)}")


if __name__ == "__main__":
    main()
