"""Opens each device for a few seconds, and judges what it sends."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from payload.devices.interfaces import Frame, LineCamera, Navigation, NavigationSample, RgbCamera
from payload.onboard.health import CAMERA, NAVIGATION, RGB
from payload.onboard.imaging.light import Light, LightCheck
from payload.settings import Settings
from payload.upkeep.checks import Finding, Level
from wrackline.errors import DeviceError, UnsuitableInputError
from wrackline.geometry.poses import INS_MODE_NAMES, Pose
from wrackline.lines import Stamp
from wrackline.spectra.profile import SensorProfile

WATCH_S = 2.0
PATIENCE_S = 6.0  # past every driver's own limit on silence
READ_TIMEOUT_S = 0.1
MAX_RATE_ERROR = 0.1
MAX_POSITION_SD_M = 5.0  # wider than the swath
MAX_CLOCK_ERROR_S = 60.0
SERIAL_PORTS = Path("/dev/serial/by-id")


def probe_camera(camera: LineCamera, settings: Settings, profile: SensorProfile | None) -> list[Finding]:
    stamps: list[tuple[float, int]] = []
    frame = None
    try:
        with closing(camera):
            camera.open()
            for _ in _watching(lambda: len(stamps) > 1):
                if new := camera.read(READ_TIMEOUT_S):
                    frame = new
                    stamps.append((frame.time_s, frame.number))
        if not frame or len(stamps) < 2:
            raise DeviceError("The line camera sends no frames.")
    except DeviceError as error:
        fix = "Check its power and cable, that `arv-tool-0.8` lists it, and the settings under [camera]."
        return [Finding(CAMERA, Level.FAILURE, str(error), fix)]
    stream = _judge_stream(stamps, frame, settings.camera.line_rate_hz)
    return [stream, *_judge_frame(frame, profile)] if profile else [stream]


def probe_navigation(navigation: Navigation, settings: Settings) -> tuple[list[Finding], float | None]:
    """The findings, and the time by GNSS."""
    samples: list[NavigationSample] = []
    try:
        with closing(navigation):
            navigation.open()
            for _ in _watching(lambda: len(samples) > 1):
                samples.extend(navigation.read(READ_TIMEOUT_S).samples)
        if len(samples) < 2:
            raise DeviceError("No navigation data arrives.")
    except DeviceError as error:
        ports = ", ".join(map(str, sorted(SERIAL_PORTS.glob("*")))) or "none"
        fix = f"Check its power and cable, and the settings under [navigation]. USB serial ports here: {ports}."
        return [Finding(NAVIGATION, Level.FAILURE, str(error), fix)], None
    first, last = samples[0], samples[-1]
    rate_hz = (len(samples) - 1) / (last.pose.time_s - first.pose.time_s)
    rangefinder = "" if last.range_m is None else f"; the rangefinder reads {last.range_m:.2f} m"
    findings = [Finding(NAVIGATION, Level.OK, f"{rate_hz:.0f} poses a second{rangefinder}.")]
    if settings.camera.trigger and last.sync_count == first.sync_count:
        message = "No trigger pulses are counted, so lines will be paired with poses by time."
        findings.append(Finding("trigger", Level.WARNING, message, "Wire the trigger to the VN-200's SyncIn."))
    return [*findings, _judge_fix(last.pose), _judge_clock(last.unix_s)], last.unix_s


def probe_rgb(camera: RgbCamera) -> list[Finding]:
    picture = None
    try:
        with closing(camera):
            camera.open()
            for _ in _watching(lambda: False):
                if picture := camera.read(READ_TIMEOUT_S):
                    break
        if not picture:
            raise DeviceError("The RGB camera sends no pictures.")
    except DeviceError as error:
        fix = 'Check its cable and rgb.device, or set that to "" to fly without pictures.'
        return [Finding(RGB, Level.WARNING, str(error), fix)]
    height, width, _ = picture.pixels.shape
    return [Finding(RGB, Level.OK, f"{width} x {height} pixels.")]


def _watching(heard: Callable[[], bool]) -> Iterator[None]:
    start_s = time.monotonic()
    while time.monotonic() - start_s < (WATCH_S if heard() else PATIENCE_S):
        yield


def _judge_stream(stamps: list[tuple[float, int]], frame: Frame, wanted_hz: float) -> Finding:
    (first_s, first_number), (last_s, last_number) = stamps[0], stamps[-1]
    rate_hz = (last_number - first_number) / (last_s - first_s)
    if lost := last_number - first_number + 1 - len(stamps):
        fix = (
            "Give the camera a network port of its own, check the cable, and set net.core.rmem_max to 4194304 or more."
        )
        return Finding(CAMERA, Level.WARNING, f"{lost} of {lost + len(stamps)} frames were lost.", fix)
    if abs(rate_hz / wanted_hz - 1) > MAX_RATE_ERROR:
        fix = "Set camera.line_rate_hz to the trigger's rate, or shorten camera.exposure_us."
        return Finding(CAMERA, Level.WARNING, f"It sends {rate_hz:.1f} lines a second, not {wanted_hz:g}.", fix)
    message = f"{rate_hz:.1f} lines a second"
    if math.isnan(frame.temperature_c):
        fix = "Name the camera's own feature in camera.temperature_feature; `arv-tool-0.8 features` lists them."
        return Finding(CAMERA, Level.WARNING, f"{message}, but no sensor temperature.", fix)
    return Finding(CAMERA, Level.OK, f"{message}, at {frame.temperature_c:.1f} C.")


def _judge_frame(frame: Frame, profile: SensorProfile) -> list[Finding]:
    pixels = profile.orient(frame.pixels)
    if pixels.shape != profile.shape:
        message = "Its frames are {} x {}, but the sensor profile is for {} x {}.".format(*pixels.shape, *profile.shape)
        return [Finding(CAMERA, Level.FAILURE, message, "Deploy this camera's profile, or calibrate it.")]
    try:
        light = LightCheck(profile)(pixels, Stamp(0, math.nan, frame.exposure_us, frame.gain_db, frame.temperature_c))
    except UnsuitableInputError:
        return []  # the profile's own finding tells why
    if light is Light.NONE:
        return [Finding("light", Level.FAILURE, "The line camera sees no light.", "Take the lens cap off.")]
    if light is Light.TOO_LITTLE:
        fix = "Stand the aircraft on pale, sunlit ground, or wait for more sun."
        return [Finding("light", Level.WARNING, "There is too little light to name a polymer.", fix)]
    return [Finding("light", Level.OK, "There is enough light.")]


def _judge_fix(pose: Pose) -> Finding:
    fix = "Give the antenna open sky, and wait a minute or two."
    if math.isnan(pose.lat_deg):
        return Finding("fix", Level.FAILURE, "There is no GNSS fix, so alerts would have no position.", fix)
    mode = f" The INS is {INS_MODE_NAMES[pose.ins_mode]}." if pose.ins_mode in INS_MODE_NAMES else ""
    message = (
        f"{pose.lat_deg:.5f}, {pose.lon_deg:.5f}, within {pose.position_sd_m:.1f} m;"
        f" heading within {pose.heading_sd_deg:.0f} degrees.{mode}"
    )
    if pose.position_sd_m > MAX_POSITION_SD_M:
        return Finding("fix", Level.WARNING, message, fix)
    return Finding("fix", Level.OK, message)


def _judge_clock(gnss_unix_s: float | None) -> Finding:
    if gnss_unix_s is None:
        return Finding("clock", Level.WARNING, "GNSS has not given the date yet.", "Wait for a fix.")
    message = f"{datetime.fromtimestamp(gnss_unix_s, UTC):%Y-%m-%d %H:%M} UTC by GNSS"
    if abs(gnss_unix_s - time.time()) <= MAX_CLOCK_ERROR_S:
        return Finding("clock", Level.OK, f"{message}.")
    fix = f"Flights use GNSS time, but calibrations and logs do not: run `sudo date -s @{gnss_unix_s:.0f}`."
    return Finding("clock", Level.WARNING, f"{message}; the board's own clock disagrees.", fix)
