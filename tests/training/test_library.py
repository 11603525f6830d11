import numpy as np
import pytest

from training.library import read_library
from wrackline.classes import BACKGROUND, OTHER_PLASTIC, PE
from wrackline.errors import FormatError
from wrackline.spectra.bands import GOOD_NM

NM = np.arange(900, 1741, 10)


def table(header=NM, labels=("PE", "other-plastic", "background"), separator=","):
    rows = [["name", "label", *header], *([f"s{label}", label, *(NM / 2000)] for label in labels)]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "library.csv").write_bytes(text.encode(encoding))
    return read_library(tmp_path / "library.csv")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (table(), "utf-8"),
        (table(separator=";").replace(".", ",").replace("\n", "\r\n"), "utf-8-sig"),
        (table(separator="\t"), "utf-16"),
        (table(header=NM / 1000), "utf-8"),
        (table(header=[f"{nm} nm" for nm in NM], labels=("hdpe", "Other Plastic", " BACKGROUND")), "utf-8"),
    ],
    ids=["plain", "european", "excel-text", "micrometres", "typed"],
)
def test_a_library_reads_alike_however_it_was_saved(tmp_path, text, encoding):
    library = read(tmp_path, text, encoding)
    assert library.labels.tolist() == [PE, OTHER_PLASTIC, BACKGROUND]
    np.testing.assert_allclose(library.on_bands(), np.tile(GOOD_NM / 2000, (3, 1)), rtol=1e-4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table(labels=("PE", "rubber")), "'rubber' on line 3 is not one of PET"),
        (table(labels=()), "holds no spectra"),
        (table() + "empty,PE\n", "line 5 has fewer than 10 values"),
        (table(header=NM / 2), "no wavelength within 980-1680 nm"),
        ("name,label,colour\na,PE,red\n", "not a spectral library"),
    ],
    ids=["label", "no-rows", "no-values", "visible", "no-wavelengths"],
)
def test_what_is_not_a_library_is_refused(tmp_path, text, cause):
    with pytest.raises(FormatError, match=cause):
        read(tmp_path, text)


def test_real_gaps_are_bridged_but_not_called_measured(shared_data):
    plants = read_library(shared_data / "spectra" / "validate" / "dry-plants.csv")
    assert len(plants) == 94 and len(set(plants.objects)) == 92 and np.isfinite(plants.reflectance).all()
    scanner = read_library(shared_data / "spectra" / "validate" / "plastic-scanner.csv")
    assert GOOD_NM[~scanner.measured.all(axis=0)].tolist() == [980, 990, 1000]
