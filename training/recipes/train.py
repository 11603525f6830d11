"""`train`: one model from all the inputs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from training.evaluation.metrics import confusion, pixel_scores
from training.fitting.distillation import distil
from training.recipes.examples import examples
from training.recipes.fit import fit
from training.recipes.jobs import workers
from training.recipes.recipe import Recipe
from training.sampling.cubes import PIXELS_PER_CLASS
from training.sampling.inputs import read_inputs
from training.sampling.samples import Samples
from wrackline.errors import OutputExistsError
from wrackline.formats.outputs import refuse_existing
from wrackline.formats.recordings import ReadOptions
from wrackline.models import Model, load_model, save_model


def train(
    paths: Sequence[Path],
    out: Path,
    recipe: Recipe | None = None,
    *,
    teacher: str | Path | None = None,
    options: ReadOptions | None = None,
    pixels_per_class: int = PIXELS_PER_CLASS,
    jobs: int | None = None,
    cluster: str | None = None,
    overwrite: bool = False,
) -> tuple[Model, list[str]]:
    """Train on labelled cubes, flights, spectral libraries and reviews, and write the model file `out`.

    With a `teacher`, it is an MLP that answers as that model does, on the spectra that the recipe would learn from.
    Gives the model, and what the user should know about the inputs.
    """
    recipe = recipe or Recipe()
    if out.is_dir() or out.resolve() in [path.resolve() for path in paths]:
        raise OutputExistsError(f"{out} is a folder or an input; give --out the name of a model file.")
    refuse_existing([out], overwrite)
    slow = None if teacher is None else load_model(teacher)
    if slow:
        recipe = recipe.model_copy(update={"kind": "distilled", "normalisation": slow.features.normalisation})
    inputs = read_inputs(paths, options, pixels_per_class)
    inputs.require_two_classes()
    samples = inputs.samples(recipe.needs_white)
    with workers(jobs, cluster):
        model = replace(_taught_by(slow, samples, recipe) if slow else fit(samples, recipe), name=out.stem)
    if inputs.cubes:
        displaced = Samples.joined([cube.samples(recipe.needs_white)[1] for cube in inputs.cubes])
        kappa = pixel_scores(confusion(displaced.labels, model.predict(displaced.spectra))).kappa
        model = replace(model, scores={"kappa_on_cubes_seen": kappa and round(kappa, 3)})
    save_model(model, out)
    return model, inputs.notes


def _taught_by(teacher: Model, samples: Samples, recipe: Recipe) -> Model:
    taught = examples(samples, recipe)
    model = distil(teacher, taught.spectra, recipe.seed, taught.surroundings)
    trained_on = teacher.provenance.get("trained_on", {})
    return replace(model, provenance=model.provenance | {"trained_on": trained_on, "samples": len(samples)})
