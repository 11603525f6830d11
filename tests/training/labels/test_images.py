import numpy as np
import pytest
from PIL import Image

from tests.cubes import write_envi
from tests.training.scenes import WAVELENGTHS_NM, labelled_cube, save_labels, scene
from training.labels.codes import PALETTE, shrink
from training.labels.images import label_file, read_label_image, write_label_image
from wrackline.errors import WracklineError
from wrackline.formats.recordings import Recording

LABELS = scene()[1]


@pytest.fixture
def recording(tmp_path):
    return Recording(labelled_cube(tmp_path / "a.hdr"))


def with_palette(indices, colours):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(np.array(colours, np.uint8).tobytes())
    return image


SAVED_AS = {
    "grey": lambda: Image.fromarray(LABELS),
    "16-bit grey": lambda: Image.fromarray(LABELS.astype(np.uint16)),
    "grey with alpha": lambda: Image.fromarray(LABELS).convert("LA"),
    "grey as RGB": lambda: Image.fromarray(LABELS).convert("RGB"),
    "our colours as RGBA": lambda: Image.fromarray(PALETTE[LABELS]).convert("RGBA"),
    "someone else's palette": lambda: with_palette(LABELS, np.random.default_rng(0).integers(256, size=(10, 3))),
    "a palette of spread greys": lambda: with_palette(LABELS, [[25 * code] * 3 for code in range(10)]),
    "an all-black palette": lambda: with_palette(LABELS, np.zeros((10, 3))),
    "greys renumbered": lambda: with_palette(9 - LABELS, [[9 - index] * 3 for index in range(10)]),
    "our colours renumbered": lambda: with_palette(9 - LABELS, PALETTE[::-1]),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_gives_the_same_labels(recording, form):
    SAVED_AS[form]().save(label_file(recording))
    assert np.array_equal(read_label_image(label_file(recording), recording)[0], LABELS)


def test_what_is_written_holds_the_codes_and_the_site(recording):
    write_label_image(path := label_file(recording), LABELS, "Plage de l'Île 北")
    assert np.array_equal(np.array(Image.open(path)), LABELS)
    labels, site = read_label_image(path, recording)
    assert np.array_equal(labels, LABELS)
    assert site == "Plage de l'Île 北"


def test_labels_lie_beside_the_header_however_the_cube_is_named(tmp_path):
    header = labelled_cube(tmp_path / "a.hdr")
    assert label_file(Recording(header.with_suffix(".raw"))) == tmp_path / "a.labels.png"
    header.rename(tmp_path / "a.raw.hdr")
    assert label_file(Recording(tmp_path / "a.raw")) == tmp_path / "a.labels.png"


def test_a_cube_never_takes_the_labels_of_its_namesake(tmp_path):
    labelled_cube(tmp_path / "a.hdr")
    other = write_envi(tmp_path / "a.2.hdr", scene()[0], WAVELENGTHS_NM)
    assert label_file(Recording(other)) == tmp_path / "a.2.labels.png"


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (LABELS.T, "wrong size: it has 40 x 48 pixels"),
        (np.where(LABELS == 2, 12, LABELS).astype(np.uint8), "unknown class 12 at line 20, sample 8"),
        (np.full((*LABELS.shape, 3), (1, 2, 3), np.uint8), "#010203, an unknown class"),
    ],
)
def test_bad_labels_name_the_cube_and_the_cause(recording, labels, cause):
    save_labels(recording.path, labels)
    with pytest.raises(WracklineError, match=cause) as raised:
        read_label_image(label_file(recording), recording)
    assert "a.hdr" in str(raised.value)


@pytest.mark.parametrize("kept", [0, 20, 80])
def test_a_cut_off_image_is_refused(recording, kept):
    path = label_file(recording)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(WracklineError, match="damaged"):
        read_label_image(path, recording)


def test_shrinking_keeps_a_single_plastic_pixel():
    labels = np.full((9, 9), 9, np.uint8)
    labels[8, 3] = 4
    assert shrink(labels, (4, 5)).tolist() == [[9, 9], [9, 9], [4, 9]]
