"""The onboard loop's logic. It has no threads, and nothing in it waits for a device, a disk or a radio."""

import math
import threading
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np

from payload.devices.interfaces import Frame, NavigationData, Picture
from payload.onboard.clocks import Clock
from payload.onboard.health import CAMERA, NAVIGATION, RGB, HealthWatch, Observations
from payload.onboard.imaging.exposure import AutoExposure, longest_exposure_us
from payload.onboard.imaging.light import LightCheck
from payload.onboard.imaging.metering import Meter
from payload.onboard.navigation.navigator import MAX_AHEAD_S, Navigator
from payload.onboard.navigation.phases import Phase
from payload.onboard.navigation.track import MAX_POSE_DELAY_S
from payload.onboard.recorder import Recorder
from payload.onboard.searcher import Searcher
from payload.onboard.setup import Reporter, Setup
from payload.onboard.sortie import Services, Sortie
from payload.onboard.status import Counts, Status
from wrackline.crops.cropper import Snapshot
from wrackline.detection.pipeline import Pipeline
from wrackline.formats.flights.jpegs import encode_jpeg
from wrackline.geometry.earth import to_geodetic
from wrackline.geometry.footprints import footprints_from_poses
from wrackline.geometry.poses import POSE_DTYPE, Pose
from wrackline.lines import Stamp
from wrackline.link.messages import TrackPoint

REPORT_EVERY_S = 1.0
METER_EVERY_S = 0.04  # a camera needs about this long to take up a new exposure
MAX_STARTING_LINES = 256  # no more may wait to be searched while it is unknown whether the aircraft flies
PRELUDE_S = 2.0  # of navigation before a flight's first line
SAME_EXPOSURE_SHARE = 0.05  # cameras round what they are asked for


