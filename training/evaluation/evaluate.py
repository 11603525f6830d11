"""`evaluate`: fit without each site in turn, score on it, and write the report."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from training.evaluation.report import Panel, render
from training.evaluation.scores import ModelScores, Result, Role, Scores
from training.evaluation.scoring import score_cube, score_samples
from training.evaluation.splits import Fold, require_two, split
from training.evaluation.study import StudyPlan
from training.evaluation.thumbnails import label_picture
from training.recipes.fit import why_unfit
from training.recipes.jobs import Job, fit_all, workers
from training.recipes.recipe import PAPER_LDA, Recipe
from training.sampling.cubes import PIXELS_PER_CLASS, LabelledCube
from training.sampling.inputs import Inputs, read_inputs
from training.sampling.samples import Samples
from wrackline.detection.classifier import DEFAULT_SENSITIVITY
from wrackline.errors import UnsuitableInputError
from wrackline.formats.outputs import refuse_existing, staged
from wrackline.formats.recordings import ReadOptions
from wrackline.models import Model, load_model
from wrackline.progress import Progress, no_progress
from wrackline.spectra.bands import GOOD_NM

REPORT, SCORES = "report.html", "scores.json"
UNFINISHED = ".unfinished"  # holds each fitted model until the report is written


@dataclass(eq=False)
class Contender:
    """A row of the report: a recipe with its job for each fold, or one given model."""

    name: str
    role: Role
    recipe: Recipe | None = None
    jobs: dict[Fold, Job] = field(default_factory=dict)
    models: dict[Fold, Model | None] = field(default_factory=dict)
    results: list[Result] = field(default_factory=list)


def evaluate(
    paths: Sequence[Path],
    out: Path,
    recipes: Sequence[Recipe] | None = None,
    *,
    models: Sequence[str | Path] = (),
    study: bool = False,
    sensitivity: float | None = None,
    clean_up: bool = False,
    options: ReadOptions | None = None,
    pixels_per_class: int = PIXELS_PER_CLASS,
    jobs: int | None = None,
    cluster: str | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Scores:
    """Cross-validate `recipes` (the default one, unless `models` are given), and score `models` as they are.

    Writes report.html and scores.json into `out`. Run again after an interruption, it keeps the fits that had ended.
    """
    refuse_existing([out / REPORT, out / SCORES], overwrite)
    recipes = list(dict.fromkeys(recipes or ([] if models else [Recipe()])))
    given = [load_model(model) for model in models]
    starter = load_model()
    inputs = read_inputs(paths, options, pixels_per_class)
    first = recipes[0] if recipes else Recipe()
    folds = split(inputs, first.seed)
    if recipes:
        inputs.require_two_classes()
        require_two(folds, inputs)
    contenders = _contenders(inputs, folds, recipes, given, starter)
    plan = StudyPlan(inputs, folds, first) if study else None
    all_jobs = [job for contender in contenders for job in contender.jobs.values()] + (plan.jobs if plan else [])
    steps = len(all_jobs) + len(folds)

    with workers(jobs, cluster):
        done = fit_all(all_jobs, out / UNFINISHED, lambda done, total: progress(len(all_jobs) - total + done, steps))
        fitted = dict(zip(all_jobs, done, strict=True))
        for contender in contenders:
            contender.models |= {fold: fitted[job] for fold, job in contender.jobs.items()}
        panels = []
        for step, fold in enumerate(folds, len(all_jobs) + 1):
            panels += _score(
                fold, inputs, contenders, DEFAULT_SENSITIVITY if sensitivity is None else sensitivity, clean_up
            )
            progress(step, steps)

    scored = [ModelScores.of(one.name, one.role, one.recipe, one.results) for one in contenders if one.results]
    scores = Scores(
        mean_kappa=scored[0].mean_kappa,
        starter_mean_kappa=next(one.mean_kappa for one in scored if one.results[0].model_digest == starter.digest),
        method=_method(inputs, bool(recipes)),
        notes=_notes(inputs, recipes, given),
        models=scored,
        study=plan and plan.results(fitted),
    )
    with staged(out) as scratch:
        (scratch / SCORES).write_text(scores.model_dump_json(indent=1), encoding="utf-8")
        (scratch / REPORT).write_text(render(scores, panels), encoding="utf-8")
    shutil.rmtree(out / UNFINISHED, ignore_errors=True)
    return scores


def _contenders(
    inputs: Inputs, folds: list[Fold], recipes: list[Recipe], given: list[Model], starter: Model
) -> list[Contender]:
    contenders = [Contender(f"new {recipe.title}", "new", recipe) for recipe in recipes]
    contenders += [Contender(model.name, "given", models=dict.fromkeys(folds, model)) for model in given]
    if starter.digest not in [model.digest for model in given]:
        contenders.append(Contender("starter", "starter", models=dict.fromkeys(folds, starter)))
    if recipes:
        paper = PAPER_LDA.model_copy(update={"wavelengths_nm": recipes[0].wavelengths_nm, "seed": recipes[0].seed})
        contenders += [Contender("paper's plain LDA", "baseline", paper)] * (paper not in recipes)
    names = [contender.name for contender in contenders]
    whites = {one.recipe.needs_white for one in contenders if one.recipe} | {model.needs_white for model in given}
    samples = {white: inputs.samples(white) for white in whites}
    for index, contender in enumerate(contenders):
        if names.count(contender.name) > 1:
            contender.name += f" ({names[: index + 1].count(contender.name)})"
        if recipe := contender.recipe:
            contender.jobs = {fold: _job(fold, samples[recipe.needs_white], recipe, contender.role) for fold in folds}
    return contenders


def _job(fold: Fold, samples: Samples, recipe: Recipe, role: Role) -> Job:
    # Which bands a camera has is known before it flies, so the held-out cube may say which ones to leave alone.
    shared_nm = GOOD_NM[samples.measured.all(axis=0)]
    allowed_nm = np.intersect1d(shared_nm, shared_nm if recipe.wavelengths_nm is None else recipe.wavelengths_nm)
    job = Job(
        samples, ~fold.held_out(samples), recipe.model_copy(update={"wavelengths_nm": tuple(allowed_nm.tolist())})
    )
    if role == "new" and (problem := why_unfit(samples[job.rows], job.recipe)):
        raise UnsuitableInputError(f"With {fold.name} held out, {problem}.")
    return job


def _score(fold: Fold, inputs: Inputs, contenders: list[Contender], sensitivity: float, clean_up: bool) -> list[Panel]:
    ready = {contender: model for contender in contenders if (model := contender.models[fold])}
    if not fold.cubes:
        rows = Samples.joined(inputs.libraries)
        for contender, model in ready.items():
            contender.results.append(score_samples(model, rows[fold.held_out(rows)], fold.name, fold.name, sensitivity))
    return [_score_cube(cube, ready, sensitivity, clean_up) for cube in fold.cubes]


def _score_cube(cube: LabelledCube, models: dict[Contender, Model], sensitivity: float, clean_up: bool) -> Panel:
    labels = cube.labels()
    scored = {contender: score_cube(model, cube, labels, sensitivity, clean_up) for contender, model in models.items()}
    for contender, one in scored.items():
        contender.results.append(one.result)
    predictions = {contender.name: one.prediction for contender, one in scored.items()}
    return Panel.of(cube, next(iter(scored.values())).scene, label_picture(labels), predictions)


def _method(inputs: Inputs, fitted: bool) -> str:
    if not fitted:
        return "Models scored as they are"
    sites = {cube.site for cube in inputs.cubes}
    parts = [f"leave one {'site' if 1 < len(sites) < len(inputs.cubes) else 'cube'} out"] * bool(sites)
    return "; ".join(parts + ["libraries split by object"] * bool(inputs.libraries)).capitalize()


def _notes(inputs: Inputs, recipes: list[Recipe], given: list[Model]) -> list[str]:
    notes = inputs.notes
    if recipes and len(inputs.cubes) > 1 and len({cube.site for cube in inputs.cubes}) == 1:
        notes.append("All cubes show one site, so the new model's score holds for that site and not for a new one.")
    digests = {cube.name: cube.samples()[0].digest() for cube in inputs.cubes}
    digests |= {str(library.sources[0]): library.digest() for library in inputs.libraries}
    for model in given:
        trained_on = model.provenance.get("trained_on", {})
        if seen := [name for name, digest in digests.items() if name in trained_on or digest in trained_on.values()]:
            notes.append(f"{model.name} was trained on {', '.join(seen)}, so its score there flatters it.")
    if any(cube.recording.flight and cube.recording.flight.manifest.simulated for cube in inputs.cubes):
        notes.append("Simulated flights are no evidence of accuracy in the field.")
    return notes
