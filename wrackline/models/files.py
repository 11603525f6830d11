"""The model file, and the starter models that ship with the package."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from wrackline.arrays import Array
from wrackline.classes import POLYMER_CODES
from wrackline.errors import FormatError, UnsuitableInputError, first_problem
from wrackline.formats.archives import read_archive, write_archive
from wrackline.models.decisions import Decision
from wrackline.models.features import Features, Normalisation
from wrackline.models.model import Model
from wrackline.models.scorers import KINDS, Network
from wrackline.spectra.bands import GOOD_NM

MODEL_VERSION = 2
MODEL_SUFFIX = ".npz"
STARTER_FOLDER = Path(__file__).parent / "starters"
STARTERS = ("lda", "svm", "mlp")
DEFAULT_STARTER = "mlp"


class _Metadata(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    kind: str
    polymers: list[str] = Field(min_length=1)
    wavelengths_nm: list[float]
    normalisation: Normalisation
    logarithm: bool
    polar: bool
    decision: Decision
    provenance: dict[str, Any]
    scores: dict[str, Any]


def model_path(name_or_path: str | Path | None = None) -> Path:
    """The file of a starter (the default one for None), or the given file."""
    name = DEFAULT_STARTER if name_or_path is None else str(name_or_path)
    if name.lower() in STARTERS:
        return STARTER_FOLDER / f"{name.lower()}{MODEL_SUFFIX}"
    path = Path(name).expanduser()
    if not path.is_file():
        raise UnsuitableInputError(f"{name} is neither a model file nor a starter model ({', '.join(STARTERS)}).")
    return path


def save_model(model: Model, path: Path) -> None:
    metadata = {
        "name": model.name,
        "wavelengths_nm": GOOD_NM.tolist(),
        **model.settings(),
        "provenance": model.provenance,
        "scores": model.scores,
    }
    typical = {f"typical.{name}": spectrum for name, spectrum in model.typical_spectra.items()}
    write_archive(path, "model", MODEL_VERSION, metadata, model.arrays() | typical)


def load_model(name_or_path: str | Path | None = None) -> Model:
    path = model_path(name_or_path)
    metadata, arrays = read_archive(path, "model", MODEL_VERSION)
    try:
        model = _assemble(_Metadata.model_validate(metadata), arrays)
        _try_out(model)
    except ValidationError as error:
        raise FormatError(f"{path} is a damaged model ({first_problem(error)}).") from error
    except KeyError as error:
        raise FormatError(f"{path} is a damaged model (it lacks the array {error}).") from error
    except ValueError as error:
        raise FormatError(f"{path} is a damaged model ({error}).") from error
    return model


def _assemble(metadata: _Metadata, arrays: dict[str, Array]) -> Model:
    if metadata.kind not in KINDS:
        raise ValueError(f"its kind is {metadata.kind!r}, not one of {', '.join(KINDS)}")
    if unknown := set(metadata.polymers) - set(POLYMER_CODES):
        raise ValueError(f"{min(unknown)!r} is not a known polymer")
    if metadata.wavelengths_nm != GOOD_NM.tolist():
        raise ValueError(f"it is not on the {len(GOOD_NM)} standard bands")
    parts: dict[str, dict[str, Array]] = defaultdict(dict)
    for full_name, array in arrays.items():
        part, _, name = full_name.partition(".")
        if array.dtype.kind != "f" or not array.size:
            raise ValueError(f"{full_name} is empty, or is not of floating-point numbers")
        if not (np.abs(array) <= np.finfo(np.float32).max).all():
            raise ValueError(f"{full_name} holds a value that is not a finite number")
        parts[part][name] = array.astype(np.float32)

    def features(part: dict[str, Array]) -> Features:
        weights, offsets, contrast = part["weights"], part["offsets"], part.get("contrast")
        return Features(metadata.normalisation, metadata.logarithm, weights, offsets, metadata.polar, contrast)

    return Model(
        name=metadata.name,
        features=features(parts["features"]),
        network_features=features(parts["network_features"]) if parts["network_features"] else None,
        scorer=KINDS[metadata.kind].from_arrays(parts["scorer"]),
        codes=tuple(POLYMER_CODES[name] for name in metadata.polymers),
        decision=metadata.decision,
        screen=Network.from_arrays(parts["screen"]) if parts["screen"] else None,
        examiner=Network.from_arrays(parts["examiner"]) if parts["examiner"] else None,
        typical_spectra=parts["typical"],
        provenance=metadata.provenance,
        scores=metadata.scores,
    )


def _try_out(model: Model) -> None:
    """Parts that do not fit together must fail now, not in flight."""
    if any(spectrum.shape != GOOD_NM.shape for spectrum in model.typical_spectra.values()):
        raise ValueError(f"a typical spectrum does not have {len(GOOD_NM)} bands")
    grey = np.ones((len(GOOD_NM), 2), np.float32)
    try:
        model.predict(grey.T)
        fits = model.scorer(model.features(grey)).shape == model.item_scores(grey).shape == (len(model.codes), 2)
    except (ValueError, IndexError):
        fits = False
    if not fits:
        raise ValueError("the shapes of its arrays do not fit its features and polymers")
