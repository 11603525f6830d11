"""One view of anything that can be searched: a flight folder, a cube with nav.csv, a map or a bare cube."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import ValidationError
from pyproj import Transformer

from wrackline.arrays import Array, Records
from wrackline.errors import FormatError, UnsuitableInputError, first_problem
from wrackline.formats.cubes import Cube, open_cube
from wrackline.formats.cubes.profiles import profile_from_cube, with_dark, with_white
from wrackline.formats.flights import Flight
from wrackline.formats.flights.layout import FRAMES, FRAMES_HEADER, MANIFEST
from wrackline.formats.user_files.nav_csv import read_nav_csv
from wrackline.geometry.footprints import footprints_from_map, footprints_from_poses, unlocated
from wrackline.geometry.mount import Mount
from wrackline.geometry.poses import interpolate
from wrackline.lines import Lines, nominal_stamps
from wrackline.spectra.profile import SensorProfile, load_profile

STATED_GROUND_SD_M = 1.0  # a stated level is good, but the GNSS height above it is not


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What a user can add to, or correct in, a recording."""

    dark: str | float | Path | None = None
    white: Path | None = None
    profile: Path | None = None
    nav: Path | None = None
    fov_deg: float | None = None
    ground_m: float | None = None


class Recording:
    def __init__(self, path: Path, options: ReadOptions | None = None) -> None:
        self.path = path
        self.options = options = options or ReadOptions()
        if path.name in (FRAMES, FRAMES_HEADER, MANIFEST) and path.with_name(MANIFEST).exists():
            path = path.parent
        if path.is_dir() and not (path / MANIFEST).exists() and (inside := _input_inside(path)):
            raise FormatError(f"{path} is not a flight folder or a cube; name one that is in it, such as {inside}.")
        self.flight = Flight(path) if path.is_dir() else None
        self.cube: Cube = self.flight.cube if self.flight else open_cube(path)
        self.profile = self._sensor_profile()
        self._turned = self.profile.shape != (self.cube.bands, self.cube.samples)
        self._nav = self._read_nav(options.nav) if options.nav else None
        if not (self.flight or options.nav) and (options.fov_deg is not None or options.ground_m is not None):
            raise UnsuitableInputError(f"{path}: --fov-deg and --ground-m need --nav, the cube's navigation.")
        grid = self.cube.grid
        self._to_lon_lat = grid and Transformer.from_crs(grid.crs_wkt, "EPSG:4326", always_xy=True)

    @property
    def lines(self) -> int:
        return self.cube.lines

    @property
    def samples(self) -> int:
        return self.profile.samples

    @property
    def notes(self) -> list[str]:
        """What the user should know about this input."""
        notes = []
        if self.lines < self.cube.stated_lines:
            notes.append(
                f"{self.path} is cut off: only {self.lines} whole lines of {self.cube.stated_lines} are there."
            )
        if self.profile.dark is None and self.cube.dtype.kind in "iu" and self.cube.gains is None:
            notes.append(
                f"{self.path} holds whole numbers and its dark level is unknown; if they are raw counts,"
                " items can be missed or misnamed until you give --dark."
            )
        return notes

    def blocks(self) -> Iterator[Lines]:
        return (self.read(lines) for lines in self.cube.block_ranges())

    def read(self, lines: range) -> Lines:
        return Lines(self.frames(lines), self.stamps(lines), self.footprints(lines))

    def frames(self, lines: range) -> Array:
        frames = self.cube.read(lines.start, lines.stop)
        return frames.swapaxes(1, 2) if self._turned else frames

    def stamps(self, lines: range) -> Records:
        stamps = self.flight.stamps(lines) if self.flight else nominal_stamps(lines)
        if self._nav is not None:
            stamps["time_s"] = stamps["unix_s"] = self._nav["time_s"][lines.start : lines.stop]
        return stamps

    def poses(self, lines: range) -> Records | None:
        """The pose at each line's true time, or None for an input without navigation."""
        offset_s = self.profile.mount.time_offset_s if self.profile.mount else 0.0
        if self._nav is not None:
            poses = self._nav[lines.start : lines.stop].copy()
        elif self.flight:
            poses = self.flight.poses_at(self.flight.stamps(lines)["time_s"] + offset_s)
        else:
            return None
        if self.options.ground_m is not None:
            poses["ground_m"] = self.options.ground_m
            if self._nav is None:
                poses["height_sd_m"] = np.hypot(STATED_GROUND_SD_M, poses["position_sd_m"])
        return poses

    def footprints(self, lines: range) -> Records:
        poses = self.poses(lines)
        if poses is not None and self.profile.mount:
            return footprints_from_poses(poses, self.profile.mount)
        if self.cube.grid and self._to_lon_lat:
            return footprints_from_map(self.cube.grid.transform, self._to_lon_lat, self.samples, lines)
        return unlocated(len(lines))

    def _sensor_profile(self) -> SensorProfile:
        options, shape = self.options, (self.cube.bands, self.cube.samples)
        if options.profile:
            profile = load_profile(options.profile)
        else:
            profile = self.flight.profile if self.flight else profile_from_cube(self.cube)
        if shape not in (profile.shape, profile.shape[::-1]):
            raise UnsuitableInputError(
                f"{options.profile or self.path}: the profile is for frames of {profile.shape[0]} x"
                f" {profile.samples}, but {self.path} has {shape[0]} x {shape[1]}."
            )
        if options.dark is not None:
            profile = with_dark(profile, options.dark)
        if options.white:
            profile = with_white(profile, options.white)
        if options.fov_deg is not None:
            try:
                profile = profile.replace(mount=Mount(**dict(profile.mount or {}) | {"fov_deg": options.fov_deg}))
            except ValidationError as error:
                raise UnsuitableInputError(f"--fov-deg is not usable ({first_problem(error)}).") from error
        return profile

    def _read_nav(self, path: Path) -> Records:
        mount, ground_m = self.profile.mount, self.options.ground_m
        if mount is None or ground_m is None or not math.isfinite(ground_m):
            raise UnsuitableInputError(f"{path}: navigation needs --fov-deg and --ground-m to reach the ground.")
        poses = read_nav_csv(path)
        if len(poses) not in (self.lines, self.cube.stated_lines):
            raise UnsuitableInputError(
                f"{path} has {len(poses)} rows, but {self.path} has {self.cube.stated_lines} lines,"
                " and each line needs one row."
            )
        if np.isfinite(poses["height_m"]).any() and np.nanmax(poses["height_m"]) <= ground_m:
            raise UnsuitableInputError(
                f"{path}: every height is at or below --ground-m {ground_m:g}; both must be above the ellipsoid."
            )
        if not mount.time_offset_s:
            return poses
        # At the ends, and where the times are coarse or missing, a line's own row is the best there is.
        shifted = interpolate(poses, poses["time_s"] + mount.time_offset_s)
        return np.where(np.isfinite(shifted["lat_deg"]), shifted, poses)


def _input_inside(folder: Path) -> Path | None:
    flights = [manifest.parent for manifest in folder.glob(f"*/{MANIFEST}")]
    cubes = [cube for cube in (*folder.glob("cube.tif"), *folder.glob("*.hdr")) if cube.name != FRAMES_HEADER]
    return min(flights or cubes, default=None)
