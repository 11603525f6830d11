"""Places lines by their navigation."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from pyproj import CRS

from payload.stitching.placing.outliers import believable
from payload.stitching.placing.projection import Projection, local_utm, named_crs
from payload.stitching.placing.swaths import CHUNK_LINES, Swaths
from payload.stitching.placing.terrain import MAX_EXTENSION_M, Terrain, read_terrain
from payload.stitching.settings import StitchSettings
from wrackline.arrays import Array, Floats, Records
from wrackline.errors import UnsuitableInputError
from wrackline.formats.recordings import Recording
from wrackline.geometry.earth import to_ecef
from wrackline.geometry.footprints import footprints_from_poses
from wrackline.lines import NOMINAL_LINE_RATE_HZ

DEM_MARGIN_HEIGHTS = 3.0  # rays up to 70 degrees from straight down land within this many flying heights
MAX_SCALE_ERROR = 0.05  # past this, a map's metres would mislead as pixel sizes and areas


def place_by_navigation(recording: Recording, settings: StitchSettings) -> Swaths:
    """The lines that were searched and have a believable position; there may be none."""
    samples = len(range(*recording.profile.slit))
    lines, track, wild = _track(recording, on_level_ground=settings.dem is None)
    if not len(lines):
        return Swaths(lines, np.empty((0, 3, 3)), samples)
    lat_deg, lon_deg, heights_m = track
    middle = lat_deg[len(lines) // 2], lon_deg[len(lines) // 2]
    crs = named_crs(settings.crs) if settings.crs else local_utm(*middle)
    projection = Projection(crs)
    below = projection.of_degrees(lat_deg, lon_deg)
    if not np.isfinite(below).all():
        raise UnsuitableInputError(f"{recording.path} lies outside the area of --crs {crs.name}.")
    terrain = _terrain(settings, crs, below, heights_m) if settings.dem else None

    parts = [_views(recording, poses, numbers, projection, terrain) for numbers, poses in _poses(recording, lines)]
    numbers, views, cameras = map(np.concatenate, zip(*parts, strict=True))
    swaths = Swaths(numbers, views, samples, crs, terrain, cameras if terrain else None)
    notes = [f"{wild} of {recording.lines} lines had a wild position, far off the track."] if wild else []
    if terrain:
        swaths = swaths.subset(np.isfinite(swaths.widths_m))
        if not len(swaths):
            raise UnsuitableInputError(f"{settings.dem}: no line of {recording.path} falls on this DEM.")
        if missed := len(lines) - len(swaths):
            notes.append(f"{missed} of {recording.lines} lines fall off the DEM.")
        if beyond := int((~terrain.states(swaths.ends)).any(axis=1).sum()):
            notes.append(f"{beyond} of {recording.lines} lines reach past the DEM's heights, and take the nearest.")
    if abs((scale := _map_scale(projection, *middle)) - 1) > MAX_SCALE_ERROR:
        notes.append(f"Here a metre on the ground is {scale:.2f} m in {crs.name}; sizes and areas are the map's.")
    return replace(swaths, notes=notes)


def _poses(recording: Recording, lines: Array) -> Iterator[tuple[Array, Records]]:
    for start in range(0, len(lines), CHUNK_LINES):
        numbers = lines[start : start + CHUNK_LINES]
        poses = recording.poses(range(numbers[0], numbers[-1] + 1))
        if poses is not None and recording.profile.mount:
            yield numbers, poses[numbers - numbers[0]]


def _track(recording: Recording, on_level_ground: bool) -> tuple[Array, Floats, int]:
    """The lines to place, their latitudes, longitudes and heights (3, n), and how many others were wild."""
    stamps = recording.stamps(range(recording.lines))
    parts = [np.empty((0, 5))]
    for numbers, poses in _poses(recording, np.flatnonzero(stamps["searching"])):
        ground_m = poses["ground_m"] if on_level_ground else np.zeros(len(poses))
        parts.append(np.column_stack([numbers, poses["lat_deg"], poses["lon_deg"], poses["height_m"], ground_m]))
    table = np.concatenate(parts)
    table = table[np.isfinite(table).all(axis=1) & (np.abs(table[:, 1]) <= 90)]
    lines, track = table[:, 0].astype(int), table[:, 1:4].T
    times_s = stamps["time_s"][lines]
    if not (len(lines) > 1 and np.median(np.diff(times_s)) > 0):
        times_s = lines / NOMINAL_LINE_RATE_HZ
    kept = believable(np.column_stack([to_ecef(*track), table[:, 4]]), times_s)
    return lines[kept], track[:, kept], int((~kept).sum())


def _terrain(settings: StitchSettings, crs: CRS, below: Floats, heights_m: Floats) -> Terrain:
    """First read under the track alone, which shows how high the camera flew and so how far it could see."""

    def read(margin_m: float) -> Terrain:
        assert settings.dem
        low, high = below.min(axis=1) - margin_m, below.max(axis=1) + margin_m
        return read_terrain(settings.dem, crs, low, high, settings.geoid_m)

    clearances_m = heights_m - read(MAX_EXTENSION_M).height_at(below)
    if np.isnan(clearances_m).all():
        raise UnsuitableInputError(f"{settings.dem} has no heights under the flight.")
    if np.nanmedian(clearances_m) <= 0:
        raise UnsuitableInputError(
            f"{settings.dem} puts the ground {-np.nanmedian(clearances_m):.1f} m above the aircraft; check --geoid-m,"
            " and that the navigation's heights are above the ellipsoid."
        )
    return read(MAX_EXTENSION_M + DEM_MARGIN_HEIGHTS * float(np.nanmax(clearances_m)))


def _views(
    recording: Recording, poses: Records, lines: Array, projection: Projection, terrain: Terrain | None
) -> tuple[Array, Floats, Floats]:
    """The lines whose rays reach the ground, with the views and cameras of `Swaths`."""
    assert recording.profile.mount
    if terrain:
        poses["ground_m"] = terrain.height_at(projection.of_degrees(poses["lat_deg"], poses["lon_deg"]))
    footprints = footprints_from_poses(poses, recording.profile.mount)
    located = np.isfinite(footprints["slant"])
    footprints, level_m = footprints[located], poses["ground_m"][located]

    # The footprint's formula, with a second direction: forward, square to the camera's axis and to the slit.
    axis = footprints["centre"] - footprints["camera"]
    forward = np.cross(footprints["across"], axis / np.linalg.norm(axis, axis=1, keepdims=True))
    forward_slant = (forward * footprints["down"]).sum(axis=1) / footprints["height_m"]
    ahead = forward - forward_slant[:, None] * axis
    centre = projection.of_ecef(footprints["centre"])
    views = np.ones((3, 3, len(footprints)))
    views[:2, 2] = centre
    for column, (step, slant) in enumerate(((footprints["across"], footprints["slant"]), (ahead, forward_slant))):
        views[:2, column] = projection.of_ecef(footprints["centre"] + step) - centre + slant * centre
        views[2, column] = slant
    cameras = np.column_stack([*projection.of_ecef(footprints["camera"]), level_m + footprints["height_m"], level_m])
    return lines[located], views.transpose(2, 0, 1), cameras


def _map_scale(projection: Projection, lat_deg: float, lon_deg: float) -> float:
    lats, lons = np.array([lat_deg, lat_deg - np.copysign(1e-4, lat_deg)]), np.full(2, lon_deg)
    on_map, on_earth = np.diff(projection.of_degrees(lats, lons)), np.diff(to_ecef(lats, lons, np.zeros(2)), axis=0)
    return float(np.linalg.norm(on_map) / np.linalg.norm(on_earth))
