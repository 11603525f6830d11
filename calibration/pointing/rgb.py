"""Finds the slit in the RGB pictures, by matching the edges that both cameras see."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import minimize

from calibration.pointing.sightings import Sightings
from wrackline.arrays import Array, Floats
from wrackline.formats.recordings import Recording
from wrackline.geometry.footprints import footprints_from_poses, ground_points, swath_position
from wrackline.geometry.mount import Mount
from wrackline.geometry.poses import interpolate
from wrackline.geometry.rgb_alignment import RgbAlignment
from wrackline.spectra.bands import LEVEL_NM
from wrackline.spectra.corrector import Corrector

MAX_PICTURES = 10
MIN_PICTURES = 3
MAX_PICTURE_DELAY_S = 0.4  # from a target's passing
PATCH_WIDTH, PATCH_HEIGHT = 64, 32  # the lines around a picture's moment, as the line camera would see them at once
PICTURE_WIDTH = 320
SWATH_SHARES = np.geomspace(0.15, 1.6, 36)  # of the picture's width
MIN_CORRELATION = 0.35


@dataclass(frozen=True)
class RgbMatch:
    alignment: RgbAlignment
    correlation: float
    picture: Array  # one of those used, red first


def align_rgb(recording: Recording, sightings: Sightings, mount: Mount) -> RgbMatch | None:
    """From the pictures taken as targets passed at low speed. None if there are none, or they do not match."""
    assert recording.flight
    pictures = recording.flight.pictures
    if not len(pictures):
        return None
    slowest_first = sightings.poses["time_s"][np.argsort(np.hypot(*sightings.velocities_m_s.T).round(1), stable=True)]
    delays_s = np.abs(pictures.index["time_s"] - slowest_first[:, None])
    numbers = list(dict.fromkeys(delays_s.argmin(axis=1)[delays_s.min(axis=1) <= MAX_PICTURE_DELAY_S].tolist()))
    if len(numbers := numbers[:MAX_PICTURES]) < MIN_PICTURES:
        return None
    times_s = recording.stamps(range(recording.lines))["time_s"]
    level = Corrector(recording.profile, np.array([LEVEL_NM]))
    moments_s = pictures.index["time_s"][numbers]
    patches = [_edges(_patch(recording, level, times_s, sightings, mount, moment_s)) for moment_s in moments_s]
    images = [_shrunk(pictures.image(number), PICTURE_WIDTH) for number in numbers]
    greys = [image.max(axis=2).astype(np.float32) + image.min(axis=2) for image in images]

    ends = _coarse_ends(patches, greys)
    simplex = ends + np.vstack([np.zeros(4), 3 * np.eye(4)])
    options = {"initial_simplex": simplex, "xatol": 0.1, "fatol": 1e-4}
    best = minimize(lambda ends: -_correlation(patches, greys, ends), ends, method="Nelder-Mead", options=options)
    if not -best.fun >= MIN_CORRELATION:
        return None
    port, starboard = (best.x.reshape(2, 2) / greys[0].shape[::-1]).round(4).tolist()
    return RgbMatch(RgbAlignment(port=port, starboard=starboard), float(-best.fun), images[0][..., ::-1])


def _patch(
    recording: Recording, level: Corrector, times_s: Floats, sightings: Sightings, mount: Mount, moment_s: float
) -> Floats:
    """The slit runs along its middle row, port on the left and forward at the top."""
    middle = int(np.nanargmin(np.abs(times_s - moment_s)))
    reach = min(round(2 / sightings.line_period_s), 100)
    lines, slit = range(max(middle - reach, 0), min(middle + reach, recording.lines)), recording.profile.slit
    values = level(recording.frames(lines), recording.stamps(lines))[:, 0, slice(*slit)]
    poses = interpolate(sightings.track, np.r_[moment_s, times_s[lines]] + mount.time_offset_s)
    footprints = footprints_from_poses(poses, mount)
    points = sightings.level(ground_points(footprints, swath_position(np.arange(*slit) + 0.5, slit)))
    places = points[..., 1] - 1j * points[..., 0]  # as on a map: east to the right, north up
    port, starboard = places[0, 0], places[0, -1]
    in_patch = ((places[1:] - port) / (starboard - port) * PATCH_WIDTH + 1j * PATCH_HEIGHT / 2).ravel()
    known = np.isfinite(in_patch) & np.isfinite(values.ravel())
    bins = (np.arange(PATCH_HEIGHT + 1), np.arange(PATCH_WIDTH + 1))
    sums, counts = (
        np.histogram2d(in_patch.imag[known], in_patch.real[known], bins, weights=weights)[0]
        for weights in (values.ravel()[known], None)
    )
    filled = [cv2.GaussianBlur(each, (0, 0), 0.6) + 1e-3 * cv2.GaussianBlur(each, (0, 0), 4) for each in (sums, counts)]
    return np.asarray(filled[0] / (filled[1] + 1e-12), np.float32)


def _edges(image: Array) -> Floats:
    """What is bright to one camera may be dark to the other, but its outline is the same."""
    return np.asarray(cv2.magnitude(*np.gradient(cv2.GaussianBlur(image, (0, 0), 0.8))))


def _shrunk(image: Array, width: float) -> Array:
    size = round(width), round(width * image.shape[0] / image.shape[1])
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA))


def _coarse_ends(patches: list[Floats], greys: list[Floats]) -> Floats:
    """x and y of the port end, then of the starboard end. The picture may be turned by any quarter."""
    best_score, best = -np.inf, np.zeros(4)
    for share in SWATH_SHARES:
        border = PATCH_WIDTH // 2
        edges = [np.pad(_edges(_shrunk(grey, PATCH_WIDTH / share)), border, "mean") for grey in greys]
        for turns in range(4):
            templates = [np.ascontiguousarray(np.rot90(patch, turns)) for patch in patches]
            pairs = zip(edges, templates, strict=True)
            scores = np.sum(
                [cv2.matchTemplate(*pair, cv2.TM_CCOEFF) / (pair[1].std() + 1e-9) for pair in pairs], axis=0
            )
            if (
                score := scores.max() / np.mean([each[border:-border, border:-border].std() for each in edges])
            ) > best_score:
                row, column = (
                    np.unravel_index(scores.argmax(), scores.shape) + np.divide(templates[0].shape, 2) - border
                )
                ends = (column + 1j * row + np.array([-0.5, 0.5]) * PATCH_WIDTH * (-1j) ** turns) * share / PATCH_WIDTH
                best_score, best = score, (ends * PICTURE_WIDTH).view(float)
    return best


def _correlation(patches: list[Floats], greys: list[Floats], ends: Floats) -> float:
    port, starboard = ends.view(complex)
    step = (starboard - port) / PATCH_WIDTH
    corner = port + step * (0.5 + 1j * (0.5 - PATCH_HEIGHT / 2)) - (0.5 + 0.5j)
    to_picture = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
    total = 0.0
    for patch, grey in zip(patches, greys, strict=True):
        smooth = cv2.GaussianBlur(grey, (0, 0), max(abs(step) / 2.5, 0.3))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        seen = cv2.warpAffine(smooth, to_picture, patch.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
        total += cv2.matchTemplate(_edges(seen), patch, cv2.TM_CCOEFF_NORMED).item()
    return total / len(patches)
