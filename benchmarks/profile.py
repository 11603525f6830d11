"""What applying a whole sensor profile costs over resampling alone, and how fast the simulator draws."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.harness import Figure, race
from simulator.scenes.sensor import Sensor
from simulator.simulation import survey
from wrackline.spectra.bands import STANDARD_NM, resampling_matrix
from wrackline.spectra.corrector import Corrector
from wrackline.spectra.profile import SensorProfile

LINES = 256


def figures() -> Iterator[Figure]:
    simulation = replace(survey(), sensor=Sensor.faulty())
    lines, whole = range(LINES), simulation.profile
    frames, stamps = simulation.frames(lines), simulation.stamps(lines)
    bare = Corrector(SensorProfile(samples=whole.samples, wavelengths_nm=whole.wavelengths_nm), STANDARD_NM)
    full = Corrector(whole, STANDARD_NM)
    matrix = resampling_matrix(whole.wavelengths_nm, STANDARD_NM).astype("f4")

    for size in (1, 32):
        blocks = [(frames[start : start + size], stamps[start : start + size]) for start in range(0, LINES, size)]
        seconds = race(
            {
                "product": lambda blocks=blocks: [(matrix @ block.astype("f4")).shape for block, _ in blocks],
                "bare": lambda blocks=blocks: [bare(*block).shape for block in blocks],
                "full": lambda blocks=blocks: [full(*block).shape for block in blocks],
            },
            rounds=15,
        )
        name = f"whole profile, {size} line{'s' * (size > 1)} at a time"
        yield Figure(name, seconds["full"] / LINES * 1000, "ms/line")
        yield Figure(f"{name}, over one plain resampling product", seconds["full"] / seconds["product"], "x", at_most=2)
        yield Figure(f"{name}, over our own resampling alone", seconds["full"] / seconds["bare"], "x", at_most=2)
    drawing_s = race({"draw": lambda: simulation.frames(lines)})["draw"]
    yield Figure("simulator, drawing a faulty sensor's line", drawing_s / LINES * 1000, "ms/line", at_most=1)
