"""The report's two maps of a survey: its items, and their density."""

from collections.abc import Sequence

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar  # type: ignore[import-untyped]
from shapely.plotting import patch_from_polygon

from groundstation.backgrounds import Background, Bounds
from groundstation.surveys.density import DensityGrid
from groundstation.surveys.survey import Survey
from wrackline.classes import POLYMER_COLOURS, POLYMER_NAMES

MARKERS = "os^DvP"  # as on the station's page, so that colour is never the only sign
WIDTH_IN = 9.0
HEIGHT_PER_WIDTH = (0.35, 0.75)
MOSAIC_PIXELS = 1200
INK, SAND, SWEPT, SHORE = "#0d1b22", "#f3efe6", "#c6dbe4", "#005a9e"


def items_map(survey: Survey, shoreline_m: shapely.Geometry | None, mosaics: Sequence[Background]) -> Figure:
    figure, axes, bounds = _blank_map(survey)
    west, south, east, north = bounds
    for mosaic in mosaics:
        height = round(MOSAIC_PIXELS * (north - south) / (east - west))
        picture = mosaic.draw(survey.plane.projection.crs.to_wkt(), bounds, MOSAIC_PIXELS, height)
        axes.imshow(picture, extent=(west, east, south, north))
    _draw_outline(axes, survey, "none" if mosaics else SWEPT, "swept ground")
    if shoreline_m is not None:
        for number, line in enumerate(shapely.get_parts(shoreline_m)):
            axes.plot(*line.xy, color=SHORE, linewidth=2, label=None if number else "shoreline")
    polymers = np.array([item.polymer for item in survey.items])
    size_pt = float(np.clip(120 / np.sqrt(len(polymers) + 1), 2, 7))
    for (code, name), marker in zip(POLYMER_NAMES.items(), MARKERS, strict=True):
        if len(points_m := survey.points_m[polymers == name]):
            style = {"color": POLYMER_COLOURS[code], "markeredgecolor": INK, "markeredgewidth": size_pt / 12}
            axes.plot(*points_m.T, marker, markersize=size_pt, label=name, **style)  # type: ignore[arg-type]
    figure.legend(loc="outside lower center", ncols=8, frameon=False, markerscale=8 / size_pt, columnspacing=1)
    return figure


def density_map(survey: Survey, grid: DensityGrid) -> Figure:
    figure, axes, _ = _blank_map(survey)
    known = np.isfinite(grid.per_hectare)
    corners = shapely.get_coordinates(grid.squares_m[known]).reshape(-1, 5, 2)
    scale = Normalize(0, grid.per_hectare[known].max(initial=1))
    squares = PolyCollection(list(corners), array=grid.per_hectare[known], cmap="YlOrBr", norm=scale)
    axes.add_collection(squares, autolim=False)
    _draw_outline(axes, survey, "none")
    figure.colorbar(squares, location="bottom", label="items per hectare", shrink=0.6, aspect=40, format="{x:,.0f}")
    return figure


def _blank_map(survey: Survey) -> tuple[Figure, Axes, Bounds]:
    points_m = np.concatenate([survey.coverage.strips["corners"].reshape(-1, 2), survey.points_m])
    low, high = np.nanmin(points_m, axis=0), np.nanmax(points_m, axis=0)
    needed_m = (high - low) * 1.12 + 4
    shape = np.array([1, np.clip(needed_m[1] / needed_m[0], *HEIGHT_PER_WIDTH)])
    span_m = shape * (needed_m / shape).max()
    (west, south), (east, north) = (low + high - span_m) / 2, (low + high + span_m) / 2

    figure = Figure((WIDTH_IN, WIDTH_IN * shape[1] + 0.7), layout="constrained")
    axes = figure.add_subplot(xlim=(west, east), ylim=(south, north), xticks=[], yticks=[], aspect=1, facecolor=SAND)
    axes.set_autoscale_on(False)
    decade_m = 10 ** np.floor(np.log10(span_m[0] / 5))
    bar_m = max(step * decade_m for step in (1, 2, 5) if step * decade_m <= span_m[0] / 5 * 1.001)
    bar = AnchoredSizeBar(
        axes.transData,
        bar_m,
        f"{bar_m:,.0f} m" if bar_m >= 1 else f"{bar_m:g} m",
        "lower left",
        pad=0.5,
        borderpad=0.6,
        frameon=False,
        size_vertical=span_m[0] / 250,
        label_top=True,
    )
    axes.add_artist(bar)
    axes.text(0.98, 0.97, "▲\nN", transform=axes.transAxes, ha="center", va="top", fontweight="bold")
    return figure, axes, (west, south, east, north)


def _draw_outline(axes: Axes, survey: Survey, fill: str, label: str | None = None) -> None:
    if not survey.coverage.outline.is_empty:
        outline = shapely.orient_polygons(survey.coverage.outline)
        axes.add_artist(patch_from_polygon(outline, facecolor=fill, edgecolor="#62747d", linewidth=0.6, label=label))
