"""All that the loop knows from navigation, kept up to date sample by sample."""

import math

from payload.devices.interfaces import NavigationSample
from payload.onboard.navigation.heights import GroundLevel, may_see_launch
from payload.onboard.navigation.pairing import SyncPairing
from payload.onboard.navigation.phases import Interrupted, PhaseWatch
from payload.settings import GroundSettings
from wrackline.geometry.mount import Mount
from wrackline.geometry.poses import Pose

MAX_POSE_AGE_S = 1.0
MAX_AHEAD_S = 1.0  # a time further in the future than this comes from a clock that stepped
CLOCK_STEP_S = 0.5  # GNSS time moving this far against the steady clock is a step, not jitter


class Navigator:
    def __init__(
        self, settings: GroundSettings, mount: Mount | None, now_s: float, interrupted: Interrupted | None = None
    ) -> None:
        self.watch = PhaseWatch(settings, now_s, interrupted)
        self.level = GroundLevel(settings)
        self.pairing = SyncPairing()
        self.unix_offset_s = math.nan  # a board has no calendar of its own, so only GNSS time counts
        self.clock_stepped_s = -math.inf
        self.latest: Pose | None = None
        self._launch_radius_m = settings.launch_radius_m
        self._fov_deg = mount.fov_deg if mount else 0.0

    def add(self, sample: NavigationSample, now_s: float) -> Pose | None:
        """The pose to record, or None for one that is out of order."""
        time_s = sample.pose.time_s
        if not (self.latest.time_s if self.latest else -math.inf) < time_s < now_s + MAX_AHEAD_S:
            return None
        if sample.unix_s is not None:
            if abs(sample.unix_s - time_s - self.unix_offset_s) > CLOCK_STEP_S:
                self.clock_stepped_s = now_s
            self.unix_offset_s = sample.unix_s - time_s
        self.watch.update(sample)
        self.pairing.add(sample)
        self.latest = self.level.grounded(sample, self.watch.launch)
        return self.latest

    def pose(self, now_s: float) -> Pose | None:
        return self.latest if self.latest and now_s - self.latest.time_s < MAX_POSE_AGE_S else None

    def unix_s(self, time_s: float) -> float | None:
        return time_s + self.unix_offset_s if math.isfinite(self.unix_offset_s) else None

    def over_launch(self, now_s: float) -> bool:
        pose, launch = self.pose(now_s), self.watch.launch
        return bool(pose and launch and may_see_launch(pose, launch, self._launch_radius_m, self._fov_deg))
