"""Options that the analyst's commands share. Nothing heavy is imported here, so that `--help` is instant."""

import re
from typing import Any

import click

from wrackline.commands import options
from wrackline.commands.options import Command

KIND_NAMES = "svm, lda, mlp, p1ch, or distilled (an mlp taught by p1ch)"
_RANGE = re.compile(r"(\d+(?:\.\d*)?)(?:\s*(?:nm)?\s*[-\u2013:]\s*(\d+(?:\.\d*)?))?\s*(?:nm)?")


def _standard_bands(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[float, ...] | None:
    if text is None:
        return None
    from wrackline.spectra.bands import GOOD_NM

    matches = [_RANGE.fullmatch(part.strip()) for part in re.split("[,;]", text)]
    ranges = [sorted((float(match[1]), float(match[2] or match[1]))) for match in matches if match]
    chosen = [[nm for nm in GOOD_NM.tolist() if low <= nm <= high] for low, high in ranges]
    if not all(matches) or not all(chosen):
        raise click.BadParameter("give ranges in nm within 980-1340 and 1460-1680, such as 1100-1250,1600-1680.")
    return tuple(sorted({nm for some in chosen for nm in some}))


inputs = click.argument("paths", metavar="INPUT...", type=options.PATH, nargs=-1, required=True)
wavelengths = click.option(
    "--wavelengths",
    "wavelengths_nm",
    metavar="NM-NM,...",
    callback=_standard_bands,
    help="Use only bands in these ranges.  [default: those that every input has]",
)
pixels = click.option(
    "--pixels",
    "pixels_per_class",
    type=click.IntRange(1, 100_000),
    default=100,
    metavar="N",
    help="Sampled per class and cube; three times as many for non-plastic and background.  [default: 100]",
)
seed = click.option("--seed", type=click.IntRange(min=0), metavar="N", help="The same seed gives the same model.")
jobs = click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Fits at a time.  [default: one per core]")
cluster = click.option("--cluster", metavar="ADDRESS", help="Fit on the Dask scheduler at this address.")

_RECIPE = [
    click.option(
        "--case",
        type=click.Choice(["all", "polymer", "only"]),
        help="One classifier for all plastics, or one per polymer: against non-plastics, or against all else."
        "  [default: polymer]",
    ),
    click.option(
        "--normalisation",
        type=click.Choice(["raw", "level", "white", "white-level", "continuum"]),
        help="What each spectrum is divided by.  [default: level]",
    ),
    click.option("--bands", type=click.IntRange(1, 60), metavar="N", help="For mRMR to choose.  [default: 30; mlp 60]"),
    wavelengths,
    click.option("--plain", is_flag=True, help="The paper's recipe: no augmentation, and nothing from the starter."),
    click.option("--no-starter", is_flag=True, help="Augment, but learn from the inputs alone."),
    seed,
]
_RECIPE_FIELDS = ("case", "normalisation", "bands", "wavelengths_nm", "seed")


def recipe(command: Command) -> Command:
    """Add the options that `take_recipe_changes` reads."""
    for option in reversed(_RECIPE):
        command = option(command)
    return command


def take_recipe_changes(arguments: dict[str, Any]) -> dict[str, Any]:
    """Remove the recipe's options from a command's arguments, and give the `Recipe` fields that the user set."""
    changes = {name: value for name in _RECIPE_FIELDS if (value := arguments.pop(name)) is not None}
    if arguments.pop("no_starter"):
        changes["starter"] = False
    if arguments.pop("plain"):
        changes |= {"augment": False, "starter": False}
    return changes
