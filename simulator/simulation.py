"""A scene, a route and the instruments: all that one simulated flight is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from simulator.profiles import true_profile
from simulator.scenes.materials import Material
from simulator.scenes.navigation import EXACT, NavigationErrors
from simulator.scenes.pictures import RgbView
from simulator.scenes.renderer import RAYS_PER_SAMPLE, Renderer
from simulator.scenes.routes import Route, straight
from simulator.scenes.scene import Scene
from simulator.scenes.sensor import BANDS, SAMPLES, Sensor
from simulator.scenes.sites import make_scene
from wrackline.arrays import Array, Floats, Records
from wrackline.geometry.poses import POSE_DTYPE
from wrackline.lines import STAMP_DTYPE
from wrackline.spectra.profile import SensorProfile

START_UNIX_S = 1_718_969_400.0  # 2024-06-21 11:30 UTC, near noon at the default site
BLOCK_LINES = 32


@dataclass(frozen=True)
class Simulation:
    """Times are seconds from the start of the route. The same inputs always give the same pixels."""

    scene: Scene = field(default_factory=make_scene)
    route: Route = field(default_factory=straight)
    sensor: Sensor = field(default_factory=Sensor)
    navigation: NavigationErrors = EXACT
    line_rate_hz: float = 12.5
    exposure_us: float = 4000.0  # a sunlit white tile reaches about three quarters of full scale
    gain_db: float = 0.0
    rgb: RgbView = field(default_factory=RgbView)
    seed: int = 0  # of the noise and the navigation's errors

    @property
    def lines(self) -> int:
        return max(1, round(self.route.seconds * self.line_rate_hz))

    @cached_property
    def profile(self) -> SensorProfile:
        """What a perfect calibration of these cameras would give."""
        return true_profile(self.sensor, self.rgb, self.exposure_us)

    def blocks(self) -> list[range]:
        return [range(start, min(start + BLOCK_LINES, self.lines)) for start in range(0, self.lines, BLOCK_LINES)]

    def stamps(self, lines: range) -> Records:
        stamps = np.zeros(len(lines), STAMP_DTYPE)
        stamps["frame_number"] = lines
        stamps["time_s"] = times_s = stamps["frame_number"] / self.line_rate_hz
        stamps["unix_s"] = START_UNIX_S + times_s
        stamps["temperature_c"] = [self.sensor.temperature_at(time_s) for time_s in times_s]
        stamps["exposure_us"], stamps["gain_db"], stamps["searching"] = self.exposure_us, self.gain_db, True
        return stamps

    def frames(self, lines: range) -> Array:
        """Raw counts (lines, bands, samples)."""
        return self.frames_at(np.array(lines) / self.line_rate_hz, self.exposure_us)

    def frames_at(self, times_s: Floats, exposure_us: float) -> Array:
        frames = np.empty((len(times_s), BANDS, SAMPLES), np.uint16)
        for start in range(0, len(times_s), BLOCK_LINES):
            block_s = times_s[start : start + BLOCK_LINES]
            view = self.scene.look(*self.ground_places(block_s, RAYS_PER_SAMPLE))
            direct_shares = self.scene.light.direct_share(block_s)
            for row, time_s in enumerate(block_s.tolist()):
                signal = self._renderer.signal(view, row, direct_shares[row])
                noise_seed = hash((self.seed, round(time_s * 1e6), round(exposure_us)))
                frames[start + row] = self._renderer.read_out(signal, time_s, exposure_us, self.gain_db, noise_seed)
        return frames

    def ground_places(self, times_s: Floats, rays_per_sample: int = 1) -> tuple[Floats, Floats]:
        """True north and east (lines, lit samples x rays) of the lines that carry these times."""
        first, stop = self.sensor.lit_samples
        rays = (stop - first) * rays_per_sample
        motion = self.route.at(times_s + self.sensor.delay_s)
        return self.sensor.optics.ground(self.scene, motion, np.zeros(1), (np.arange(rays) + 0.5) * 2 / rays - 1)

    def picture(self, time_s: float) -> Array:
        return self.rgb.picture(self.scene, self.route.at(np.array([time_s + self.sensor.delay_s])))

    def poses(self, times_s: Floats) -> Records:
        """What the navigation reports, errors included."""
        errors, scene, true = self.navigation, self.scene, self.route.at(times_s)
        position_m, attitude_deg, velocity_m_s = errors.measured(true, times_s, self.seed)
        poses = np.zeros(len(times_s), POSE_DTYPE)
        poses["time_s"], poses["ins_mode"] = times_s, errors.ins_mode
        poses["lat_deg"], poses["lon_deg"] = scene.to_lat_lon(position_m[:, 0], position_m[:, 1])
        poses["height_m"] = scene.ground_m - position_m[:, 2]
        poses["ground_m"] = scene.ground_m + scene.surface_m(true.position_m[:, 0], true.position_m[:, 1])
        poses["roll_deg"], poses["pitch_deg"], poses["yaw_deg"] = attitude_deg.T
        poses["speed_m_s"] = np.hypot(velocity_m_s[:, 0], velocity_m_s[:, 1])
        poses["position_sd_m"], poses["height_sd_m"] = errors.position_m, errors.height_m
        poses["tilt_sd_deg"], poses["heading_sd_deg"] = errors.tilt_deg, errors.heading_deg
        return poses

    @cached_property
    def _renderer(self) -> Renderer:
        return Renderer(self.scene, self.sensor)


def survey(scene: str = "beach", seed: int = 0, seconds: float = 20.0, library: Sequence[Material] = ()) -> Simulation:
    """A straight pass over a ready-made site. The seed also chooses the exposure and the sensor's dark pattern."""
    exposure_us = float(np.random.default_rng(seed).integers(30, 45) * 100)
    site = make_scene(scene, seed, library)
    return Simulation(site, straight(seconds), Sensor(seed=seed), exposure_us=exposure_us, seed=seed)
