"""A selection as text, and as bands.json with a plot."""

from collections.abc import Iterator
from pathlib import Path

from training.bands.selection import Selection
from wrackline.formats.outputs import staged

RESULT, PLOT = "bands.json", "bands.png"


def describe(selection: Selection) -> Iterator[str]:
    centres_nm = selection.centres_nm
    if selection.method == "intervals":
        yield "Interval        Score"
        yield from (f"{_span(one.centres_nm)} nm    {one.score:.3f}" for one in selection.tried)
        yield f"Train on the best with: --wavelengths {_span(centres_nm)}"
    elif selection.method == "mrmr":
        yield f"{len(centres_nm)} bands, best first. Train on them with:"
        yield "--wavelengths " + ",".join(f"{centre_nm:g}" for centre_nm in centres_nm)
    else:
        yield f"{len(centres_nm)} filters to buy:"
        yield from (
            f"  {one.centre_nm:g} nm, {one.fwhm_nm:g} nm wide  {one.name}".rstrip() for one in selection.filters
        )
    yield (
        f"Cross-validated score {selection.score:.3f}. On objects kept from the selection {selection.unseen_score:.3f},"
        f" with {selection.wrong_objects} of {selection.unseen_objects} classified wrongly."
    )
    yield from selection.notes


def save(selection: Selection, out: Path) -> None:
    from matplotlib.figure import Figure  # slow to import, and only needed here
    from matplotlib.ticker import MaxNLocator

    figure = Figure((6.5, 4), layout="constrained")
    axes = figure.subplots()
    if selection.method == "intervals":
        for rank, one in enumerate(selection.tried):
            ends_nm = one.centres_nm[0], one.centres_nm[-1]
            axes.plot(ends_nm, [one.score] * 2, "|-", color="#0072b2" if rank else "#d55e00", linewidth=2, markersize=9)
        axes.set(xlabel="Wavelength (nm)", title=f"Intervals; the best is {_span(selection.centres_nm)} nm")
    else:
        name = "mRMR" if selection.method == "mrmr" else selection.method.upper().replace("UNIFORM", "Uniform")
        for label, curve, style in ((name, selection.tried, "o-"), ("mRMR", selection.mrmr, "s--")):
            if curve:
                axes.plot([len(one.centres_nm) for one in curve], [one.score for one in curve], style, label=label)
        axes.plot(len(selection.filters), selection.score, "ko", markersize=13, fillstyle="none", label="Chosen")
        axes.set(xlabel=f"Number of {'bands' if selection.method == 'mrmr' else 'filters'}")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend()
    axes.set(ylabel="Share named rightly, cross-validated")
    axes.grid(alpha=0.3)
    with staged(out) as scratch:
        figure.savefig(scratch / PLOT, dpi=130)
        (scratch / RESULT).write_text(selection.model_dump_json(indent=1), encoding="utf-8")


def _span(centres_nm: list[float]) -> str:
    return f"{centres_nm[0]:g}-{centres_nm[-1]:g}"
