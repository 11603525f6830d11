"""The report's figures."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from training.evaluation.scores import Scores, Study
from wrackline.spectra.bands import GOOD_NM

ROLE_COLOURS = {"starter": "#e69f00", "baseline": "#8a969c"}
OWN_COLOURS = ("#005a9e", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
MARKERS = "oDs^vPX"
LEADING_BANDS = 10


def kappa_by_cube(scores: Scores) -> Figure:
    names = [result.name for result in scores.models[0].results]
    figure, axes = _figure(1.3 + 0.34 * len(names))
    for index, model in enumerate(scores.models):
        known = [result for result in model.results if result.pixels.kappa is not None]
        lift = 0.5 * ((index + 0.5) / len(scores.models) - 0.5)  # equal scores must not hide one another
        axes.plot(
            [float(result.pixels.kappa or 0) for result in known],
            [names.index(result.name) + lift for result in known],
            MARKERS[index % len(MARKERS)],
            color=ROLE_COLOURS.get(model.role, OWN_COLOURS[index % len(OWN_COLOURS)]),
            label=_literal(model.name),
        )
    axes.set_yticks(range(len(names)), [_literal(name) for name in names])
    axes.set(xlim=(min(axes.get_xlim()[0], -0.02), 1.02), ylim=(len(names) - 0.5, -0.5), xlabel="Kappa, all plastics")
    figure.legend(loc="outside upper center", ncols=min(len(scores.models), 4), frameon=False)
    return figure


def kappa_by_band_count(study: Study) -> Figure:
    figure, axes = _figure(3.2)
    for name, table, colour in zip(("LDA", "SVM"), study.tables, OWN_COLOURS, strict=False):
        kappas = np.array([row[0] for row in table.rows.values()], float)
        axes.plot([int(count) for count in table.rows], kappas, "o-", color=colour, label=name)
    axes.set(xlabel="Bands chosen by mRMR", ylabel="Kappa, all plastics")
    axes.legend(frameon=False)
    return figure


def chosen_bands(study: Study) -> Figure:
    cases = study.ranked_bands_nm
    figure, axes = _figure(1.1 + 0.28 * len(cases))
    for row, ranked_nm in enumerate(cases.values()):
        for some_nm, fill in ((ranked_nm[:LEADING_BANDS], OWN_COLOURS[0]), (ranked_nm[LEADING_BANDS:], "white")):
            axes.plot(some_nm, [row] * len(some_nm), "o", color=OWN_COLOURS[0], markerfacecolor=fill)
    axes.set_yticks(range(len(cases)), list(cases))
    axes.set(xlim=(GOOD_NM[0] - 15, GOOD_NM[-1] + 15), ylim=(len(cases) - 0.4, -0.6), xlabel="Wavelength (nm)")
    return figure


def _figure(height_inches: float) -> tuple[Figure, Axes]:
    figure = Figure((9, height_inches), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e3e7e8")
    return figure, axes


def _literal(text: str) -> str:
    """Matplotlib would set what stands between two dollar signs as a formula."""
    return text.replace("$", r"\$")
