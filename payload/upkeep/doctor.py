"""The pre-flight check."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pydantic import ValidationError

from payload.devices import connect
from payload.onboard.health import MIN_DISK_MINUTES, NAVIGATION
from payload.onboard.setup import Devices
from payload.onboard.status import Status
from payload.settings import Settings
from payload.state import StateFolder
from payload.upkeep import probes
from payload.upkeep.checks import Finding, Level, check_profile, ready
from payload.upkeep.fitness import check_model, check_speed
from wrackline.errors import DeviceError, WracklineError
from wrackline.link.keys import read_key
from wrackline.link.settings import DEFAULT_ADDRESS, LinkSettings
from wrackline.models import load_model
from wrackline.spectra.profile import SensorProfile

BOBCAT_SHAPE = (320, 256)
LEAST_DISK_MINUTES = 5.0
MAX_STATUS_AGE_S = 10.0


def examine(state: StateFolder, devices: Devices | None = None) -> list[Finding]:
    """While `fly` runs it holds the devices, so its own report on them stands in."""
    try:
        settings = state.load_settings()
    except (WracklineError, OSError) as error:
        return [_unreadable("settings", error, "Correct it, or start afresh with `wrackline init --overwrite`.")]
    profile, about_profile = None, []
    try:
        profile = state.load_profile()
    except (WracklineError, OSError) as error:
        about_profile = [
            _unreadable("profile", error, "Calibrate again, or run `wrackline deploy --roll-back profile`.")
        ]
    about_devices, gnss_unix_s = _ask_payload(state) if state.in_use() else _probe(settings, profile, devices)
    if profile:
        about_profile = check_profile(profile, gnss_unix_s or time.time())
    told = {finding.sentence for finding in about_profile}  # a running payload repeats these
    return [
        Finding("settings", Level.OK, f"{state.settings}, for {settings.drone}."),
        *(finding for finding in about_devices if finding.message not in told),
        _check_link(settings.link, state.key),
        _check_disk(state, settings, profile),
        *about_profile,
        *_check_detection(state, settings, profile if ready(about_profile) else None),
    ]


def _unreadable(name: str, error: WracklineError | OSError, fix: str) -> Finding:
    if isinstance(error, OSError):
        fix = "Join the group that owns it (on the board: wrackline), and log in again."
        return Finding(name, Level.FAILURE, f"{error.filename} cannot be read: {error.strerror}.", fix)
    return Finding(name, Level.FAILURE, str(error), "" if "`wrackline " in str(error) else fix)


def _probe(
    settings: Settings, profile: SensorProfile | None, devices: Devices | None
) -> tuple[list[Finding], float | None]:
    try:
        devices = devices or Devices(
            connect.line_camera(settings.camera),
            connect.navigation(settings.navigation, settings.link),
            connect.rgb_camera(settings.rgb),
        )
    except DeviceError as error:
        return [Finding(NAVIGATION, Level.FAILURE, str(error), "Correct the settings.")], None
    with ThreadPoolExecutor() as threads:  # together, as the INS may be what triggers the camera
        camera = threads.submit(probes.probe_camera, devices.camera, settings, profile)
        rgb = threads.submit(probes.probe_rgb, devices.rgb) if devices.rgb else None
        navigation, gnss_unix_s = probes.probe_navigation(devices.navigation, settings)
        return [*camera.result(), *(rgb.result() if rgb else ()), *navigation], gnss_unix_s


def _ask_payload(state: StateFolder) -> tuple[list[Finding], float | None]:
    try:
        status = Status.model_validate_json(state.status.read_bytes())
    except (OSError, ValidationError):
        status = None
    if not status or abs(time.monotonic() - status.time_s) > MAX_STATUS_AGE_S:
        fix = "If it has only just started, ask again; otherwise see `journalctl -u wrackline`."
        return [Finding("payload", Level.FAILURE, "`wrackline fly` is running, but reports nothing.", fix)], None
    health = status.health
    fix_state = "a GNSS fix" if health.has_fix else "no GNSS fix"
    date_state = "" if status.unix_s else " and no date"
    return [
        Finding(
            "payload", Level.OK, f"Running, at {health.line_rate_hz:g} lines a second, with {fix_state}{date_state}."
        ),
        *(Finding("payload", Level.FAILURE, problem) for problem in health.problems),
        *(Finding("payload", Level.WARNING, each) for each in (*health.warnings, status.link_problem) if each),
    ], status.unix_s


def _check_link(link: LinkSettings, key: Path) -> Finding:
    """It sends nothing."""
    try:
        read_key(key)
    except PermissionError:
        pass  # only the service may read it
    except (WracklineError, OSError):
        fix = "Copy it back from the ground station, or delete it and run `wrackline init --overwrite`."
        return Finding("link", Level.FAILURE, f"{key} is missing or is not a link key.", fix)
    _, _, where = link.address.partition(":")
    if link.address == DEFAULT_ADDRESS:
        fix = "Set link.address to the radio, the autopilot or the ground station."
        return Finding("link", Level.WARNING, f"Alerts go to {link.address}, so they never leave the board.", fix)
    if where.startswith("/") and not os.access(where, os.R_OK | os.W_OK):
        fix = "Check its cable and link.address, and that you are in the group dialout."
        return Finding("link", Level.FAILURE, f"{where} is absent or forbidden, so no alert can be sent.", fix)
    return Finding("link", Level.OK, f"Alerts go to {link.address}." if where else "None: alerts are only recorded.")


def _check_disk(state: StateFolder, settings: Settings, profile: SensorProfile | None) -> Finding:
    folder = state.flights if state.flights.exists() else state.path
    if not os.access(folder, os.W_OK):
        fix = "Check its owner, and that its disk is not mounted read-only."
        return Finding("disk", Level.FAILURE, f"{folder} cannot be written.", fix)
    room_bytes = max(shutil.disk_usage(folder).free - settings.recording.reserve_mb * 1e6, 0)
    minutes = settings.disk_minutes(room_bytes, profile.shape if profile else BOBCAT_SHAPE)
    message = f"Room for {minutes:.0f} minutes ({room_bytes / 1e9:.1f} GB)."
    if minutes >= MIN_DISK_MINUTES:
        return Finding("disk", Level.OK, message)
    level = Level.WARNING if minutes >= LEAST_DISK_MINUTES else Level.FAILURE
    return Finding("disk", level, message, "Make room with `wrackline offload --free`.")


def _check_detection(state: StateFolder, settings: Settings, profile: SensorProfile | None) -> list[Finding]:
    try:
        model = load_model(state.model if state.model.exists() else None)
    except (WracklineError, OSError) as error:
        return [_unreadable("model", error, "Deploy it again, or run `wrackline deploy --roll-back model`.")]
    findings = [check_model(model, profile)]
    if profile and ready(findings):
        findings.append(check_speed(model, profile, settings.camera.line_rate_hz))
    return findings
