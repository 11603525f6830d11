"""The profiles of a simulated camera: the true one, and the one that its drawings promise."""

import numpy as np

from simulator.scenes import sensor as design
from simulator.scenes.light import sun
from simulator.scenes.materials import GRID_NM, material
from simulator.scenes.optics import turned
from simulator.scenes.pictures import RgbView
from simulator.scenes.sensor import Sensor
from wrackline.geometry.mount import Mount
from wrackline.geometry.rgb_alignment import RgbAlignment
from wrackline.spectra.profile import SensorProfile


def true_profile(sensor: Sensor, rgb: RgbView, exposure_us: float) -> SensorProfile:
    """Its white reference is a tile under the reference sun, at `exposure_us`."""
    optics, light = sensor.optics, sun()
    tile = (light.direct + light.diffuse) * material("tile").reflectance * design.efficiency(GRID_NM)
    white = sensor.blurred(tile, sensor.wavelengths_nm[:, None]) * design.WHITE_DN_PER_US * exposure_us
    return SensorProfile(
        samples=design.SAMPLES,
        wavelengths_nm=sensor.wavelengths_nm,
        fwhm_nm=sensor.fwhm_nm,
        transposed=sensor.transposed,
        lit_samples=sensor.lit_samples,
        saturation=design.FULL_SCALE_DN,
        dark=sensor.offset_dn,
        dark_per_us=sensor.dark_dn_per_us,
        dark_gain_db=0.0,
        dark_temperature_c=design.REFERENCE_C,
        noise=np.full((1, 1), sensor.read_noise_dn, np.float32),
        bad_pixels=sensor.bad_pixels if sensor.bad_share else None,
        flat=1 / sensor.response if np.ptp(sensor.response) else None,
        white=white.astype(np.float32),
        smile_nm=sensor.shift_nm[None] if np.ptp(sensor.shift_nm) else None,
        mount=Mount(
            fov_deg=optics.fov_deg,
            boresight_deg=optics.boresight_deg,
            lever_arm_m=optics.lever_arm_m,
            time_offset_s=sensor.delay_s,
            boresight_sd_deg=0,
            time_offset_sd_s=0,
        ),
        rgb=_true_alignment(sensor, rgb),
        calibrations={"flat": {"unix_s": None, "passed": True, "summary": "simulated", "exposure_us": exposure_us}},
    )


def nominal_profile() -> SensorProfile:
    """All that is known before calibration: the design's figures and a rough dark level."""
    sensor = Sensor()
    return SensorProfile(
        samples=design.SAMPLES,
        wavelengths_nm=sensor.wavelengths_nm,
        transposed=sensor.transposed,
        lit_samples=sensor.lit_samples,
        saturation=design.FULL_SCALE_DN,
        dark=np.full((1, 1), design.OFFSET_DN, np.float32),
        mount=Mount(fov_deg=sensor.optics.fov_deg),
    )


def _true_alignment(sensor: Sensor, rgb: RgbView) -> RgbAlignment:
    ends = np.array([[0, -sensor.optics.half_width, 1], [0, sensor.optics.half_width, 1]])
    rgb_axes = turned(np.eye(3), np.array(rgb.optics.boresight_deg))
    ahead, aside, down = rgb_axes @ turned(ends, np.array(sensor.optics.boresight_deg)).T
    scale = 0.5 / (down * rgb.optics.half_width)
    port, starboard = zip(0.5 + aside * scale, 0.5 - ahead * scale * rgb.width / rgb.height, strict=True)
    return RgbAlignment(port=port, starboard=starboard)
