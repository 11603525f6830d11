"""Libraries, catalogues, targets and headers as spreadsheets and people write them."""

import numpy as np
import pytest

from calibration.pointing.boresight import read_targets
from simulator.scenes.library import read_library
from tests.cubes import write_envi
from training.bands.filters import Filter, read_filters
from wrackline.classes import PE
from wrackline.errors import FormatError
from wrackline.formats.cubes import open_cube
from wrackline.formats.user_files.libraries import read_spectra

NM = np.arange(980.5, 1680, 50)


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return tmp_path / "table.csv"

    return save


def library(head="{}", cell="{}", scale=1, label="PE"):
    rows = [["label", *map(head.format, NM)], [label, *map(cell.format, NM / 2000 * scale)]]
    return "".join(";".join(row) + "\n" for row in rows)


LIBRARIES = {
    "decimal commas": library().replace(".", ","),
    "thousands commas": library("{:,}"),
    "thousands points": library("{:,}").translate(str.maketrans(",.", ".,")),
    "thousands spaces": library("{:_}").replace("_", "\u202f"),
    "full-width digits": library().replace("980.5", "\uff19\uff18\uff10\uff0e\uff15"),
    "exponents": library("{:E}"),
    "from R": library("X{}"),
    "units": library("{} [nm]"),
    "per cent": library(scale=100),
    "per cent signs": library(cell="{:.3%}"),
    "whole numbers": library(scale=10_000),
    "recycling code": library(label="PE-HD"),
    "total row": library() + "Total" + ";9" * len(NM) + "\n",
}


@pytest.mark.parametrize("text", LIBRARIES.values(), ids=LIBRARIES)
def test_a_library_keeps_every_wavelength_and_value(saved, text):
    [spectrum] = read_spectra(saved(text))
    assert spectrum.label == PE
    np.testing.assert_allclose(spectrum.wavelengths_nm, NM)
    np.testing.assert_allclose(spectrum.reflectance, NM / 2000)
    assert read_library([saved(text)])[0].reflectance.max() == pytest.approx(NM[-1] / 2000)


@pytest.mark.parametrize("mark", ["-1.23e34", "-9999", "", "#N/A"])
def test_a_marked_gap_is_no_reflectance(saved, mark):
    [spectrum] = read_spectra(saved(library().replace("0.49025", mark)))
    assert spectrum.wavelengths_nm.tolist() == NM[1:].tolist()


@pytest.mark.parametrize(
    "text",
    [
        "Name,Center Wavelength (nm),FWHM (nm)\nFB,1050,12.5\n",
        "name;Center Wavelength CWL (nm);Full Width-Half Max FWHM (nm)\nFB;1 050 nm;12,5nm\nTotal;1050;12\n",
    ],
)
def test_a_catalogue_as_a_shop_lists_it(saved, text):
    assert read_filters(saved(text)) == [Filter(centre_nm=1050, fwhm_nm=12.5, name="FB")]


@pytest.mark.parametrize(
    "place",
    [
        "40.7125;-0.51",
        "40,7125 N;0,51° W",
        "N40.7125;W0.51",
        "40°42'45\"N;0°30'36\"W",
        "40° 42\u2032 45.0\u2033 N;-0° 30\u2032 36\u2033",
        "40°42.75';\u22120°30.6'",
        "40 42 45;-0 30,6",
        "40:42:45;-0:30:36",
    ],
)
def test_a_surveyed_place_in_any_notation(saved, place):
    assert read_targets(saved(f"Latitude;Longitude\n{place}\n")).ravel() == pytest.approx([40.7125, -0.51])


@pytest.mark.parametrize(
    ("rows", "cause"), [("", "no targets"), ("40°72';8\n", "line 2 is not a number"), ("40;8 5 O\n", "not a number")]
)
def test_unclear_targets_are_refused(saved, rows, cause):
    with pytest.raises(FormatError, match=cause):
        read_targets(saved("lat;lon\n" + rows))


@pytest.mark.parametrize("listed", ["{1000,5, 1100,125, 1200}", "{1000,5;1100,125;1200}", "{1000.5,1100.125,1200}"])
def test_a_header_written_with_decimal_commas(tmp_path, listed):
    header = write_envi(tmp_path / "a.hdr", np.ones((1, 3, 2), "<u2"), wavelength=listed)
    assert open_cube(header).wavelengths_nm.tolist() == [1000.5, 1100.125, 1200]
