"""The level of the surface below, how sure it is, and whether the camera may be looking at the launch mat."""

import math
from enum import StrEnum

from payload.devices.interfaces import NavigationSample
from payload.onboard.navigation.phases import distance_m
from payload.settings import GroundSettings
from wrackline.formats.flights import Launch
from wrackline.geometry.poses import Pose

RANGEFINDER_SD_M = 0.3  # the ground under the swath's edge is not quite that under the beam
GNSS_HEIGHT_SD_M = 2.5  # the VN-200's published vertical error
LAUNCH_LEVEL_SD_M = 3.0  # the GNSS height drifts, and a beach falls metres from its bank to the water
USUAL_HEIGHT_SD_SHARE = 0.5
MIN_RANGE_M = 0.1  # a covered or failed rangefinder reads about zero
MAX_RANGE_AGE_S = 2.0  # bridges the readings that water swallows
# So low and so far from the launch point, the aircraft is over ground that lies below the launch point.
MIN_SURVEY_HEIGHT_M, FAR_FROM_LAUNCH_M = 2.0, 10.0
MAX_LOOK_DEG = 70.0


class LevelSource(StrEnum):
    RANGEFINDER = "rangefinder"
    STATED = "stated level"
    LAUNCH = "launch point"
    ASSUMED = "assumed"


class GroundLevel:
    def __init__(self, settings: GroundSettings) -> None:
        self.source = LevelSource.ASSUMED
        self._settings = settings
        self._ranged_s, self._ranged_ground_m = -math.inf, math.nan

    def grounded(self, sample: NavigationSample, launch: Launch | None) -> Pose:
        """The sample's pose, with the surface's level and the uncertainty of the height above it."""
        pose = sample.pose
        if sample.range_m is not None and sample.range_m >= MIN_RANGE_M and math.isfinite(pose.height_m):
            self._ranged_s, self._ranged_ground_m = pose.time_s, pose.height_m - sample.range_m * _cos_tilt(pose)
        self.source, ground_m, sd_m = self._level(pose, launch)
        return pose._replace(ground_m=ground_m, height_sd_m=sd_m)

    def _level(self, pose: Pose, launch: Launch | None) -> tuple[LevelSource, float, float]:
        settings = self._settings
        if pose.time_s - self._ranged_s <= MAX_RANGE_AGE_S:
            return LevelSource.RANGEFINDER, self._ranged_ground_m, RANGEFINDER_SD_M
        if settings.surface_m is not None:
            return LevelSource.STATED, settings.surface_m, GNSS_HEIGHT_SD_M
        if launch and settings.surface_below_launch_m is not None:
            return LevelSource.STATED, launch.ground_m - settings.surface_below_launch_m, GNSS_HEIGHT_SD_M
        if launch and not (
            pose.height_m - launch.ground_m < MIN_SURVEY_HEIGHT_M and distance_m(launch, pose) > FAR_FROM_LAUNCH_M
        ):
            return LevelSource.LAUNCH, launch.ground_m, LAUNCH_LEVEL_SD_M
        usual_m = settings.usual_height_m
        return LevelSource.ASSUMED, pose.height_m - usual_m, usual_m * USUAL_HEIGHT_SD_SHARE


def may_see_launch(pose: Pose, launch: Launch, radius_m: float, fov_deg: float) -> bool:
    """Whether a line taken from about this pose can reach within `radius_m` of the launch point."""
    look_deg = min(math.degrees(math.acos(_cos_tilt(pose))) + fov_deg / 2, MAX_LOOK_DEG)
    reach_m = max(pose.height_m - launch.ground_m, 0) * math.tan(math.radians(look_deg))
    return radius_m > 0 and distance_m(launch, pose) < radius_m + reach_m


def _cos_tilt(pose: Pose) -> float:
    return math.cos(math.radians(pose.roll_deg)) * math.cos(math.radians(pose.pitch_deg))
