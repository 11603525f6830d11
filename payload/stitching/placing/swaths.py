"""The lines as they lie on the map."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from pyproj import CRS

from payload.stitching.placing.terrain import Terrain
from wrackline.arrays import Array, Floats

CHUNK_LINES = 4096  # geometry is worked out for this many at once, so its temporary arrays stay small


@dataclass(frozen=True)
class Swaths:
    """One row for each line that has a place. Map coordinates are in metres, whatever the unit of the CRS.

    A view is the homography from the camera's (u, v, 1) to the map's (x, y, 1) on level ground. u runs along the
    slit from -1 at port to 1 at starboard, and v points forward in the same unit, so the line itself is v = 0.
    """

    lines: Array  # (rows,) rising line numbers
    views: Floats  # (rows, 3, 3)
    samples: int  # the lit ones
    crs: CRS | None = None  # None in local coordinates
    terrain: Terrain | None = None
    cameras: Floats | None = None  # with terrain, (rows, 4): x, y, height, and the height of the views' level
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    def points(self, rows: Array | slice, u: Floats) -> Floats:
        """Map coordinates (2, rows, len(u)); NaN where a ray misses the DEM."""
        views = self.views[rows].transpose(1, 0, 2)
        scaled = views[:, :, :1] * u + views[:, :, 2:]
        level: Floats = scaled[:2] / scaled[2]
        return level if self.terrain is None or self.cameras is None else self.terrain.drape(self.cameras[rows], level)

    def subset(self, rows: Array) -> "Swaths":
        cameras = None if self.cameras is None else self.cameras[rows]
        return replace(self, lines=self.lines[rows], views=self.views[rows], cameras=cameras)

    @cached_property
    def ends(self) -> Floats:
        """The port and starboard edges, (2, rows, 2)."""
        parts = (slice(start, start + CHUNK_LINES) for start in range(0, max(len(self), 1), CHUNK_LINES))
        return np.concatenate([self.points(part, np.array([-1.0, 1.0])) for part in parts], axis=1)

    @cached_property
    def widths_m(self) -> Floats:
        return np.asarray(np.hypot(*(self.ends[:, :, 1] - self.ends[:, :, 0])))

    @cached_property
    def steps_m(self) -> Floats:
        """How far the middle moves from each row to the next."""
        return np.asarray(np.hypot(*np.diff(self.ends.mean(axis=2), axis=1)))

    @cached_property
    def sample_m(self) -> float:
        """The usual width of a sample on the ground."""
        return float(np.median(self.widths_m)) / self.samples
