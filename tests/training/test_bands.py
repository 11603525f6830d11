import json
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from training.bands.conditions import quiet_and_distinct, signal_to_noise
from training.bands.filters import Filter, read_filters
from training.bands.search import fast_binary_search, spectral_angles
from training.bands.selection import Request, select
from training.bands.trials import Trials
from training.sampling.inputs import read_inputs

WAVELENGTHS_NM = np.arange(960, 1701, 10)
DIPS_NM = {
    ("PE", "HDPE"): (1210, 0.4),
    ("PE", "LDPE"): (1210, 0.2),
    ("PP", "PP"): (1170, 0.3),
    ("background", "sand"): (1, 0),
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """Materials that differ near 1200 nm and nowhere else."""
    rng = np.random.default_rng(0)
    rows = ["label,material,object," + ",".join(map(str, WAVELENGTHS_NM))]
    for (label, material), (centre_nm, depth) in DIPS_NM.items():
        for index in range(24):
            clean = 1 - depth * np.exp(-0.5 * ((WAVELENGTHS_NM - centre_nm) / 15) ** 2)
            spectrum = rng.uniform(0.2, 1) * (clean + rng.normal(0, 0.004, len(clean)))
            rows.append(f"{label},{material},{material}{index // 2}," + ",".join(map(str, spectrum)))
    (path := tmp_path_factory.mktemp("bands") / "library.csv").write_text("\n".join(rows))
    return path


@given(st.integers(0, 9999), st.integers(2, 11), st.integers(2, 6))
def test_fbs_equals_brute_force(seed, filters, count):
    count = min(count, filters)
    angles = spectral_angles(np.random.default_rng(seed).integers(1, 5, (4, filters)).astype(float))

    def smallest(chosen):
        return min(angles[pair] for pair in combinations(chosen, 2))

    chosen = fast_binary_search(angles, count)
    assert len(set(chosen)) == count
    assert smallest(chosen) == max(map(smallest, combinations(range(filters), count)))


def test_noisy_filters_are_dropped_and_the_quietest_twin_is_kept():
    rng = np.random.default_rng(0)
    objects = np.arange(300) // 3
    truth = rng.uniform(1, 2, (100, 3))[objects][:, [0, 0, 1, 2]]
    values = truth + rng.normal(size=truth.shape) * [0.004, 0.001, 0.3, 0.002]
    assert quiet_and_distinct(values, signal_to_noise(values, objects), 30) == [1, 3]


def test_fusion_keeps_a_material_within_its_class():
    """At one response, class 0 is the likelier, though its votes are split between two materials."""
    fine = np.tile(np.repeat([0, 1, 2], [6, 5, 8]), 20)
    unseen = np.arange(len(fine)) < 19
    trials = Trials(fine, fine // 2, fine, unseen, np.zeros(len(fine)), 0)
    same = np.ones((len(fine), 2))
    assert trials.on_unseen(same).accuracy == pytest.approx(8 / 19)
    assert trials.on_unseen(same, fused=True).accuracy == pytest.approx(6 / 19)


def test_the_best_interval_and_the_first_band_hold_the_difference(library, wrackline, tmp_path):
    assert 1130 <= json.loads(wrackline("bands", library, "--json"))["centres_nm"][0] <= 1250  # within the two dips
    option = wrackline("bands", library, "--method", "intervals").split("with: ")[1].split()[:2]
    wrackline("train", library, "--out", tmp_path / "m.npz", "--kind", "lda", "--plain", *option)
    bands_nm = json.loads(wrackline("info", tmp_path / "m.npz", "--json"))["bands_nm"]
    assert min(bands_nm) <= 1210 and 1170 <= max(bands_nm) <= 1340


@pytest.mark.parametrize("method", ["uniform", "fbs", "cfbs", "hfbs"])
def test_filters_from_a_catalogue(library, wrackline, tmp_path, method):
    catalogue = tmp_path / "filters.csv"
    catalogue.write_text("Name;CWL (nm);FWHM\na;1050;25\nb;1170;25\nc;1210,5;25\nair;1400;25\nd;1550;25\n")
    assert read_filters(catalogue)[2] == Filter(centre_nm=1210.5, fwhm_nm=25, name="c")
    found = json.loads(wrackline("bands", library, "--method", method, "--filters", catalogue, "--count", 3, "--json"))
    assert len(found["centres_nm"]) == 3 and set(found["centres_nm"]) < {1050, 1170, 1210.5, 1550}
    assert (found["wrong_objects"], found["unseen_objects"]) == (0, 12)


def test_the_fewest_filters_for_a_score_with_a_plot(library, wrackline, tmp_path):
    arguments = ["--method", "fbs", "--score", 0.9, "--virtual-filters", 5, "--out", tmp_path]
    assert "filters to buy" in wrackline("bands", library, *arguments)
    result = json.loads((tmp_path / "bands.json").read_text())
    assert result["centres_nm"] == next(one["centres_nm"] for one in result["tried"] if one["score"] >= 0.9)
    assert len(result["tried"]) == len(result["mrmr"]) == 4 and (tmp_path / "bands.png").stat().st_size > 10_000
    assert "--overwrite" in wrackline("bands", library, *arguments, fails=True)


def test_the_selection_never_sees_the_spectra_that_score_it(library):
    samples, request = read_inputs([library]).samples(), Request(method="cfbs", count=3)
    honest = select(samples, request)
    unseen = Trials.of(samples, True, request.seed).unseen
    samples.spectra[unseen] = np.random.default_rng(0).uniform(0.1, 1, samples.spectra[unseen].shape)
    spoilt = select(samples, request)
    assert (spoilt.filters, spoilt.score) == (honest.filters, honest.score)
    assert spoilt.unseen_score < 0.6 < honest.unseen_score


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--filters", "filters.csv"], "give --method"),
        (["--method", "intervals", "--count", 3], "no --count"),
        (["--method", "fbs", "--fwhm-nm", "nan"], "not a number"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(library, wrackline, options, cause):
    assert cause in wrackline("bands", library, *options, fails=True)


def test_a_folder_of_libraries_stands_for_them(library):
    assert read_inputs([library.parent, library]).samples().digest() == read_inputs([library]).samples().digest()
