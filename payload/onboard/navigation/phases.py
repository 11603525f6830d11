"""Tells standing on the ground from flying, and remembers the launch point. In doubt, it is not on the ground."""

import math
import statistics
from collections import deque
from dataclasses import dataclass
from enum import StrEnum

from payload.devices.interfaces import NavigationSample
from payload.settings import GroundSettings
from wrackline.formats.flights import Launch
from wrackline.geometry.earth import EARTH_RADIUS_M
from wrackline.geometry.poses import Pose

# Standing still, an INS holds these easily; a multirotor in a hover does not.
STILL_TILT_DEG, STILL_CLIMB_M, STILL_WINDOW_S = 0.25, 0.5, 1.0
STILL_SPEED_M_S = 0.3

STARTING_STILL_S = 3.0
MAX_STARTING_S = 7.0  # time enough for a working INS to be found
MAX_SILENCE_S = 2.0  # on the ground without navigation, a take-off would go unseen
LANDED_STILL_S = 4.0
DOUBTFUL_STILL_S = 60.0  # without a fix, or well above the launch point, stillness may be a hover on a gimbal
SHAKEN_S = 5.0  # a change of position counts as a take-off for this long after the aircraft last moved

TAKE_OFF_RISE_M = 1.0
TAKE_OFF_DISTANCE_M = 2.0
ALOFT_M = 5.0  # more than a GNSS height drifts in one flight
ALOFT_RANGE_M = 1.5

REST_SAMPLE_S, REST_SAMPLES = 0.5, 20  # the launch level is the median of the last ten seconds at rest
MAX_INTERRUPTION_S = 300.0  # a restart that takes longer is not part of the same flight
MAX_RESUME_DISTANCE_M = 10_000.0


class Phase(StrEnum):
    STARTING = "starting"
    GROUND = "on the ground"
    FLYING = "flying"
    UNSURE = "possibly flying"

    @property
    def off_ground(self) -> bool:
        return self in (Phase.FLYING, Phase.UNSURE)


@dataclass(frozen=True)
class Interrupted:
    """A flight whose recording stopped before it landed."""

    launch: Launch
    last_unix_s: float


