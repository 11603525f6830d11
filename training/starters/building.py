"""The recipes of the three starter models."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from training.augmentation.materials import Materials
from training.augmentation.synthesis import Synthetic, synthesise
from training.fitting.calibration import calibrate
from training.fitting.machines import fit_joint_discriminants
from training.fitting.networks import BATCH, chances, fit_network, lifted
from training.fitting.preprocessing import condensed, feature_rows, score_rows, whitened, with_contrast
from training.fitting.reduced import fit_reduced_machines
from training.library import LIBRARY_NM
from wrackline.arrays import Array, Bools, Floats
from wrackline.classes import NO_PLASTIC, POLYMER_NAMES
from wrackline.detection.classifier import DEFAULT_SENSITIVITY
from wrackline.models import Model
from wrackline.models.features import Features
from wrackline.models.scorers import Network, Scorer
from wrackline.spectra.bands import GOOD_NM, LEVEL_BAND, resampling_matrix

SPECTRA = 6_000_000
PART_ROWS = 400_000  # are synthesised at a time
HELD_OUT_SHARE = 1 / 30  # this many more set the thresholds
MIN_HELD_OUT = 1000
# Of the augmented non-plastics, which are far harder than real ground. The simpler models must pass on more pixels
# to find as much.
FALSE_ITEM_SHARE = 0.0065
FALSE_PIXEL_SHARES = {"mlp": 0.035, "svm": 0.06, "lda": 0.04}
SCREEN_PASS_SHARE = 0.08
CODES = tuple(POLYMER_NAMES)

EXAMINER_LAYERS, PIXEL_LAYERS, SCREEN_LAYERS = (256, 128, 128, 64), (96, 64, 32), (48, 32)
EXAMINER_EPOCHS, PIXEL_EPOCHS, SCREEN_EPOCHS = 16, 10, 3
EXAMINER_RATE = 1.5e-3
PIXEL_FEATURES, MACHINE_FEATURES = 36, 24  # from each of the two maps
MACHINE_ROWS = 250_000
MACHINE_VECTORS = 1024
BOX_CONSTRAINT, GAMMA = 30.0, 0.01
MARGIN_LOG_ODDS = 3.0  # puts the machines' scores in the examiner's unit, so that sensitivity moves both alike
TYPICAL_DEPTH = 0.5


def build_starters(materials: Materials, count: int = SPECTRA, seed: int = 0) -> Iterator[Model]:
    """`mlp`, `svm` and `lda`, fitted on `count` spectra synthesised from the materials."""
    sizes = [max(int(count * HELD_OUT_SHARE), MIN_HELD_OUT), *np.diff([*range(0, count, PART_ROWS), count])]
    seeds = np.random.SeedSequence(seed).generate_state(len(sizes)).tolist()
    held_out, *parts = (synthesise(materials, size, own_seed) for size, own_seed in zip(sizes, seeds, strict=True))
    provenance = {"fitted_on": "augmented library spectra", "spectra": count, "seed": seed}

    ground = parts[0][parts[0].codes == NO_PLASTIC]
    features = whitened(ground.spectra, "level", range(len(GOOD_NM)))
    features = with_contrast(features, ground.spectra, ground.surroundings)
    steps = EXAMINER_EPOCHS * count // BATCH
    examiner = fit_network(_rows(features, *parts), _targets(*parts), EXAMINER_LAYERS, steps, seed, EXAMINER_RATE)
    item_scores = score_rows(examiner, _rows(features, held_out))
    # The smaller networks learn the examiner's odds, which tell them more than the labels do.
    taught = np.concatenate([chances(score_rows(examiner, _rows(features, part))) for part in parts])

    def pupil(own: Features, layers: tuple[int, ...], epochs: int) -> Network:
        return fit_network(_rows(own, *parts), taught, layers, epochs * count // BATCH, seed)

    def finished(own: Features, scorer: Scorer) -> Model:
        shares = FALSE_ITEM_SHARE, FALSE_PIXEL_SHARES[scorer.kind]
        decision = calibrate(score_rows(scorer, _rows(own, held_out)), item_scores, _targets(held_out), *shares)
        model = Model(scorer.kind, own, scorer, CODES, decision, examiner, _typical(materials), provenance)
        return model if own is features else replace(model, network_features=features)

    some = condensed(features, examiner, PIXEL_FEATURES)
    yield finished(some, pupil(some, PIXEL_LAYERS, PIXEL_EPOCHS))

    first, few = parts[0][:MACHINE_ROWS], condensed(features, examiner, MACHINE_FEATURES)
    few_rows = feature_rows(few, first.spectra, first.surroundings)
    machines = fit_reduced_machines(few_rows, _targets(first), BOX_CONSTRAINT, GAMMA, MACHINE_VECTORS, seed)
    coefficients, intercepts = machines.coefficients * MARGIN_LOG_ODDS, machines.intercepts * MARGIN_LOG_ODDS
    svm = finished(few, replace(machines, coefficients=coefficients, intercepts=intercepts))
    screen = pupil(features, SCREEN_LAYERS, SCREEN_EPOCHS)
    screened = score_rows(screen, _rows(features, held_out[held_out.codes == NO_PLASTIC])).max(axis=1)
    lift = svm.decision.pixel_threshold(DEFAULT_SENSITIVITY) - float(np.quantile(screened, 1 - SCREEN_PASS_SHARE))
    yield replace(svm, screen=lifted(screen, lift))

    yield finished(features, fit_joint_discriminants(_rows(features, first), _targets(first)))


def _rows(features: Features, *parts: Synthetic) -> Array:
    """In half precision, which is ample for whitened features."""
    return np.concatenate([feature_rows(features, part.spectra, part.surroundings).astype("f2") for part in parts])


def _targets(*parts: Synthetic) -> Bools:
    return np.asarray(np.concatenate([part.codes for part in parts])[:, None] == CODES)


def _typical(materials: Materials) -> dict[str, Floats]:
    """Each polymer's mean bands, at the depth of a bottle or a tub."""
    typical = {}
    for code, name in POLYMER_NAMES.items():
        reflectance = resampling_matrix(LIBRARY_NM) @ np.exp(-TYPICAL_DEPTH * materials.mean_absorbance(code))
        typical[name] = (reflectance / reflectance[LEVEL_BAND]).astype(np.float32)
    return typical
