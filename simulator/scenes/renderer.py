"""Turns what the slit sees into the sensor's counts."""

from functools import cache, lru_cache

import cv2
import numpy as np

from simulator.scenes import sensor as design
from simulator.scenes.materials import GRID_NM, Material
from simulator.scenes.scene import Scene, View
from simulator.scenes.sensor import BANDS, SAMPLES, Sensor
from wrackline.arrays import Array, Floats

RAYS_PER_SAMPLE = 3  # so that an item's edge gives mixed pixels
SMILE_NODES = 6  # spectra are exact at this many shifts, and a polynomial between them
NOISE_POOL = 2**19  # drawing fresh noise would take longer than all the rest
FLICKER_DN = 900.0


class Renderer:
    def __init__(self, scene: Scene, sensor: Sensor) -> None:
        self._scene = scene
        self._sensor = sensor
        self._lit = slice(*sensor.lit_samples)
        shift_nm = sensor.shift_nm
        nodes = SMILE_NODES if np.ptp(shift_nm) else 1
        self._node_nm = np.linspace(shift_nm.min(), shift_nm.max(), nodes)
        shares = np.linalg.solve(np.vander(self._node_nm, nodes).T, np.vander(shift_nm, nodes).T)
        self._node_shares = shares.astype(np.float32)
        self._dead = np.flatnonzero(sensor.defects == design.DEAD)
        self._flickering = np.flatnonzero(sensor.defects == design.FLICKERING)
        self._spectra = lru_cache(maxsize=256)(self._blurred)

    def signal(self, view: View, row: int, direct_share: float) -> Floats:
        """Counts per microsecond (bands, samples) for one row of a view, which has RAYS_PER_SAMPLE rays a sample."""
        index = view.item_index[row]
        met = np.flatnonzero(np.bincount(index + 1)[1:])
        materials = [*self._scene.ground.materials, *(view.items[each].material for each in met)]
        rays = np.array([amount[row] for amount in view.ground] + [index == each for each in met], np.float32)
        if blur := self._sensor.defocus_samples * RAYS_PER_SAMPLE:
            rays = np.asarray(cv2.GaussianBlur(rays, (0, 1), blur))
        rays = np.stack([rays * (view.sunlit[row] * np.float32(direct_share)), rays], axis=1)
        amounts = np.zeros((len(materials), 2, 1, SAMPLES), np.float32)
        amounts[:, :, 0, self._lit] = sum(rays[..., ray::RAYS_PER_SAMPLE] for ray in range(RAYS_PER_SAMPLE))
        spectra = np.concatenate([self._spectra(each) for each in materials])
        signal: Floats = spectra.T @ (amounts * self._node_shares).reshape(-1, SAMPLES)
        signal *= self._sensor.response
        return signal

    def read_out(self, signal: Floats, time_s: float, exposure_us: float, gain_db: float, noise_seed: int) -> Array:
        """A uint16 frame. Consumes `signal`."""
        sensor, gain = self._sensor, 10 ** (gain_db / 20)
        warmth = 2 ** ((sensor.temperature_at(time_s) - design.REFERENCE_C) / design.DOUBLING_C)
        signal += sensor.dark_dn_per_us if warmth == 1 else sensor.dark_dn_per_us * np.float32(warmth)
        signal *= np.float32(exposure_us * gain)
        signal.flat[self._dead] = 0
        noise = signal * np.float32(gain / design.ELECTRONS_PER_DN)
        noise += np.float32(sensor.read_noise_dn**2)
        np.sqrt(np.abs(noise, out=noise), out=noise)
        start = hash((sensor.seed, noise_seed)) % (NOISE_POOL - signal.size)
        draws = _noise_pool()[start : start + signal.size]
        noise *= draws.reshape(signal.shape)
        signal += noise
        signal += sensor.offset_dn
        signal += np.float32(0.5 + sensor.drift_dn_per_s * time_s)
        signal.flat[self._flickering] += FLICKER_DN * (draws[: len(self._flickering)] > 0.5)
        return signal.clip(0, design.FULL_SCALE_DN, out=signal).astype(np.uint16)

    def _blurred(self, material: Material) -> Floats:
        """(2 lights x nodes, bands): the material through the spectrograph, per ray."""
        sensor, light = self._sensor, self._scene.light
        seen = material.reflectance * design.efficiency(GRID_NM) * (design.WHITE_DN_PER_US / RAYS_PER_SAMPLE)
        centres_nm = sensor.wavelengths_nm + self._node_nm[:, None]
        spectra = [sensor.blurred(seen * source, centres_nm) for source in (light.direct, light.diffuse)]
        # Dropping vanishing values keeps the products clear of subnormal numbers, which are very slow.
        return np.array(spectra).round(9).astype(np.float32).reshape(-1, BANDS)


@cache
def _noise_pool() -> Floats:
    return np.random.default_rng(0).standard_normal(NOISE_POOL, np.float32)
