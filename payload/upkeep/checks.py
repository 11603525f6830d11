"""Findings, and the checks that need no device. Their words change slowly, so the radio can carry them."""

from dataclasses import dataclass
from enum import StrEnum

from wrackline.errors import UnsuitableInputError
from wrackline.spectra.frontend import check_coverage
from wrackline.spectra.profile import SensorProfile

DAY_S = 86400
MAX_CHECK_AGE_DAYS = 30  # vibration and temperature move a spectrograph
FRAME_CALIBRATIONS = ("dark", "flat", "wavelength")


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"  # it can fly, with a poorer result
    FAILURE = "failure"


@dataclass(frozen=True)
class Finding:
    name: str
    level: Level
    message: str
    fix: str = ""

    @property
    def sentence(self) -> str:
        return f"{self.message} {self.fix}".strip()


def ready(findings: list[Finding]) -> bool:
    return all(finding.level is not Level.FAILURE for finding in findings)


def check_profile(profile: SensorProfile, now_unix_s: float | None) -> list[Finding]:
    """Whether it is complete, how old it is, and how its last check went."""
    return [*_completeness(profile, now_unix_s), _last_check(profile, now_unix_s)]


def _completeness(profile: SensorProfile, now_unix_s: float | None) -> list[Finding]:
    findings = []

    def note(level: Level, message: str, procedure: str) -> None:
        findings.append(Finding("profile", level, message, f"Run `wrackline calibrate {procedure}`."))

    try:
        check_coverage(profile.wavelengths_nm, "The sensor profile")
    except UnsuitableInputError as error:
        note(Level.FAILURE, str(error), "wavelength")
    if profile.dark is None:
        note(Level.FAILURE, "The sensor profile has no dark level.", "dark")
    if profile.mount is None:
        note(Level.FAILURE, "The sensor profile has no field of view, so alerts have no position.", "flat")
    elif profile.flat is None and "flat" not in profile.calibrations:
        note(Level.WARNING, "The sensor profile has no flat field.", "flat")
    for procedure in (*FRAME_CALIBRATIONS, "boresight"):
        record = profile.calibrations.get(procedure)
        if record and record.get("passed") is False:
            level = Level.FAILURE if procedure in FRAME_CALIBRATIONS else Level.WARNING
            note(level, f"The {procedure} calibration did not pass{_summary(record)}.", procedure)
    if "wavelength" not in profile.calibrations:
        note(Level.WARNING, "The camera's wavelengths were never measured.", "wavelength")
    if findings:
        return findings
    times_s = [unix_s for procedure in FRAME_CALIBRATIONS if (unix_s := _unix_s(profile, procedure))]
    oldest = _ago(min(times_s, default=None), now_unix_s)
    return [Finding("profile", Level.OK, f"The sensor profile is complete; its oldest part was measured {oldest}.")]


def _last_check(profile: SensorProfile, now_unix_s: float | None) -> Finding:
    """A calibration is as good as a check on its day, and outdates a check that failed before it."""
    name, fix = "profile check", "Run `wrackline calibrate check`."
    record, checked_s = profile.calibrations.get("check"), _unix_s(profile, "check")
    calibrated_s = max(_unix_s(profile, procedure) or 0 for procedure in FRAME_CALIBRATIONS)
    if record and record.get("passed") is False:
        if calibrated_s > (checked_s or 0):
            return Finding(name, Level.WARNING, "The sensor profile has changed since its check failed.", fix)
        message = f"The sensor profile failed its last check{_summary(record)}."
        return Finding(name, Level.FAILURE, message, "Calibrate again, then run `wrackline calibrate check`.")
    proven_s = max(checked_s or 0, _unix_s(profile, "wavelength") or 0)
    stale = not proven_s or (now_unix_s or 0) - proven_s > MAX_CHECK_AGE_DAYS * DAY_S
    message = "The sensor profile has not been checked since it was made."
    if record:
        message = f"The sensor profile passed its last check {_ago(checked_s, now_unix_s)}."
    return Finding(name, Level.WARNING, message, fix) if stale else Finding(name, Level.OK, message)


def _unix_s(profile: SensorProfile, procedure: str) -> float | None:
    unix_s = profile.calibrations.get(procedure, {}).get("unix_s")
    return unix_s if isinstance(unix_s, int | float) else None


def _summary(record: dict[str, object]) -> str:
    return f" ({str(summary).rstrip('.')})" if (summary := record.get("summary")) else ""


def _ago(then_unix_s: float | None, now_unix_s: float | None) -> str:
    """A board has no calendar until it has a fix, so now can lie before then."""
    if not then_unix_s or not now_unix_s or not -DAY_S < now_unix_s - then_unix_s < 1e10:
        return "at an unknown time"
    days = int(max(now_unix_s - then_unix_s, 0) // DAY_S)
    return {0: "within the last day", 1: "a day ago"}.get(days, f"{days} days ago")
