"""The validation spectra in flights and harder settings. Run as a module, it prints the model card's figures."""

import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from simulator.recorder import write_flight
from simulator.scenes.library import read_library
from simulator.simulation import survey
from simulator.truth import compare, read_truth
from tests.conftest import SHARED_DATA
from training.augmentation.materials import shows_bands
from training.augmentation.water import WATER_PER_MM
from training.starters.sources import training_library
from training.starters.validation import search_patches, summarise, sunlit, validation_library
from wrackline.classes import POLYMER_NAMES
from wrackline.formats.recordings import Recording
from wrackline.models import load_model
from wrackline.results.search import Search

MIN_ITEM_M = 0.05
DETECTABLE_DEPTH = 0.05  # of the deepest band; the scanner's own noise reaches 0.04 on black plastics


class WithoutSurroundings:
    """A model in a scene where it never sees bare ground."""

    def __init__(self, model):
        self._model = model

    def __getattr__(self, name):
        return getattr(self._model, name)

    def bare(self, spectra, usable, surroundings):
        return np.zeros_like(usable)


def harder_settings(data):
    """The validation spectra as they are, wet, and mostly hidden by sand."""
    library, known = validation_library(data), training_library(data)
    shapes = library.reflectance / library.reflectance.mean(axis=1, keepdims=True)
    sand = known.reflectance[known.materials == "sand"][0]
    wet, sandy = shapes * np.exp(-0.5 * WATER_PER_MM) + 0.03, 0.4 * shapes + 0.6 * sand / sand.mean()
    return {"dry": library, "wet": replace(library, reflectance=wet), "sandy": replace(library, reflectance=sandy)}


def validation_materials(data):
    """The spectra as the simulator's materials, and the names of those that show absorption bands."""
    materials = read_library(sorted((data / "spectra" / "validate").glob("*.csv")))
    materials = [replace(material, name=f"{material.name} {row}") for row, material in enumerate(materials)]
    visible = shows_bands(validation_library(data).reflectance, DETECTABLE_DEPTH)
    return materials, {material.name for material, shown in zip(materials, visible, strict=True) if shown}


def clean_survey(scene, seed, seconds):
    """A site with all its plastic taken away."""
    simulation = survey(scene, seed, seconds)
    scatter = simulation.scene.scatter
    others = tuple(material for material in scatter.materials if not material.is_plastic)
    return replace(simulation, scene=replace(simulation.scene, scatter=replace(scatter, materials=others)))


def tally(flight, model, detectable=()):
    blocks = [found for _, found in Search(Recording(flight), model, threads=1)]
    result = compare(read_truth(flight), [alert for found in blocks for alert in found.alerts])
    classes = np.concatenate([found.classes for found in blocks])[:, slice(*Recording(flight).profile.slit)]

    def counts(item):
        return item.material in detectable and item.length_m >= MIN_ITEM_M

    found = [(item, alert) for item, alert in result.found if counts(item)]
    return Counter(
        found=len(found),
        named=sum(item.polymer == alert.polymer for item, alert in found),
        missed=sum(map(counts, result.missed)),
        false_alerts=len(result.false_alerts),
        pixels=classes.size,
        plastic_pixels=int(np.isin(classes, list(POLYMER_NAMES)).sum()),
    )


def tally_all(simulations, model, detectable=()):
    total = Counter()
    for simulation in simulations:
        with tempfile.TemporaryDirectory() as folder:
            total += tally(write_flight(Path(folder) / "flight", simulation), model, detectable)
    return total


if __name__ == "__main__":
    for setting, library in harder_settings(SHARED_DATA).items():
        for seen, model in {"with": load_model(), "without": WithoutSurroundings(load_model())}.items():
            scores = summarise(library.labels, search_patches(model, sunlit(library)))
            print(setting, seen, "surroundings", scores["plastics"], scores["non_plastics_flagged"])
    materials, detectable = validation_materials(SHARED_DATA)
    sites = [(scene, seed) for scene in ("beach", "grass", "water") for seed in (20, 21)]
    print("littered", tally_all((survey(*site, 60, materials) for site in sites), load_model(), detectable))
    clean = (clean_survey(*site, 560) for site in sites)
    print("clean", tally_all(clean, load_model()))