class PhaseWatch:
    def __init__(self, settings: GroundSettings, now_s: float, interrupted: Interrupted | None = None) -> None:
        self.phase = Phase.STARTING
        self.launch: Launch | None = None
        self._settings = settings
        self._interrupted = interrupted
        self._started_s = self._heard_s = now_s
        self._moved_s = -math.inf
        self._still_since_s = now_s
        self._reference: Pose | None = None  # renewed often, so that the INS's slow drift is not taken for motion
        self._rest: deque[Pose] = deque(maxlen=REST_SAMPLES)

    def update(self, sample: NavigationSample) -> None:
        pose = sample.pose
        if pose.time_s - self._heard_s > MAX_SILENCE_S:
            self._reference = None  # nobody knows what it did in between
        self._heard_s = pose.time_s
        self._resume(sample)
        still_s = self._still_s(pose)
        ranged_aloft = (sample.range_m or 0) > ALOFT_RANGE_M + self._settings.resting_height_m
        if self.phase is Phase.GROUND:
            self.phase = Phase.FLYING if ranged_aloft else self._phase_after_ground(pose)
        elif ranged_aloft:
            self.phase = Phase.FLYING
        else:
            self.phase = self._phase_off_ground(pose, still_s)
        if self.phase is not Phase.GROUND:
            self._rest.clear()
        elif still_s >= STARTING_STILL_S and has_fix(pose):
            self._note_rest(pose)

    def tick(self, now_s: float) -> None:
        if now_s - self._started_s > MAX_STARTING_S:
            self.stop_waiting()
        if self.phase is Phase.GROUND and now_s - self._heard_s > MAX_SILENCE_S:
            self.phase = Phase.UNSURE

    def stop_waiting(self) -> None:
        if self.phase is Phase.STARTING:
            self.phase = Phase.UNSURE

    def _still_s(self, pose: Pose) -> float:
        if self._reference is None:
            self._reference, self._still_since_s = pose, pose.time_s
        tilt_deg = max(abs(pose.roll_deg - self._reference.roll_deg), abs(pose.pitch_deg - self._reference.pitch_deg))
        climbed = abs(pose.height_m - self._reference.height_m) > STILL_CLIMB_M
        if not tilt_deg <= STILL_TILT_DEG or climbed or (has_fix(pose) and pose.speed_m_s > STILL_SPEED_M_S):
            self._still_since_s = self._moved_s = pose.time_s
        if pose.time_s - self._reference.time_s >= STILL_WINDOW_S:
            self._reference = pose
        return pose.time_s - self._still_since_s

    def _phase_after_ground(self, pose: Pose) -> Phase:
        shaken = pose.time_s - self._moved_s < SHAKEN_S
        if not (self.launch and has_fix(pose)):
            return Phase.UNSURE if shaken else Phase.GROUND
        rise_m = abs(self._rise_m(pose))
        left = rise_m > TAKE_OFF_RISE_M or distance_m(self.launch, pose) > TAKE_OFF_DISTANCE_M
        return Phase.FLYING if rise_m > ALOFT_M or (shaken and left) else Phase.GROUND

    def _phase_off_ground(self, pose: Pose, still_s: float) -> Phase:
        aloft = self._rise_m(pose) > ALOFT_M
        if has_fix(pose) and pose.speed_m_s > STILL_SPEED_M_S:
            return Phase.FLYING
        if self.phase is Phase.STARTING and not aloft:
            if self._moved_s > -math.inf:
                return Phase.UNSURE
            return Phase.GROUND if still_s >= STARTING_STILL_S else Phase.STARTING
        if still_s >= (DOUBTFUL_STILL_S if aloft or not has_fix(pose) else LANDED_STILL_S):
            self.launch = self._interrupted = None
            return Phase.GROUND
        return Phase.FLYING if aloft else self.phase

    def _rise_m(self, pose: Pose) -> float:
        """Above the launch point; NaN if either height is unknown."""
        return pose.height_m - self._settings.resting_height_m - self.launch.ground_m if self.launch else math.nan

    def _note_rest(self, pose: Pose) -> None:
        if self._rest and pose.time_s - self._rest[-1].time_s < REST_SAMPLE_S:
            return
        self._rest.append(pose)
        ground_m = statistics.median(each.height_m for each in self._rest) - self._settings.resting_height_m
        self.launch = Launch(lat_deg=pose.lat_deg, lon_deg=pose.lon_deg, ground_m=ground_m)
        self._interrupted = None

    def _resume(self, sample: NavigationSample) -> None:
        """After a restart in mid-air, the launch point is that of the flight that was cut short."""
        earlier = self._interrupted
        if earlier and sample.unix_s is not None and has_fix(sample.pose):
            self._interrupted = None
            recent = abs(sample.unix_s - earlier.last_unix_s) < MAX_INTERRUPTION_S
            if (
                recent
                and self.phase is not Phase.GROUND
                and distance_m(earlier.launch, sample.pose) < MAX_RESUME_DISTANCE_M
            ):
                self.launch = earlier.launch


def has_fix(pose: Pose) -> bool:
    return math.isfinite(pose.lat_deg + pose.lon_deg + pose.height_m)


def distance_m(launch: Launch, pose: Pose) -> float:
    """On a sphere, which is good to 0.5%, and far quicker than an ellipsoid for one point at a time."""
    lat, other_lat = math.radians(launch.lat_deg), math.radians(pose.lat_deg)
    east = math.sin(math.radians(pose.lon_deg - launch.lon_deg) / 2) ** 2 * math.cos(lat) * math.cos(other_lat)
    return 2 * EARTH_RADIUS_M * math.asin(min(math.sqrt(math.sin((other_lat - lat) / 2) ** 2 + east), 1))
