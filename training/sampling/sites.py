"""Which cubes show one site, and so must be held out together."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from training.sampling.cubes import LabelledCube
from wrackline.arrays import Floats
from wrackline.formats.cubes.headers import read_header
from wrackline.formats.cubes.profiles import probe_lines
from wrackline.formats.recordings import Recording

SAME_SITE_M = 200.0  # flights this close share their ground, and perhaps their objects


def name_sites(cubes: Sequence[LabelledCube]) -> None:
    """A site that the labels or the header state stands. A cube without one joins those that it lies near."""
    stated = [cube.site or _header_site(cube.recording) for cube in cubes]
    keys = [" ".join(site.casefold().split()) for site in stated]
    places = [_places(cube.recording) for cube in cubes]

    def together(one: int, other: int) -> bool:
        if keys[one] and keys[other]:
            return keys[one] == keys[other]
        return bool((cdist(places[one], places[other]) <= SAME_SITE_M).any())

    numbers = range(len(cubes))
    links = np.array([[together(one, other) for one in numbers] for other in numbers], bool)
    _, sites = connected_components(links.reshape(len(cubes), len(cubes)), directed=False)
    for cube, site in zip(cubes, sites, strict=True):
        members = np.flatnonzero(sites == site)
        cube.site = next((stated[each] for each in members if stated[each]), cubes[members[0]].name)


def _header_site(recording: Recording) -> str:
    path = recording.cube.path
    return read_header(path).fields.get("site", "") if path.suffix.lower() == ".hdr" else ""


def _places(recording: Recording) -> Floats:
    """ECEF points along the recording; NaN where it has no position. A simulated one is nowhere."""
    if recording.flight and recording.flight.manifest.simulated:
        return np.full((1, 3), np.nan)
    return np.vstack([recording.footprints(range(line, line + 1))["centre"] for line in probe_lines(recording.cube)])
