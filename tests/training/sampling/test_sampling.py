import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.cubes import write_envi, write_geotiff
from tests.training.scenes import (
    PATCHES,
    WAVELENGTHS_NM,
    labelled_cube,
    labelled_cubes,
    reflectance,
    save_labels,
    scene,
)
from training.labels.images import write_label_image
from training.sampling.folds import deal
from training.sampling.inputs import read_inputs
from wrackline.spectra.bands import GOOD_NM, resampling_matrix


def numbered_cube(header, labels):
    """Each pixel's level is its number, from 1."""
    numbers = np.arange(1, labels.size + 1, dtype="<f4").reshape(labels.shape)
    write_envi(header, (numbers[:, None] * WAVELENGTHS_NM[:, None] / 1030).astype("<f4"), WAVELENGTHS_NM)
    save_labels(header, labels)
    return header


def pixel_numbers(samples, code):
    return samples.spectra[samples.labels == code, 5].round().astype(int) - 1


def test_the_papers_sampling_is_even_and_its_test_set_lies_halfway_between(tmp_path):
    labels = np.repeat(np.array([1] * 20 + [8] * 60 + [9] * 120, np.uint8), 40).reshape(200, 40)
    training, test = read_inputs([numbered_cube(tmp_path / "a.hdr", labels)]).cubes[0].samples()
    for code, count, step in ((1, 100, 8), (8, 300, 8), (9, 300, 16)):
        numbers = pixel_numbers(training, code)
        assert len(numbers) == count
        assert (np.diff(numbers) == step).all()
        assert (labels.ravel()[numbers] == code).all()
        assert (pixel_numbers(test, code) == numbers + step // 2).all()


def test_a_scarce_class_is_shared_between_the_sets(tmp_path):
    labels = np.array([[1, 0, 2, 2, 2, 9, 9, 9, 9]], np.uint8)
    training, test = read_inputs([numbered_cube(tmp_path / "a.hdr", labels)]).cubes[0].samples()
    assert (training.labels.tolist(), test.labels.tolist()) == ([1, 2, 2, 9, 9], [2, 9, 9])


def test_dark_and_blank_pixels_are_dropped(tmp_path):
    values, labels = scene()
    lines, samples = PATCHES[1]
    values[lines, :, samples] = np.random.default_rng(0).normal(0.001, 0.001, values[lines, :, samples].shape)
    values[20:28, :, 8:20] = 0
    save_labels(write_envi(tmp_path / "a.hdr", values, WAVELENGTHS_NM), labels)
    assert set(read_inputs([tmp_path / "a.hdr"]).samples().labels) == {7, 8, 9}


def test_white_normalisation_divides_by_the_pixels_labelled_white(tmp_path):
    samples = read_inputs([labelled_cube(tmp_path / "a.hdr", seed=3)]).samples(white=True)
    expected = resampling_matrix(WAVELENGTHS_NM) @ reflectance(2) / 0.9
    found = samples.spectra[samples.labels == 2].mean(axis=0)
    assert np.allclose(found / found[0], expected / expected[0], rtol=0.01)
    assert found[0] == pytest.approx(expected[0], rel=0.15)


def test_a_folder_a_glob_and_a_list_give_the_same_cubes(tmp_path):
    headers = labelled_cubes(tmp_path)
    write_envi(tmp_path / "dark.hdr", scene()[0])
    for paths in (headers, [tmp_path], sorted(tmp_path.glob("cube*"))):
        assert [cube.name for cube in read_inputs(paths).cubes] == ["cube0", "cube1", "cube2"]


def test_namesakes_are_told_apart_by_their_folders(tmp_path):
    headers = [labelled_cubes(tmp_path / day, 1)[0] for day in ("monday", "friday")]
    assert [cube.name for cube in read_inputs(headers).cubes] == ["monday/cube0", "friday/cube0"]


def test_sites_come_from_labels_headers_and_positions(tmp_path):
    labels = scene()[1]
    paths = [labelled_cube(tmp_path / "a.hdr", 1, site="North Beach"), labelled_cube(tmp_path / "b.hdr", 2)]
    write_label_image(tmp_path / "b.labels.png", labels, "north  beach")
    paths.append(labelled_cube(tmp_path / "c.hdr", 3))
    for seed, (name, east_m) in enumerate((("d", 0), ("e", 150), ("f", 900)), 4):
        corner = (450_000 + east_m, 4_500_000)
        paths.append(write_geotiff(tmp_path / f"{name}.tif", scene(seed)[0], WAVELENGTHS_NM, corner=corner))
        save_labels(paths[-1], labels)
    assert [cube.site for cube in read_inputs(paths).cubes] == ["North Beach", "North Beach", "c", "d", "d", "f"]


def test_library_objects_with_an_identical_spectrum_are_one_group(tmp_path):
    rows = [("a", 1), ("b", 1), ("b", 2), ("c", 8)]
    lines = [",".join(["object,label", *map(str, WAVELENGTHS_NM)])]
    lines += [",".join([name, "PET", *map(str, reflectance(code))]) for name, code in rows]
    (tmp_path / "library.csv").write_text("\n".join(lines))
    groups = read_inputs([tmp_path / "library.csv"]).samples().groups
    assert groups[0] == groups[1] == groups[2] != groups[3]


def test_real_libraries_share_only_the_bands_that_all_measure(shared_data, tmp_path):
    for name in ("plastic-scanner.csv", "slum.csv"):
        with (shared_data / "spectra" / "validate" / name).open() as source:
            (tmp_path / name).write_text("".join(next(source) for _ in range(20)))
    shared = read_inputs(sorted(tmp_path.iterdir())).samples().measured.all(axis=0)
    assert GOOD_NM[~shared].tolist() == [980, 990, 1000]


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(1, 9)), min_size=1), st.integers(2, 5))
def test_dealing_keeps_groups_whole_and_fills_the_folds(rows, count):
    groups, labels = np.array(rows).T
    folds = deal(groups, labels, count)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert len(set(folds)) == min(count, len(set(groups)))
