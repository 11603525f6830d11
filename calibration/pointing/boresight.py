"""From a flight over a few plastic targets: the camera's angles to the INS, its field of view and its delay."""

from pathlib import Path

import numpy as np

from calibration.outcomes import Outcome
from calibration.plots import Chart, Panel, Picture
from calibration.pointing.adjustment import Adjustment, adjust
from calibration.pointing.rgb import RgbMatch, align_rgb
from calibration.pointing.sightings import Sightings, find_sightings
from wrackline.arrays import Floats
from wrackline.errors import FormatError, UnsuitableInputError
from wrackline.formats.recordings import Recording
from wrackline.formats.user_files.nav_csv import POSITION_SPELLINGS
from wrackline.formats.user_files.tables import read_table
from wrackline.geometry.earth import to_ecef
from wrackline.geometry.mount import Mount
from wrackline.progress import Progress, no_progress
from wrackline.results.search import model_for

MIN_SIGHTINGS = 8
SAME_COURSE_DEG = 35.0
MIN_SPEED_RATIO = 1.5
MIN_PER_SPEED = 3  # sightings
_BY_EYE = Mount(fov_deg=1)  # its default uncertainties are those that a calibration must beat


def calibrate_boresight(
    recording: Recording,
    *,
    targets: Path | None = None,
    lever_arm_m: tuple[float, float, float] | None = None,
    model: str | Path | None = None,
    progress: Progress = no_progress,
) -> Outcome:
    """`targets` is a table of surveyed positions. The lever arm is measured with a ruler, not estimated."""
    lat_deg, lon_deg = read_targets(targets) if targets else np.empty((2, 0))
    seen = find_sightings(recording, model_for(recording, model), progress)
    _check_passes(seen, recording.path)
    assert recording.profile.mount
    start = Mount(**dict(recording.profile.mount) | ({"lever_arm_m": lever_arm_m} if lever_arm_m else {}))
    surveyed = seen.level(to_ecef(lat_deg, lon_deg, np.full(len(lat_deg), np.median(seen.poses["ground_m"]))))
    if (result := adjust(seen, start, surveyed)) is None:
        raise UnsuitableInputError(f"{recording.path} passes over no target twice.")
    _check_passes(result.sightings, recording.path)
    if targets and not result.surveyed:
        raise UnsuitableInputError(f"{targets}: no position is near a target seen in {recording.path}.")

    angle_sd_deg, offset_sd_s = float(result.sds[:2].max()), float(result.sds[4])
    # Yaw and the field of view move a point less than a tilt does, by the tangent of half the field.
    edge_sd_deg = np.hypot(result.sds[2] * np.tan(np.radians(start.fov_deg) / 2), result.sds[3] / 2)
    uncertainties = {
        "boresight_sd_deg": float(np.hypot(angle_sd_deg, edge_sd_deg / 2)),
        "time_offset_sd_s": offset_sd_s,
    }
    mount = result.mount.model_copy(update=uncertainties)
    rms_m = float(np.sqrt(np.square(result.residuals_m).sum(axis=1).mean()))
    problems = []
    if mount.boresight_sd_deg > _BY_EYE.boresight_sd_deg or offset_sd_s > 2 * _BY_EYE.time_offset_sd_s:
        problems.append(
            f"an uncertainty of {mount.boresight_sd_deg:.1f} degrees and {offset_sd_s * 1000:.0f} ms is no better"
            " than mounting by eye; fly more passes, or higher"
        )
    rgb = None if problems else align_rgb(recording, result.sightings, mount)
    return Outcome(
        "boresight",
        problems,
        _findings(result, rms_m, rgb),
        {**mount.model_dump(mode="json"), "rms_m": rms_m, "sightings": len(result.targets), "rgb_aligned": bool(rgb)},
        _panels(result, start, rgb),
        recording.profile.replace(mount=mount, rgb=rgb.alignment if rgb else recording.profile.rgb),
    )


