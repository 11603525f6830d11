"""Judges once a second whether the payload is ready, and says why not. The sentences hold no changing numbers."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

from payload.onboard.imaging.light import Light
from payload.onboard.navigation.heights import LevelSource
from payload.onboard.navigation.navigator import Navigator
from payload.onboard.navigation.phases import Phase, has_fix
from payload.onboard.sortie import Services, Sortie
from payload.onboard.status import Counts
from payload.upkeep.checks import Level, check_profile
from wrackline.geometry.poses import UNKNOWN_MODE
from wrackline.link.messages import Health

CAMERA, NAVIGATION, RGB = "line camera", "navigation", "RGB camera"
RECENT_REPORTS = 5  # a drop is told for this many seconds
MAX_SILENCE_S = 1.5  # beyond two of a device's own periods
CLOCK_STEP_TOLD_S = 30.0
DARK_IN_FLIGHT_S = 10.0  # calm water and deep shade can look black for a while
MAX_SATURATED_SHARE = 0.05
MIN_DISK_MINUTES = 20.0  # one battery


@dataclass
class Observations:
    """What the loop has noticed, for `HealthWatch` to judge."""

    faults: dict[str, str] = field(default_factory=dict)  # by device: what its driver said
    heard_s: dict[str, float] = field(default_factory=dict)  # by device; an RGB camera is here only if there is one
    wrong_shape: tuple[int, ...] | None = None
    light: Light = Light.ENOUGH
    light_since_s: float = -math.inf
    saturated_share: float = 0.0
    searching: bool = False


class HealthWatch:
    def __init__(self, services: Services, navigator: Navigator, seen: Observations, now_s: float) -> None:
        self._services, self._navigator, self._seen = services, navigator, seen
        self._settings, self._profile = services.setup.settings, services.setup.profile
        self._history: deque[tuple[float, Counts]] = deque([(now_s, Counts())], maxlen=RECENT_REPORTS)
        self._check_profile = lru_cache(maxsize=1)(partial(check_profile, self._profile))

    def judge(self, now_s: float, sortie: Sortie | None) -> Health:
        counts, recorder = self._services.counts, self._services.recorder
        then_s, then = self._history[0]
        self._history.append((now_s, replace(counts)))
        pose, live = self._navigator.pose(now_s), not self._silent(CAMERA, self._settings.camera.line_rate_hz, now_s)
        return Health(
            problems=(
                *self._camera_problems(now_s),
                *self._navigation_problems(now_s),
                *self._work_problems(then),
                *self._profile_findings(Level.FAILURE, now_s),
            ),
            warnings=(
                *self._device_warnings(now_s, then),
                *self._navigation_warnings(now_s),
                *self._disk_warnings(),
                *self._profile_findings(Level.WARNING, now_s),
            ),
            recording=bool(sortie) and live and not (recorder.full or recorder.failure),
            searching=bool(sortie) and live and self._seen.searching,
            has_fix=bool(pose and has_fix(pose)),
            ins_mode=pose.ins_mode if pose and pose.ins_mode != UNKNOWN_MODE else None,
            line_rate_hz=round((counts.lines - then.lines) / max(now_s - then_s, 1e-3), 1) if live else 0.0,
            dropped_lines=counts.dropped_lines,
            saturated_share=round(self._seen.saturated_share, 3),
            disk_minutes=self._disk_minutes(),
            alerts=sortie.items if sortie else 0,
        )

    def _camera_problems(self, now_s: float) -> Iterator[str]:
        seen, aloft = self._seen, self._navigator.watch.phase is Phase.FLYING
        if self._silent(CAMERA, self._settings.camera.line_rate_hz, now_s):
            yield seen.faults.get(CAMERA, "The line camera sends no frames; check its power, cable and trigger.")
        elif seen.wrong_shape:
            sizes = (" x ".join(map(str, shape)) for shape in (seen.wrong_shape, self._profile.shape))
            yield "The line camera's frames are {}, but the sensor profile is for {}.".format(*sizes)
        elif seen.light is Light.NONE and (not aloft or now_s - seen.light_since_s > DARK_IN_FLIGHT_S):
            yield "The line camera sees no light; is the lens cap on?"
        elif seen.light is Light.TOO_LITTLE and self._navigator.watch.phase is Phase.GROUND:
            yield "There is too little light; stand the aircraft on pale, sunlit ground, or wait for more sun."

    def _navigation_problems(self, now_s: float) -> Iterator[str]:
        if not (pose := self._navigator.pose(now_s)):
            yield "There is no navigation. " + self._seen.faults.get(NAVIGATION, "Check its power and cable.")
        elif not has_fix(pose):
            yield "There is no GNSS fix, so alerts have no position; give the antenna open sky."
        elif self._navigator.watch.phase is Phase.STARTING:
            yield "Finding the launch point; keep the aircraft still."

    def _work_problems(self, then: Counts) -> Iterator[str]:
        counts, recorder = self._services.counts, self._services.recorder
        if recorder.failure:
            yield f"The disk cannot be written ({recorder.failure}), so nothing is recorded."
        elif recorder.full:
            yield "The disk is full, so lines are not recorded; free it with `wrackline offload`."
        elif counts.not_recorded > then.not_recorded:
            yield "The disk is too slow, so some lines are not recorded."
        if counts.not_searched > then.not_searched:
            yield "Detection is too slow, so some lines are not searched; lower the line rate or use a faster model."

    def _device_warnings(self, now_s: float, then: Counts) -> Iterator[str]:
        counts, seen = self._services.counts, self._seen
        if counts.lost_by_camera > then.lost_by_camera:
            yield "The line camera is losing frames; check its cable."
        if seen.saturated_share > MAX_SATURATED_SHARE:
            yield "Part of the line is saturated, and is not searched."
        if RGB in seen.heard_s and self._silent(RGB, self._settings.rgb.rate_hz, now_s):
            yield "The RGB camera sends no pictures, so alerts have no picture or colour."
        unpaired = counts.lines > then.lines and counts.paired_by_pulse == then.paired_by_pulse
        if self._settings.camera.trigger and unpaired and self._navigator.pose(now_s):
            yield "No trigger pulses are counted, so lines are paired by time; check the wire to SyncIn."

    def _navigation_warnings(self, now_s: float) -> Iterator[str]:
        navigator = self._navigator
        if now_s - navigator.clock_stepped_s < CLOCK_STEP_TOLD_S:
            yield "A clock has stepped; the times of nearby lines may be off."
        located = (pose := navigator.pose(now_s)) and has_fix(pose)
        if located and navigator.watch.phase.off_ground and navigator.level.source is LevelSource.ASSUMED:
            yield "The height above ground is assumed, so sizes are rough; `wrackline detect --ground-m` corrects it."

    def _disk_warnings(self) -> Iterator[str]:
        recorder = self._services.recorder
        if 0 < (self._disk_minutes() or 0) < MIN_DISK_MINUTES:
            yield f"The disk holds less than {MIN_DISK_MINUTES:.0f} more minutes; free it with `wrackline offload`."
        if recorder.behind and not recorder.failure:
            yield "The disk is falling behind."

    def _profile_findings(self, level: Level, now_s: float) -> list[str]:
        """Those of `wrackline doctor`. A simulated camera's profile is true without ever being calibrated."""
        if self._services.setup.simulated:
            return []
        findings = self._check_profile(round(self._navigator.unix_s(now_s) or 0, -4) or None)
        return [finding.sentence for finding in findings if finding.level is level]

    def _disk_minutes(self) -> float | None:
        if (room_bytes := self._services.recorder.room_bytes) is None:
            return None
        return round(self._settings.disk_minutes(room_bytes, self._profile.shape), 1)

    def _silent(self, device: str, rate_hz: float, now_s: float) -> bool:
        return now_s - self._seen.heard_s.get(device, -math.inf) > MAX_SILENCE_S + 2 / rate_hz
