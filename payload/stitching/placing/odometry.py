"""From the homographies between consecutive pictures of level ground to the camera's path.

Chaining the homographies themselves compounds their errors, and chaining only their shifts and turns bends the path
whenever the camera tilts. So the tilts are found first: they are those that, taken out, leave each homography a
plain shift, turn and scaling. Lengths are in flying heights, and points on the ground are complex numbers.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.spatial.transform import Rotation

from wrackline.arrays import Array, Floats

LEVEL_WEIGHT = 2e-3  # a ray's error over the usual tilt, both in radians; it holds the tilts that nothing else does
MAX_STEP_RAD = 0.2
MAX_TILT_RAD = 0.9
ITERATIONS = 12
_NUDGE_RAD = 1e-6
_LATTICE = 0.6 * np.mgrid[-1:2, -1:2].reshape(2, -1)  # in half swaths, around the middle of what two pictures share


def camera_path(motions: Floats, half_swath: float) -> Floats:
    """Each picture's x, y, turn and two tilts, from the homographies (n - 1, 3, 3) of its (u, v) to those before.

    `half_swath` is the tangent of half the field of view. The height is taken to stay the same.
    """
    later = np.ones((len(motions), 3, _LATTICE.shape[1]))
    later[:, :2] = _LATTICE - motions[:, :2, 2:] / motions[:, 2:, 2:] / 2
    pairs = motions @ later, later

    def fit(before: Floats, after: Floats) -> tuple[Array, Array, Floats]:
        """Each pair's turn and scaling, its shift, and what they leave unexplained."""
        rays = _levelling(before, half_swath) @ pairs[0], _levelling(after, half_swath) @ pairs[1]
        old, new = ((ray[:, 0] + 1j * ray[:, 1]) / ray[:, 2] for ray in rays)
        old_arms, new_arms = (points - points.mean(axis=1, keepdims=True) for points in (old, new))
        factors = (old_arms * new_arms.conj()).sum(axis=1) / np.square(np.abs(new_arms)).sum(axis=1)
        misfits = (old_arms - factors[:, None] * new_arms) / np.abs(old_arms).mean(axis=1, keepdims=True) * half_swath
        return factors, old.mean(axis=1) - factors * new.mean(axis=1), np.hstack([misfits.real, misfits.imag])

    tilts = np.zeros((len(motions) + 1, 2))
    for _ in range(ITERATIONS):  # Gauss-Newton; each pair depends on two pictures, so the system is banded
        misfits = fit(tilts[:-1], tilts[1:])[2]
        nudged = [fit(tilts[:-1] + nudge[:2], tilts[1:] + nudge[2:])[2] for nudge in _NUDGE_RAD * np.eye(4)]
        slopes = (np.stack(nudged, axis=2) - misfits[:, :, None]) / _NUDGE_RAD
        pair, point, angle = np.indices(slopes.shape).reshape(3, -1)
        jacobian = sparse.csc_array((slopes.ravel(), (pair * slopes.shape[1] + point, 2 * pair + angle)))
        normal = jacobian.T @ jacobian + LEVEL_WEIGHT**2 * sparse.eye_array(tilts.size)
        step = spsolve(normal.tocsc(), jacobian.T @ misfits.ravel() + LEVEL_WEIGHT**2 * tilts.ravel())
        tilts = (tilts - step.reshape(-1, 2).clip(-MAX_STEP_RAD, MAX_STEP_RAD)).clip(-MAX_TILT_RAD, MAX_TILT_RAD)

    factors, shifts, _ = fit(tilts[:-1], tilts[1:])
    turns = np.append(0, np.angle(factors).cumsum())
    places = np.append(0, (shifts * np.exp(1j * turns[:-1])).cumsum())
    return np.column_stack([places.real, places.imag, turns, tilts])


def path_views(path: Floats, half_swath: float, height_m: float) -> Floats:
    """The views of `Swaths`, from rows of `camera_path`."""
    placing = Rotation.from_rotvec(path[:, 2:3] * [0, 0, 1]).as_matrix()
    placing[:, :2, 2] = path[:, :2]
    views = np.diag([height_m, height_m, 1]) @ placing @ _levelling(path[:, 3:], half_swath)
    return np.asarray(views / views[:, 2:, 2:])


def _levelling(tilts: Floats, half_swath: float) -> Floats:
    """From (u, v, 1) to a ray in a level frame."""
    return np.asarray(Rotation.from_rotvec(np.pad(tilts, ((0, 0), (0, 1)))).as_matrix() * [half_swath, half_swath, 1])
