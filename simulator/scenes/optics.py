"""The simulator's own forward geometry: from a pinhole camera on the aircraft to places on the ground."""

import math
from dataclasses import dataclass

import numpy as np

from simulator.scenes.routes import Motion
from simulator.scenes.scene import Scene
from wrackline.arrays import Floats

MIN_DESCENT = 0.1  # of a ray, per unit along the camera's axis; flatter ones are bent down to meet the ground


@dataclass(frozen=True)
class Pinhole:
    fov_deg: float  # from side to side
    boresight_deg: tuple[float, float, float] = (0.0, 0.0, 0.0)  # roll, pitch, yaw on the aircraft
    lever_arm_m: tuple[float, float, float] = (0.0, 0.0, 0.0)  # forward, starboard, down from the INS

    @property
    def half_width(self) -> float:
        return math.tan(math.radians(self.fov_deg) / 2)

    def ground(self, scene: Scene, motion: Motion, ahead: Floats, aside: Floats) -> tuple[Floats, Floats]:
        """North and east (rows, columns) of rays `ahead` (rows,) and `aside` (columns,), both in half widths.

        `motion` has one moment, or one for each row. The result has the precision of `aside`.
        """
        forward, starboard, down = (
            turned(turned(axis, np.array(self.boresight_deg)), motion.attitude_deg) for axis in np.eye(3)
        )
        camera: Floats = motion.position_m + turned(np.array(self.lever_arm_m, float), motion.attitude_deg)
        drop_m: Floats = -scene.surface_m(camera[:, 0], camera[:, 1]) - camera[:, 2]
        middle, edge, camera, drop_m = (
            values.T[..., None].astype(aside.dtype)
            for values in (down + forward * (ahead * self.half_width)[:, None], starboard, camera, drop_m)
        )
        rays = middle + edge * (aside * self.half_width)
        reach = drop_m / np.maximum(rays[2], MIN_DESCENT)
        return camera[0] + rays[0] * reach, camera[1] + rays[1] * reach


def turned(vectors: Floats, angles_deg: Floats) -> Floats:
    """Vectors (..., 3) rolled about x, then pitched about y, then yawed about z."""
    parts = [vectors[..., axis] for axis in range(3)]
    for axis in range(3):
        angle = np.radians(angles_deg[..., axis])
        one, other = (axis + 1) % 3, (axis + 2) % 3
        cos, sin = np.cos(angle), np.sin(angle)
        parts[one], parts[other] = cos * parts[one] - sin * parts[other], sin * parts[one] + cos * parts[other]
    return np.stack(parts, axis=-1)
