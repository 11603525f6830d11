"""The RGB camera's view."""

from dataclasses import dataclass

import cv2
import numpy as np

from simulator.scenes.optics import Pinhole
from simulator.scenes.routes import Motion
from simulator.scenes.scene import Scene
from wrackline.arrays import Array

SHADE = 0.55  # the brightness of a shadow, after the camera's tone curve


@dataclass(frozen=True)
class RgbView:
    """Forward is at the top of the picture, and port on the left."""

    optics: Pinhole = Pinhole(30.0)  # noqa: RUF009 (it is frozen)
    width: int = 400
    height: int = 320

    def picture(self, scene: Scene, motion: Motion) -> Array:
        """(height, width, 3) uint8, blue first."""
        aside = (np.arange(self.width, dtype=np.float32) + 0.5) * 2 / self.width - 1
        ahead = (self.height / 2 - np.arange(self.height) - 0.5) * 2 / self.width
        view = scene.look(*self.optics.ground(scene, motion, ahead, aside))
        ground = np.array([each.colour[::-1] for each in scene.ground.materials], np.float32)
        light = SHADE + (1 - SHADE) * view.sunlit
        colours = (np.stack([amount * light for amount in view.ground], axis=-1).reshape(-1, len(ground))) @ ground
        if len(covered := np.flatnonzero(view.item_index >= 0)):
            paints = np.array([item.material.colour[::-1] for item in view.items], np.float32)
            colours[covered] = paints[view.item_index.flat[covered]] * light.flat[covered][:, None]
        return cv2.GaussianBlur(cv2.convertScaleAbs(colours.reshape(self.height, self.width, 3)), (3, 3), 0.6)
