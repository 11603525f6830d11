"""The shipped starters hold the model card's figures, and the rebuild command repeats itself."""

import numpy as np
import pytest
from click.testing import CliRunner

from simulator.simulation import survey
from tests.training.starter_flights import (
    DETECTABLE_DEPTH,
    WithoutSurroundings,
    clean_survey,
    tally_all,
    validation_materials,
)
from training.augmentation.materials import Materials, shows_bands
from training.augmentation.synthesis import synthesise
from training.library import LIBRARY_NM
from training.starters.__main__ import main
from training.starters.memory import starter_memory
from training.starters.sources import training_library
from training.starters.validation import PATCH_PIXELS, search_patches, summarise, sunlit, validation_library
from wrackline.classes import BACKGROUND, NO_PLASTIC, OTHER_PLASTIC, PVC
from wrackline.models import DEFAULT_STARTER, STARTERS, load_model

SCENES = ("beach", "grass", "water")


@pytest.fixture(scope="module")
def library(shared_data):
    return validation_library(shared_data)


@pytest.fixture(scope="module")
def outcomes(library):
    counts = sunlit(library)
    return {name: search_patches(load_model(name), counts) for name in STARTERS}


def test_the_default_validates_best_and_the_svm_is_close(library, outcomes):
    kappas = {name: summarise(library.labels, outcome)["kappa"] for name, outcome in outcomes.items()}
    assert max(kappas, key=kappas.get) == DEFAULT_STARTER
    assert kappas["svm"] >= kappas[DEFAULT_STARTER] - 0.05
    assert kappas == pytest.approx({name: load_model(name).scores["kappa"] for name in STARTERS}, abs=0.01)


def test_the_default_finds_and_names_plastics_from_other_instruments(library, outcomes):
    scores = summarise(library.labels, outcomes[DEFAULT_STARTER])
    assert scores["plastics"]["found"] >= 0.92
    assert scores["plastics"]["named"] >= 0.96  # the goal is 0.97; the model card lists the errors
    assert scores["PVC"]["found"] >= 0.55  # the goal is 0.75; the next test shows what stands in its way
    assert scores["non_plastics_flagged"] <= 1
    with_bands = shows_bands(library.reflectance, DETECTABLE_DEPTH) & (library.labels <= OTHER_PLASTIC)
    assert (outcomes[DEFAULT_STARTER].classes[with_bands] != NO_PLASTIC).mean() >= 0.95


def test_over_a_quarter_of_the_pvc_has_a_fainter_band_than_most_dry_plants(library):
    near_1200 = np.abs(LIBRARY_NM - 1196) <= 8
    logarithm = np.log(library.reflectance)
    beside = (logarithm[:, np.roll(near_1200, -15)] + logarithm[:, np.roll(near_1200, 15)]) / 2
    depths = (beside - logarithm[:, near_1200]).mean(axis=1)
    assert (depths[library.labels == PVC] < np.median(depths[library.labels == BACKGROUND])).mean() > 0.25


def test_without_surroundings_most_is_still_found(library):
    scores = summarise(library.labels, search_patches(WithoutSurroundings(load_model()), sunlit(library)))
    assert scores["plastics"]["found"] >= 0.87 and scores["non_plastics_flagged"] <= 1


def test_all_starters_have_one_examiner():
    assert len({load_model(name).examiner.weights[0].tobytes() for name in STARTERS}) == 1


def test_confidence_is_the_share_of_alerts_that_are_right(library, outcomes):
    _, alerted, confidence = outcomes[DEFAULT_STARTER]
    for alerts in (confidence < 0.9, confidence >= 0.9):
        assert (alerted == library.labels)[alerts].mean() == pytest.approx(confidence[alerts].mean(), abs=0.15)


@pytest.mark.parametrize("name", STARTERS)
def test_every_starter_can_say_other_plastic(library, outcomes, name):
    assert (outcomes[name].classes[np.isin(library.materials, ("PMMA", "PLA"))] == OTHER_PLASTIC).mean() > 0.3


def test_black_plastics_and_oil_are_not_taught(shared_data):
    library = training_library(shared_data)
    black = library[np.char.endswith(library.names, "_Black") & (library.labels <= OTHER_PLASTIC)]
    assert len(black) >= 3 and not len(Materials.of(black).absorbance) and "oil" not in library.materials


def test_the_memory_alone_gives_spectra_that_the_starter_recognises():
    made = synthesise(starter_memory(), 3000, seed=1)
    np.testing.assert_array_equal(synthesise(starter_memory(), 3000, seed=1).spectra, made.spectra)
    model = load_model()
    sure = model.predict(made.spectra, sensitivity=0.25)  # at the default, pixels leave the rejecting to their item
    assert (sure == made.codes)[sure != NO_PLASTIC].mean() > 0.85
    marked = made[model.predict(made.spectra) != NO_PLASTIC]
    said = np.array([model.judge(spectrum, PATCH_PIXELS**2).code for spectrum in marked.spectra])
    assert set(made.codes) == set(said) == set(range(7)) and (said == marked.codes)[said != NO_PLASTIC].mean() > 0.85


@pytest.mark.system
def test_the_rebuild_repeats_with_its_seed_and_overwrites_nothing(shared_data, tmp_path):
    def rebuild(*options):
        result = CliRunner().invoke(main, [str(shared_data), "--out", str(tmp_path), "--spectra", "3000", *options])
        return result, {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    _, first = rebuild()
    assert set(first) == {"lda.npz", "svm.npz", "mlp.npz", "memory.npz"}
    assert "--overwrite" in rebuild("--seed", "1")[0].output
    result, second = rebuild("--overwrite")
    assert result.exit_code == 0 and second == first


@pytest.mark.system
def test_simulated_flights_find_the_validation_spectra(shared_data):
    materials, detectable = validation_materials(shared_data)
    flights = (survey(scene, seed, 60, materials) for scene in SCENES for seed in (20, 21))
    total = tally_all(flights, load_model(), detectable)
    assert total["found"] > 100 and total["found"] >= 0.95 * (total["found"] + total["missed"])


@pytest.mark.system
def test_ten_million_clean_pixels_raise_at_most_one_alert():
    total = tally_all((clean_survey(scene, seed, 560) for scene in SCENES for seed in (20, 21)), load_model())
    assert total["pixels"] >= 10**7
    assert total["false_alerts"] <= 1 and total["plastic_pixels"] <= total["pixels"] / 10_000
