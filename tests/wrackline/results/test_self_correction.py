"""A sunlit cube of measured spectra, with a wrong header and no dark level."""

import numpy as np
import pytest
from PIL import Image

from simulator.recorder import write_cube
from simulator.scenes.library import read_library
from simulator.simulation import survey
from tests.cubes import read_classes
from wrackline.classes import is_plastic
from wrackline.formats.recordings import ReadOptions
from wrackline.results.detect import detect

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


@pytest.fixture(scope="module")
def named(shared_data, tmp_path_factory):
    """Gives the share of the plastic pixels found and named rightly, and the summary."""
    materials = read_library([shared_data / "spectra" / "validate" / "plastic-scanner.csv"])
    simulation = survey("beach", 4, 20, materials)

    def run(error_nm, dark=None):
        folder = tmp_path_factory.mktemp("cube")
        cube = write_cube(folder / "a.hdr", simulation, wavelengths_nm=simulation.sensor.wavelengths_nm + error_nm)
        summary = detect(cube, folder / "out", options=ReadOptions(dark=dark))
        labels = np.array(Image.open(folder / "a.labels.png"))
        return (read_classes(folder / "out") == labels)[is_plastic(labels)].mean(), summary

    run.with_all_right = run(0, dark=11_500)[0]
    return run


@pytest.mark.parametrize("error_nm", [-15, 0, 15])
def test_polymers_are_named_within_two_points_of_a_right_header(named, error_nm):
    share, summary = named(error_nm)
    assert share >= named.with_all_right - 0.02 > 0.6
    assert summary.wavelength_shift_nm == pytest.approx(-error_nm, abs=1)
