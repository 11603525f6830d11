"""Each time that a flight passed over a plastic target, and where a given mount puts that on the ground."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from wrackline.arrays import Array, Floats, Records
from wrackline.classes import is_plastic
from wrackline.detection.classifier import Classifier
from wrackline.errors import UnsuitableInputError
from wrackline.formats.recordings import Recording
from wrackline.geometry.earth import ned_axes, to_ecef
from wrackline.geometry.footprints import footprints_from_poses, ground_points, swath_position
from wrackline.geometry.mount import Mount
from wrackline.geometry.poses import interpolate
from wrackline.progress import Progress, no_progress
from wrackline.results.search import Search

MAX_LINES = 30_000  # 40 minutes at the paper's rate; the whole class map is held in memory
MAX_SIGHTINGS = 600  # the adjustment's time grows with the cube of this
MIN_PIXELS = 12
MAX_SWATH_SHARE = 0.5  # a wider item is no target
MIN_LINES = 2
MIN_SPREAD_M = 0.01  # steadies the circle through cuts that nearly coincide
MAX_MOVE_GAPS = 0.7  # a circle further than this from the mean means that the target is not round
MIN_SPEED_M_S = 0.2
MAX_TURN_DEG = 15.0  # while one target passes


@dataclass(frozen=True)
class Cut:
    """Where lines cut across targets. Each array has one value for each line of each sighting."""

    sighting: Array
    time_s: Floats
    u: Floats  # (cuts, 2): where in the swath it enters and leaves the target


@dataclass(frozen=True)
class Sightings:
    """Places are metres north and east of the flight's first fix."""

    track: Records
    line_period_s: float
    cuts: Cut

    def __len__(self) -> int:
        return int(self.cuts.sighting.max(initial=-1)) + 1

    @cached_property
    def poses(self) -> Records:
        """In the middle of each sighting."""
        return interpolate(self.track, self._mean(self.cuts.time_s))

    @cached_property
    def velocities_m_s(self) -> Floats:
        before, after = (interpolate(self.track, self.poses["time_s"] + step_s) for step_s in (-0.2, 0.2))
        return np.asarray(self._beneath(after) - self._beneath(before)) / 0.4

    @property
    def line_gaps_m(self) -> Floats:
        return np.asarray(np.hypot(*self.velocities_m_s.T) * self.line_period_s)

    def places(self, mount: Mount, **pose_errors: float) -> Floats:
        """The middle of each sighting (n, 2), with the named fields of every pose changed by so much."""
        poses = interpolate(self.track, self.cuts.time_s + mount.time_offset_s)
        for name, error in pose_errors.items():
            poses[name] += error
        ends = self.level(ground_points(footprints_from_poses(poses, mount), self.cuts.u))
        middles = self._mean(ends.mean(axis=1))
        # Lines lie too far apart for their mean to be the middle, but the circle through their ends finds it.
        ends -= middles[self.cuts.sighting, None]
        spreads = self._mean(np.einsum("nki,nkj->nij", ends, ends)) + MIN_SPREAD_M**2 * np.eye(2)
        pulls = self._mean((ends * np.square(ends).sum(axis=2, keepdims=True)).sum(axis=1)) / 2
        moves = np.linalg.solve(spreads, pulls[..., None])[..., 0]
        excess = np.hypot(*moves.T) / (MAX_MOVE_GAPS * self.line_gaps_m + MIN_SPREAD_M)
        return np.asarray(middles + moves / np.maximum(excess, 1)[:, None])

    def level(self, points: Floats) -> Floats:
        """ECEF points as places."""
        origin, axes = self._frame
        return np.asarray((points - origin) @ axes[:, :2])

    def only(self, kept: Array) -> "Sightings":
        chosen, cuts = kept[self.cuts.sighting], self.cuts
        numbers = (np.cumsum(kept) - 1)[cuts.sighting[chosen]]
        return Sightings(self.track, self.line_period_s, Cut(numbers, cuts.time_s[chosen], cuts.u[chosen]))

    def _beneath(self, poses: Records) -> Floats:
        return self.level(to_ecef(poses["lat_deg"], poses["lon_deg"], poses["ground_m"]))

    def _mean(self, values: Floats) -> Floats:
        """Over each sighting's cuts, which are the first axis."""
        _, starts, counts = np.unique(self.cuts.sighting, return_index=True, return_counts=True)
        return np.asarray(np.add.reduceat(values, starts).T / counts).T

    @cached_property
    def _frame(self) -> tuple[Floats, Floats]:
        first = self.track[np.isfinite(self.track["lat_deg"] + self.track["ground_m"])][:1]
        lat_deg, lon_deg = first["lat_deg"], first["lon_deg"]
        return to_ecef(lat_deg, lon_deg, first["ground_m"])[0], ned_axes(lat_deg, lon_deg)[0]


