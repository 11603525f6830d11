import re
import shutil

import numpy as np
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st

from tests.cubes import ENVI_TYPES, write_envi, write_geotiff
from wrackline.errors import FormatError
from wrackline.formats.cubes import open_cube
from wrackline.formats.cubes.headers import read_header

VALUES = np.arange(7 * 3 * 5).reshape(7, 3, 5)
CENTRES = [1000, 1100, 1200]
layouts = st.sampled_from(["bil", "bip", "bsq"])


@given(layouts, st.sampled_from(sorted(ENVI_TYPES)), st.sampled_from("<>"), st.integers(0, 9), st.integers(0, 6))
def test_every_layout_reads_the_same(tmp_path_factory, interleave, kind, order, offset, start):
    header = tmp_path_factory.mktemp("cube") / "cube.hdr"
    write_envi(header, VALUES.astype(order + kind), CENTRES, interleave, header_offset=offset)
    for path in (header, header.with_suffix(".raw")):
        np.testing.assert_array_equal(open_cube(path).read(start, 7), VALUES[start:])


@given(layouts, st.integers(0, VALUES.size * 2))
def test_a_cut_file_gives_its_whole_lines(tmp_path_factory, interleave, size):
    header = write_envi(tmp_path_factory.mktemp("cube") / "cube.hdr", VALUES.astype("<u2"), CENTRES, interleave)
    data = header.with_suffix(".raw")
    data.write_bytes(data.read_bytes()[:size])
    present = np.isin(VALUES, np.frombuffer(data.read_bytes()[: size // 2 * 2], "<u2")).all(axis=(1, 2))
    cube = open_cube(header)
    assert (cube.lines, cube.stated_lines) == (present.sum(), 7)
    np.testing.assert_array_equal(cube.read(0, 7), VALUES[present])


def test_a_cut_geotiff_gives_its_whole_lines(tmp_path):
    values = np.random.default_rng(0).integers(0, 999, (200, 3, 50), np.uint16)
    path = write_geotiff(tmp_path / "cube.tif", values, CENTRES, blockysize=10)
    path.write_bytes(path.read_bytes()[:32_000])
    cube = open_cube(path)
    assert cube.lines == 100
    np.testing.assert_array_equal(cube.read(0, 200), values[:100])
    assert cube.wavelengths_nm.tolist() == CENTRES


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_real_headers_agree_with_gdal(shared_data, tmp_path):
    headers = [
        path for path in (shared_data / "envi-headers").glob("*.hdr") if not re.match("not_|envi_lib", path.name)
    ]
    assert len(headers) == 19
    for source in headers:
        header = read_header(source)
        size = np.prod([header.integer(key) for key in ("lines", "samples", "bands")]) * header.dtype.itemsize
        with (data := tmp_path / source.stem).open("wb") as file:
            file.truncate(size + header.integer("header offset", 0))
        shutil.copyfile(source, tmp_path / source.name)
        cube = open_cube(data)
        with rasterio.open(data) as peer:
            assert (cube.lines, cube.samples, cube.bands) == (peer.height, peer.width, peer.count), source.name
            assert cube.dtype.name == peer.dtypes[0]
        if re.match("emit_raw|dem|gdal_big", source.name):
            assert cube.wavelengths_nm is None
        else:
            assert cube.wavelengths_nm.min() > 300 and cube.wavelengths_nm.max() < 20_000, source.name
        data.unlink()


def test_an_esri_header_is_refused(shared_data):
    with pytest.raises(FormatError, match="not an ENVI header"):
        open_cube(shared_data / "envi-headers" / "not_envi_esri_bil.hdr")


@pytest.mark.parametrize(
    "fields",
    [
        {"wavelength": "{1.0, 1.1,\n1.2}"},
        {"wavelength": "{\n,1000\n; a comment\n,1100\n,1200\n}", "wavelength_units": "Micrometers"},
        {"wavelength": "{10000, 9090.909, 8333.333}", "wavelength_units": "Wavenumber"},
        {"wavelength": "{1e-4, 1.1e-4, 1.2e-4}", "wavelength_units": "Centimeters"},
        {"wavelength": "{299792.458, 272538.598, 249827.048}", "wavelength_units": "GHz"},
        {"band_names": "{Band 1 (1000.0 Nanometers), Band 2 (1100.0 Nanometers), Band 3 (1200.0 Nanometers)}"},
    ],
)
def test_wavelengths_come_out_in_nanometres(tmp_path, fields):
    header = write_envi(tmp_path / "cube.hdr", VALUES.astype("u1"), **fields)
    np.testing.assert_allclose(open_cube(header).wavelengths_nm, CENTRES, atol=0.001)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_header_saved_on_windows(tmp_path, encoding):
    header = write_envi(tmp_path / "cube.hdr", VALUES.astype("u1"), CENTRES, description="{plage d'été, 20 °C}")
    header.with_suffix(".HDR").write_bytes(header.read_text().upper().replace("\n", "\r\n").encode(encoding))
    header.unlink()
    assert open_cube(header.with_suffix(".raw")).wavelengths_nm.tolist() == CENTRES


def test_a_header_that_claims_a_terabyte(tmp_path):
    header = write_envi(tmp_path / "cube.hdr", VALUES.astype("u1"), CENTRES, lines=10**11)
    assert open_cube(header).lines == 7
    write_envi(header, VALUES.astype("u1"), CENTRES, samples=10**11)
    with pytest.raises(FormatError, match="at most 256 MB"):
        open_cube(header)


@pytest.mark.parametrize(
    ("key", "unused", "used"),
    [("file_compression", 0, 1), ("major_frame_offsets", "{0, 0}", "{0, 8}"), ("minor_frame_offsets", "{0}", "{4, 0}")],
)
def test_packed_or_padded_data_is_never_read_as_plain(tmp_path, key, unused, used):
    assert open_cube(write_envi(tmp_path / "cube.hdr", VALUES.astype("u1"), CENTRES, **{key: unused})).lines == 7
    with pytest.raises(FormatError, match=key.replace("_", " ")):
        open_cube(write_envi(tmp_path / "cube.hdr", VALUES.astype("u1"), CENTRES, **{key: used}))


def test_a_tiff_saved_by_envi_has_its_wavelengths_in_a_header(tmp_path):
    header = write_envi(tmp_path / "cube.hdr", np.zeros_like(VALUES, "u1"), CENTRES, file_type="TIFF", bbl="{1, 0, 1}")
    for path in (header, write_geotiff(tmp_path / "cube.tif", VALUES.astype("u1"), [])):
        cube = open_cube(path)
        assert (cube.wavelengths_nm.tolist(), cube.good_bands.tolist()) == (CENTRES, [True, False, True])
        np.testing.assert_array_equal(cube.read(0, 7), VALUES)


@pytest.mark.parametrize("also_by_envi_name", [CENTRES, []])
def test_gdal_states_centres_and_widths_in_micrometres(tmp_path, also_by_envi_name):
    with rasterio.open(write_geotiff(tmp_path / "cube.tif", VALUES.astype("u1"), also_by_envi_name), "r+") as file:
        for band, centre_nm in enumerate(CENTRES, 1):
            file.update_tags(band, "IMAGERY", CENTRAL_WAVELENGTH_UM=centre_nm / 1000, FWHM_UM=0.008)
    cube = open_cube(tmp_path / "cube.tif")
    np.testing.assert_allclose([cube.wavelengths_nm, cube.fwhm_nm], [CENTRES, [8] * 3])
