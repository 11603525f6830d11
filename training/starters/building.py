"""The recipes of the three starter models."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from training.augmentation.materials import Materials
from training.augmentation.synthesis import synthesise
from training.fitting.calibration import calibrate
from training.fitting.machines import fit_joint_discriminants
from training.fitting.networks import BATCH, chances, fit_network
from training.fitting.preprocessing import condensed, feature_rows, whitened
from training.fitting.reduced import fit_reduced_machines
from training.library import LIBRARY_NM
from wrackline.arrays import Floats
from wrackline.classes import NO_PLASTIC, POLYMER_NAMES
from wrackline.detection.classifier import DEFAULT_SENSITIVITY
from wrackline.models import Model
from wrackline.models.features import Features
from wrackline.models.scorers import Network, Scorer
from wrackline.spectra.bands import GOOD_NM, LEVEL_BAND, resampling_matrix

SPECTRA = 1_200_000
HELD_OUT_SHARE = 0.05  # sets the thresholds
# Of the augmented non-plastics, which are far harder than real ground. The simpler models must pass on more pixels
# to find as much.
FALSE_ITEM_SHARE = 0.004
FALSE_PIXEL_SHARES = {"mlp": 0.012, "svm": 0.036, "lda": 0.03}
CODES = tuple(POLYMER_NAMES)

EXAMINER_LAYERS, PIXEL_LAYERS = (192, 96, 48), (128, 64)
EXAMINER_EPOCHS, PIXEL_EPOCHS = 10, 5
MACHINE_ROWS = 250_000
MACHINE_FEATURES = 24
MACHINE_VECTORS = 1024
BOX_CONSTRAINT, GAMMA = 10.0, 0.025
MARGIN_LOG_ODDS = 3.0  # puts the machines' scores in the examiner's unit, so that sensitivity moves both alike
TYPICAL_DEPTH = 0.5


def build_starters(materials: Materials, count: int = SPECTRA, seed: int = 0) -> Iterator[Model]:
    """`mlp`, `svm` and `lda`, fitted on `count` spectra synthesised from the materials."""
    spectra, codes = synthesise(materials, count, seed)
    targets = codes[:, None] == CODES
    fitted, held_out = slice(int(count * (1 - HELD_OUT_SHARE))), slice(int(count * (1 - HELD_OUT_SHARE)), None)
    provenance = {"fitted_on": "augmented library spectra", "spectra": count, "seed": seed}

    features = whitened(spectra[fitted][codes[fitted] == NO_PLASTIC], "level", range(len(GOOD_NM)))
    rows = feature_rows(features, spectra[fitted])
    examiner = fit_network(rows, targets[fitted], EXAMINER_LAYERS, EXAMINER_EPOCHS * len(rows) // BATCH, seed)
    item_scores = _scores(examiner, feature_rows(features, spectra[held_out]))

    def finished(own: Features, scorer: Scorer) -> Model:
        pixel_scores = _scores(scorer, feature_rows(own, spectra[held_out]))
        shares = FALSE_ITEM_SHARE, FALSE_PIXEL_SHARES[scorer.kind]
        decision = calibrate(pixel_scores, item_scores, targets[held_out], *shares)
        model = Model(scorer.kind, own, scorer, CODES, decision, examiner, _typical(materials), provenance)
        return model if own is features else replace(model, network_features=features)

    # The pixel network learns the examiner's odds, which tell it more than the labels do.
    taught = chances(_scores(examiner, rows))
    network = fit_network(rows, taught, PIXEL_LAYERS, PIXEL_EPOCHS * len(rows) // BATCH, seed)
    mlp = finished(features, network)
    yield mlp

    some = targets[fitted][:MACHINE_ROWS]
    few = condensed(features, network, MACHINE_FEATURES)
    few_rows = feature_rows(few, spectra[: len(some)])
    machines = fit_reduced_machines(few_rows, some, BOX_CONSTRAINT, GAMMA, MACHINE_VECTORS, seed)
    coefficients, intercepts = machines.coefficients * MARGIN_LOG_ODDS, machines.intercepts * MARGIN_LOG_ODDS
    svm = finished(few, replace(machines, coefficients=coefficients, intercepts=intercepts))
    # Alone, the machines take some cameras' long-wave edge for a polymer's, so they see only what the network passes.
    lift = svm.decision.pixel_threshold(DEFAULT_SENSITIVITY) - mlp.decision.pixel_threshold(DEFAULT_SENSITIVITY)
    yield replace(svm, screen=Network(network.weights, (*network.biases[:-1], network.biases[-1] + lift)))
    yield finished(features, fit_joint_discriminants(rows[: len(some)], some))


def _scores(scorer: Scorer, rows: Floats) -> Floats:
    return np.concatenate([scorer(part.T).T for part in np.array_split(rows, len(rows) // 1000 + 1)])


def _typical(materials: Materials) -> dict[str, Floats]:
    """Each polymer's mean bands, at the depth of a bottle or a tub."""
    typical = {}
    for code, name in POLYMER_NAMES.items():
        rows = materials.polymers == code
        absorbance = np.average(materials.absorbance[rows], axis=0, weights=materials.polymer_weights[rows])
        reflectance = resampling_matrix(LIBRARY_NM) @ np.exp(-TYPICAL_DEPTH * absorbance)
        typical[name] = (reflectance / reflectance[LEVEL_BAND]).astype(np.float32)
    return typical
