"""A procedure's picture: a few panels under a plain verdict."""

import io
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from wrackline.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PASS_COLOUR, FAIL_COLOUR = "#00704f", "#c23b00"
Series = Mapping[str, tuple[Array, Array]]  # x and y, by name


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    lines: Series = field(default_factory=dict)
    points: Series = field(default_factory=dict)
    limits: Sequence[float] = ()  # drawn as level lines

    def draw(self, axes: "Axes") -> None:
        for name, (x, y) in self.lines.items():
            axes.plot(x, y, linewidth=1.2, label=name)
        for name, (x, y) in self.points.items():
            axes.plot(x, y, "o", markersize=4, label=name)
        for limit in self.limits:
            axes.axhline(limit, color=FAIL_COLOUR, linestyle="--", linewidth=1)
        axes.set(title=self.title, xlabel=self.x_label, ylabel=self.y_label)
        axes.grid(alpha=0.3)
        if len(self.lines) + len(self.points) > 1:
            axes.legend(fontsize="small")


@dataclass(frozen=True)
class Picture:
    """A pixel map (bands, samples), or with three colours a photograph."""

    title: str
    values: Array
    points: Series = field(default_factory=dict)

    def draw(self, axes: "Axes") -> None:
        axes.set_title(self.title)
        if self.values.ndim == 3:
            axes.imshow(self.values)
        else:
            low, high = np.nanquantile(self.values, [0.01, 0.99])
            image = axes.imshow(self.values, vmin=low, vmax=high, aspect="auto", cmap="cividis")
            axes.figure.colorbar(image, ax=axes)
            axes.set(xlabel="Column", ylabel="Row")
        for (name, (x, y)), colour in zip(self.points.items(), ("#ff4020", "#00e5ff", "#ffffff"), strict=False):
            axes.scatter(x, y, s=9, color=colour, edgecolors="black", linewidths=0.3, label=name)
        if self.points:
            axes.legend(fontsize="small", loc="upper right", framealpha=0.9)


Panel = Chart | Picture


def marked(mask: Array) -> tuple[Array, Array]:
    """The true pixels of a map, as points."""
    rows, columns = np.nonzero(mask)
    return columns, rows


def render(verdict: str, passed: bool, panels: Sequence[Panel]) -> bytes:
    """A PNG."""
    from matplotlib.figure import Figure  # slow to import, and a check of a file draws nothing

    figure = Figure(figsize=(max(5 * len(panels), 9), 4.8), layout="constrained")
    heading = textwrap.fill(verdict, max(48 * len(panels), 85))
    figure.suptitle(heading, color=PASS_COLOUR if passed else FAIL_COLOUR, fontweight="bold", parse_math=False)
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        panel.draw(axes)
    figure.savefig(png := io.BytesIO(), format="png", dpi=100)
    return png.getvalue()