def read_targets(path: Path) -> Floats:
    """Latitudes, then longitudes."""
    aliases = {spelling: name for name, spellings in POSITION_SPELLINGS.items() for spelling in spellings}
    table = read_table(path, ("lat", "lon"), aliases)
    columns = [table.columns.index(name) for name in ("lat", "lon")]
    places = []
    for line, cells in table.rows():
        lat_deg, lon_deg = (table.degrees(cells[column], line) for column in columns)
        if not (abs(lat_deg) <= 90 and abs(lon_deg) <= 360):
            raise FormatError(f"{path}: {lat_deg}, {lon_deg} on line {line} is not a latitude and longitude.")
        places.append((lat_deg, lon_deg))
    if not places:
        raise FormatError(f"{path} lists no targets.")
    return np.array(places).T


def _check_passes(sightings: Sightings, path: Path) -> None:
    if len(sightings) < MIN_SIGHTINGS:
        raise UnsuitableInputError(
            f"{path} has {len(sightings)} usable sightings of whole plastic targets, and {MIN_SIGHTINGS} are needed."
        )
    # The heading counts, not the course: a multirotor that flies backwards shows the camera's tilt no differently.
    apart_deg = np.abs((sightings.poses["yaw_deg"] - sightings.poses["yaw_deg"][:, None] + 180) % 360 - 180)
    slow_m_s, fast_m_s = np.sort(np.hypot(*sightings.velocities_m_s.T))[[MIN_PER_SPEED - 1, -MIN_PER_SPEED]]
    if apart_deg.max() < SAME_COURSE_DEG:
        lack = "all head in one direction; turn the aircraft round and add opposite and crossing passes"
    elif apart_deg.max() < 180 - SAME_COURSE_DEG:
        lack = "include no opposite ones; add some"
    elif np.abs(apart_deg - 90).min() > SAME_COURSE_DEG:
        lack = "include no crossing ones; add some"
    elif fast_m_s < MIN_SPEED_RATIO * slow_m_s:
        lack = "are all at one speed, at which pitch and delay look alike; add faster or slower ones"
    else:
        return
    raise UnsuitableInputError(f"{path}: the passes over the targets {lack}.")


def _findings(result: Adjustment, rms_m: float, rgb: RgbMatch | None) -> str:
    mount, sds = result.mount, result.sds
    named = zip(("roll", "pitch", "yaw", "field of view"), (*mount.boresight_deg, mount.fov_deg), sds, strict=False)
    surveyed = f" ({result.surveyed} surveyed)" if result.surveyed else ""
    return (
        ", ".join(f"{name} {value:.2f} ± {sd:.2f}°" for name, value, sd in named)
        + f", time offset {mount.time_offset_s * 1000:.0f} ± {sds[4] * 1000:.0f} ms; {len(result.targets)} sightings"
        f" of {result.targets.max() + 1} targets{surveyed} agree to {rms_m * 100:.0f} cm; the RGB camera is"
        f" {'aligned' if rgb else 'not aligned, as no pictures match the lines'}"
    )


def _panels(result: Adjustment, start: Mount, rgb: RgbMatch | None) -> list[Panel]:
    before, after = (result.sightings.places(mount) for mount in (start, result.mount))
    places = {"before": (before[:, 1], before[:, 0]), "after": (after[:, 1], after[:, 0])}
    times_s, errors_cm = (
        result.sightings.poses["time_s"] - result.sightings.track["time_s"][0],
        result.residuals_m * 100,
    )
    errors = {"north": (times_s, errors_cm[:, 0]), "east": (times_s, errors_cm[:, 1])}
    panels: list[Panel] = [
        Chart("Where the targets were seen", "East (m)", "North (m)", points=places),
        Chart("What is left", "Time (s)", "cm", points=errors),
    ]
    if rgb:
        columns, rows = np.array([rgb.alignment.locate(u, rgb.picture.shape) for u in np.linspace(-1, 1, 25)]).T
        panels.append(Picture("The slit in the RGB picture", rgb.picture, {"slit": (columns, rows)}))
    return panels
