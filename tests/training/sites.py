"""Seven simulated sites whose objects and ground are real spectra, none of them on two sites."""

import csv

import numpy as np

from simulator.recorder import write_flight
from simulator.scenes.library import read_library
from simulator.simulation import survey

SCENES = ("beach", "grass", "beach", "grass", "water", "beach", "grass")
COMMON_NM = ((1016, 1350), (1460, 1700))  # what every source has
COMMON_BANDS = "1020-1340,1460-1680"


def site_libraries(data, folder, seed=0):
    """Deal the objects of each class out to the sites, cut to the wavelengths that every source has."""
    rows = [
        row for path in sorted((data / "spectra" / "validate").glob("*.csv")) for row in csv.DictReader(path.open())
    ]
    columns = [name for name in rows[0] if not name.isdecimal() or any(a <= int(name) <= b for a, b in COMMON_NM)]
    labels = {row["object"]: row["label"] for row in rows}
    shuffled = np.random.default_rng(seed).permutation(sorted(labels))
    site_of = {name: index % len(SCENES) for index, name in enumerate(sorted(shuffled, key=labels.get))}
    paths = [folder / f"library-{site + 1}.csv" for site in range(len(SCENES))]
    for site, path in enumerate(paths):
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, columns, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(row for row in rows if site_of[row["object"]] == site)
    return paths


def seven_sites(data, folder, seconds=40.0, seed=0):
    flights = []
    for site, (scene, library) in enumerate(zip(SCENES, site_libraries(data, folder, seed), strict=True), 1):
        simulation = survey(scene, 10 * seed + site, seconds, read_library([library]))
        flights.append(write_flight(folder / f"site-{site}", simulation))
    return flights
