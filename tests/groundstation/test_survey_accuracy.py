"""Planted items through the simulated camera, `detect` and `export`. Run with -s to see the figures."""

import numpy as np
import pytest
import shapely

from groundstation.exports.exporter import export
from simulator.recorder import write_flight
from simulator.scenes.grounds import Ground
from simulator.scenes.items import Item
from simulator.scenes.materials import material
from simulator.scenes.navigation import RTK, VN200
from simulator.scenes.routes import lawnmower, straight
from simulator.scenes.scene import Scene
from simulator.simulation import Simulation
from wrackline.results.detect import detect

pytestmark = pytest.mark.system

GROUNDS = {"sand": Ground(material("sand")), "water": Ground(material("water"), roughness=0)}
SWATH_M = 3.6


def litter(random, north_m, east_m, lengths_m):
    polymer, length_m = material(random.choice(["PET", "PE", "PP", "PS"])), random.uniform(*lengths_m)
    shape = (length_m, length_m * random.uniform(0.4, 1), random.uniform(0, 180), random.random() < 0.6)
    return Item(polymer, north_m, east_m, *shape)


def survey_of(simulations, folder, **options):
    for number, simulation in enumerate(simulations):
        flight = write_flight(folder / f"flight-{number}", simulation, truth=False)
        detect(flight, folder / "results" / str(number), threads=1)
        (flight / "lines.bil").write_bytes(b"")  # 160 kB a line
    [survey] = export([folder / "results"], folder / "out", formats=["summary"], **options)
    return survey


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("flights", [1, 2])
def test_two_overlapping_passes_count_items_5_m_apart_within_a_tenth(tmp_path, flights, seed):
    random = np.random.default_rng(seed)
    scene = Scene(items=tuple(litter(random, 3 + 5 * row, random.uniform(0, 1.2), (0.3, 0.45)) for row in range(20)))
    route = lawnmower(passes=3 - flights, length_m=101, spacing_m=1.2, speed_m_s=2)
    survey = survey_of(
        [Simulation(scene, route, navigation=VN200, seed=2 * seed + n) for n in range(flights)], tmp_path
    )
    print(f"\n{flights} flights: {survey.total.items} of 20 items, {survey.repeat_sightings} repeats")
    assert survey.repeat_sightings >= 16
    assert survey.total.items == pytest.approx(20, rel=0.1)


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("speed_m_s", [0.5, 2.0])
def test_planted_density_is_recovered_within_15_percent(tmp_path, ground, speed_m_s):
    """Three wrack lines of items that are 30 cm apart. At 2 m/s, a quarter of them lie between the camera's lines."""
    random, length_m = np.random.default_rng(0), 20 * speed_m_s + 10
    places = [(north_m, east_m) for north_m in np.arange(0.5, length_m - 0.5, 0.3) for east_m in (-1, 0, 1)]
    items = tuple(
        litter(random, north_m, east_m + random.uniform(-0.1, 0.1), (0.05, 0.2)) for north_m, east_m in places
    )
    scene = Scene(GROUNDS[ground], items)
    lat_deg, lon_deg = scene.to_lat_lon(np.array([-50.0, 200.0]), np.array([5.0, 5.0]))
    (shoreline := tmp_path / "shore.geojson").write_text(shapely.to_geojson(shapely.linestrings(lon_deg, lat_deg)))

    simulation = Simulation(scene, straight(length_m / speed_m_s, speed_m_s), navigation=RTK)
    survey = survey_of([simulation], tmp_path, shoreline=shoreline)
    per_hectare = survey.total.per_hectare / (len(items) / (length_m * SWATH_M) * 10_000)
    per_100_m = survey.shoreline.per_100_m / (len(items) / length_m * 100)
    print(
        f"\n{ground}, {speed_m_s} m/s: found {survey.total.items} of {len(items)}; {per_hectare=:.3f} {per_100_m=:.3f}"
    )
    assert (per_hectare, per_100_m) == pytest.approx((1, 1), rel=0.15)