class Payload:
    """Any thread may call it. `recorder.work` and `searcher.work` do the slow parts, wherever the caller runs them."""

    def __init__(self, setup: Setup, clock: Clock, reporter: Reporter | None = None) -> None:
        settings, profile, now_s = setup.settings, setup.profile, clock.now()
        Pipeline(profile, setup.model)  # an unsuitable pair is refused now, and not at take-off
        self.clock = clock
        self.recorder = Recorder(setup.disk, settings.recording.reserve_mb * 1e6)
        self.searcher = Searcher()
        self.seen = Observations()
        self._setup, self._counts = setup, Counts()
        model_bytes = setup.model_file.read_bytes()
        self._services = Services(setup, model_bytes, self.recorder, self.searcher, reporter, self._counts)
        self._navigator = Navigator(settings.ground, profile.mount, now_s, setup.interrupted)
        self._health = HealthWatch(self._services, self._navigator, self.seen, now_s)
        self._meter, self._light = Meter(profile), LightCheck(profile)
        self._exposure = AutoExposure(longest_exposure_us(settings, profile))
        self._lock = threading.Lock()
        self._sortie: Sortie | None = None
        self._spare_folder: Path | None = None
        self._held: deque[Frame] = deque()  # until their pulses are counted
        self._prelude: deque[tuple[float, list[Pose], bytes]] = deque()  # recent navigation, for the next flight
        self._last: Frame | None = None
        self._metered_s = -math.inf
        self._status = self._new_status(now_s)

    def status(self) -> Status:
        """As last reported."""
        return self._status

    def on_frame(self, frame: Frame) -> float | None:
        """Returns the exposure that the camera should change to, if it should."""
        pixels = np.ascontiguousarray(self._setup.profile.orient(frame.pixels))
        with self._lock:
            now_s = self.seen.heard_s[CAMERA] = self.clock.now()
            self._counts.lines += 1
            self.seen.wrong_shape = pixels.shape if pixels.shape != self._setup.profile.shape else None
            if self.seen.wrong_shape:
                self._counts.not_recorded += 1
                return None
            frame = replace(frame, pixels=pixels, time_s=self._plausible_time_s(frame, now_s))
            self._hold(frame)
            self._advance(now_s)
            return self._next_exposure_us(frame) if abs(frame.time_s - self._metered_s) >= METER_EVERY_S else None

    def on_navigation(self, data: NavigationData) -> None:
        with self._lock:
            now_s = self.clock.now()
            poses = [pose for sample in data.samples if (pose := self._navigator.add(sample, now_s))]
            self._counts.poses_out_of_order += len(data.samples) - len(poses)
            if poses:
                self.seen.heard_s[NAVIGATION] = now_s
            if self._sortie:
                self._sortie.add_navigation(poses, data.received)
            self._prelude.append((now_s, poses, data.received))
            while now_s - self._prelude[0][0] > PRELUDE_S:
                self._prelude.popleft()
            self._advance(now_s)

    def on_picture(self, picture: Picture) -> None:
        self.seen.heard_s[RGB] = self.clock.now()
        if self._sortie:
            snapshot = Snapshot(picture.time_s, encode_jpeg(picture.pixels))
            with self._lock:
                if self._sortie:
                    self._sortie.add_picture(snapshot)

    def tick(self) -> None:
        """Notices what has not happened, and reports. Call it many times a second."""
        with self._lock:
            now_s = self.clock.now()
            self._navigator.watch.tick(now_s)
            self._advance(now_s)
            if self._sortie:
                self._sortie.record_navigation()
            if now_s - self._status.time_s >= REPORT_EVERY_S:
                self._report(now_s)

    def stop(self) -> None:
        """End the flight where it is. The recorder and the searcher still have their queues to finish."""
        with self._lock:
            self._navigator.watch.stop_waiting()
            self._advance(self.clock.now(), hurry=True)
            self._report(self.clock.now())
            self._end_sortie(landed=False)

    def _plausible_time_s(self, frame: Frame, now_s: float) -> float:
        if (self._last.time_s - MAX_AHEAD_S if self._last else -math.inf) < frame.time_s < now_s + MAX_AHEAD_S:
            return frame.time_s
        self._navigator.clock_stepped_s = now_s
        return now_s

    def _hold(self, frame: Frame) -> None:
        if self._last:
            self._counts.lost_by_camera += max(frame.number - self._last.number - 1, 0)
        self._last = frame
        self._held.append(frame)
        if self._counts.lines > MAX_STARTING_LINES:
            self._navigator.watch.stop_waiting()

    def _next_exposure_us(self, frame: Frame) -> float | None:
        self._metered_s = frame.time_s
        reading = self._meter.read(frame.pixels, frame.exposure_us, frame.gain_db)
        self.seen.saturated_share += 0.1 * (reading.saturated_share - self.seen.saturated_share)
        if not (self._setup.settings.exposure.automatic and frame.exposure_us > 0):
            return None
        wanted_us = self._exposure.update(reading, frame.exposure_us, frame.time_s)
        return None if math.isclose(wanted_us, frame.exposure_us, rel_tol=SAME_EXPOSURE_SHARE) else wanted_us

    def _advance(self, now_s: float, hurry: bool = False) -> None:
        self._follow_phase(now_s)
        while self._held and (hurry or self._can_stamp(self._held[0], now_s)):
            frame = self._held.popleft()
            stamp = self._stamp(frame, now_s)
            if self._sortie:
                self._sortie.add_line(frame.pixels, stamp)
        if self._sortie:
            self._sortie.release(now_s)

    def _follow_phase(self, now_s: float) -> None:
        watch = self._navigator.watch
        if watch.phase is Phase.GROUND:
            self._end_sortie(landed=True)
        elif not self._sortie and self._held:  # a board without a camera makes no empty flights
            self._begin_sortie(now_s)
        if not (sortie := self._sortie):
            return
        if sortie.manifest.started_unix_s is None and (unix_s := self._navigator.unix_s(now_s)):
            sortie.amend(started_unix_s=unix_s)
        if watch.launch and not sortie.manifest.launch:
            sortie.amend(launch=watch.launch)
        if watch.phase.off_ground and not sortie.confirmed:
            sortie.confirm()

    def _begin_sortie(self, now_s: float) -> None:
        folder, self._spare_folder = self._spare_folder or self._setup.new_folder(), None
        self._sortie = Sortie(self._services, folder, self._navigator.watch.launch, self._navigator.unix_s(now_s))
        for _, poses, received in self._prelude:
            self._sortie.add_navigation(poses, received)

    def _end_sortie(self, landed: bool) -> None:
        sortie, self._sortie = self._sortie, None
        if sortie and sortie.confirmed:
            sortie.end(landed)
        elif sortie:
            sortie.discard()
            self._spare_folder = sortie.folder

    @property
    def _flight(self) -> Sortie | None:
        return self._sortie if self._sortie and self._sortie.confirmed else None

    def _can_stamp(self, frame: Frame, now_s: float) -> bool:
        latest = self._navigator.latest
        counted = latest is not None and latest.time_s >= frame.time_s
        return not self._setup.settings.camera.trigger or counted or now_s - frame.time_s > MAX_POSE_DELAY_S

    def _stamp(self, frame: Frame, now_s: float) -> Stamp:
        pulse_s = self._navigator.pairing.time_of(frame) if self._setup.settings.camera.trigger else None
        self._counts.paired_by_pulse += pulse_s is not None
        self.seen.searching = not self._navigator.over_launch(now_s)
        time_s = frame.time_s if pulse_s is None else pulse_s
        conditions = frame.exposure_us, frame.gain_db, frame.temperature_c
        return Stamp(time_s, time_s + self._navigator.unix_offset_s, *conditions, frame.number, self.seen.searching)

    def _report(self, now_s: float) -> None:
        if frame := self._last:
            light = self._light(frame.pixels, Stamp(0, 0, frame.exposure_us, frame.gain_db, frame.temperature_c))
            if light is not self.seen.light:
                self.seen.light, self.seen.light_since_s = light, now_s
        before, status = self._status, self._new_status(now_s)
        self._status = status
        news = status.summary() != before.summary() or status.health.dropped_lines != before.health.dropped_lines
        if self._sortie and news:
            self._sortie.log(status)
        if reporter := self._services.reporter:
            flight_id = self._flight.manifest.id if self._flight else None
            reporter.send_health(flight_id, status.health)
            if point := self._track_point(now_s):
                reporter.send_track(flight_id, point)

    def _new_status(self, now_s: float) -> Status:
        return Status(
            time_s=now_s,
            unix_s=self._navigator.unix_s(now_s),
            phase=self._navigator.watch.phase,
            flight=self._flight.manifest.name if self._flight else None,
            health=self._health.judge(now_s, self._flight),
            counts=replace(self._counts),
        )

    def _track_point(self, now_s: float) -> TrackPoint | None:
        pose, mount = self._navigator.pose(now_s), self._setup.profile.mount
        if not (pose and math.isfinite(pose.lat_deg)):
            return None
        point = TrackPoint(pose.time_s, pose.lat_deg, pose.lon_deg, pose.yaw_deg, 0.0, pose.height_m - pose.ground_m)
        if not (mount and self._status.health.searching):
            return point
        footprint = footprints_from_poses(np.array([pose], POSE_DTYPE), mount)[0]
        if not np.isfinite(footprint["slant"]):
            return point
        lat_deg, lon_deg, _ = map(float, to_geodetic(footprint["centre"]))
        return replace(point, lat_deg=lat_deg, lon_deg=lon_deg, swath_m=2 * float(np.linalg.norm(footprint["across"])))