def find_sightings(recording: Recording, model: Classifier, progress: Progress = no_progress) -> Sightings:
    """Whole targets, seen in straight flight with a position."""
    if not recording.flight or not recording.profile.mount:
        raise UnsuitableInputError(
            f"{recording.path}: the boresight needs a flight folder, and a flat-fielded profile."
        )
    if not 2 <= recording.lines <= MAX_LINES:
        raise UnsuitableInputError(f"{recording.path} has {recording.lines} lines; the boresight takes 2-{MAX_LINES}.")
    track = recording.flight.poses.read()
    if recording.options.ground_m is not None:
        track["ground_m"] = recording.options.ground_m
    if not np.isfinite(track["lat_deg"] + track["ground_m"]).any():
        raise UnsuitableInputError(f"{recording.path} has no position, so it cannot show where the camera points.")
    classes = np.empty((recording.lines, recording.samples), np.uint8)
    for _, found in Search(recording, model):
        classes[found.first_line : found.first_line + len(found.classes)] = found.classes
        progress(found.first_line + len(found.classes), recording.lines)
    times_s = recording.stamps(range(recording.lines))["time_s"]
    period_s = float(np.nanmedian(np.diff(times_s)))
    cuts = _cuts(is_plastic(classes), times_s, period_s, track, recording.profile.slit)
    sightings = Sightings(track, period_s, cuts)
    if len(sightings):
        moving = np.hypot(*sightings.velocities_m_s.T) >= MIN_SPEED_M_S
        sightings = sightings.only(moving & np.isfinite(sightings.places(recording.profile.mount)).all(axis=1))
    return sightings.only(np.arange(len(sightings)) < MAX_SIGHTINGS)


def _cuts(plastic: Array, times_s: Floats, period_s: float, track: Records, slit: tuple[int, int]) -> Cut:
    labels, _ = ndimage.label(plastic, np.ones((3, 3)))
    rows: list[Floats] = []
    for label, (lines, samples) in enumerate(ndimage.find_objects(labels), 1):
        shape = labels[lines, samples] == label
        around_s = times_s[max(lines.start - 1, 0) : lines.stop + 1]
        yaws_deg = np.unwrap(interpolate(track, around_s)["yaw_deg"], period=360)
        whole = slit[0] < samples.start and samples.stop < slit[1] and len(around_s) == len(shape) + 2
        steady = np.ptp(yaws_deg) <= MAX_TURN_DEG and np.diff(around_s).max() < 1.5 * period_s
        large = shape.sum() >= MIN_PIXELS and len(shape) >= MIN_LINES
        if whole and steady and large and shape.shape[1] <= MAX_SWATH_SHARE * (slit[1] - slit[0]):
            edges = np.column_stack(
                [samples.start + shape.argmax(axis=1), samples.stop - shape[:, ::-1].argmax(axis=1)]
            )
            rows.append(np.column_stack([np.full(len(shape), len(rows)), times_s[lines], swath_position(edges, slit)]))
    table = np.vstack([np.empty((0, 4)), *rows])
    return Cut(table[:, 0].astype(int), table[:, 1], table[:, 2:])
