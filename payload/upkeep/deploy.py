"""Installs a model or a sensor profile, keeping the one before it. Each step is one atomic rename."""

import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from payload.state import StateFolder
from payload.upkeep.checks import Finding, Level, check_profile, ready
from payload.upkeep.fitness import check_model, check_speed
from wrackline.errors import FormatError, UnsuitableInputError, WracklineError
from wrackline.formats.archives import MAX_UNPACKED_BYTES, read_archive
from wrackline.formats.outputs import sync_to_disk, write_atomically
from wrackline.models import DEFAULT_STARTER, STARTERS, Model, load_model, model_path
from wrackline.spectra.profile import SensorProfile, load_profile

Kind = Literal["model", "profile"]
NOTHING = b""  # as the previous model: the default starter flew


@dataclass(frozen=True)
class Deployment:
    kind: Kind
    changed: bool
    findings: list[Finding]


def read_source(name_or_path: str) -> bytes:
    """It is read once, so what is checked is what is installed."""
    path = model_path(name_or_path) if name_or_path.lower() in STARTERS else Path(name_or_path)
    if not path.is_file():
        raise UnsuitableInputError(f"{path} is neither a file nor a starter model ({', '.join(STARTERS)}).")
    if path.stat().st_size > MAX_UNPACKED_BYTES:
        raise FormatError(f"{path} is too large for a model or a profile.")
    return path.read_bytes()


def deploy(content: bytes, state: StateFolder, name: str) -> Deployment:
    """`name` is for messages."""
    kind, findings = _vet(content, state, name)
    current, previous = _paths(state, kind)
    installed = current.read_bytes() if current.exists() else NOTHING
    if content != installed:
        write_atomically(previous, installed)
        write_atomically(current, content)
    return Deployment(kind, content != installed, findings)


def roll_back(kind: Kind, state: StateFolder) -> str:
    """Swap the installed one and the one before it, so that doing it again undoes it. Returns what now flies."""
    current, previous = _paths(state, kind)
    content = previous.read_bytes() if previous.exists() else None
    if content is None or (content == NOTHING and kind == "profile"):
        raise UnsuitableInputError(f"{state.path} holds no earlier {kind} to go back to.")
    installed = current.read_bytes() if current.exists() else NOTHING
    if content == NOTHING:
        write_atomically(previous, installed)
        current.unlink(missing_ok=True)
        sync_to_disk(state.path)
        return f"the default starter, {DEFAULT_STARTER}"
    restored = load_model(previous) if kind == "model" else load_profile(previous)
    write_atomically(current, content)
    write_atomically(previous, installed)
    return f"the model {restored.name} ({restored.digest})" if isinstance(restored, Model) else "the earlier profile"


def _paths(state: StateFolder, kind: Kind) -> tuple[Path, Path]:
    current = state.model if kind == "model" else state.profile
    return current, current.with_suffix(".previous.npz")


def _vet(content: bytes, state: StateFolder, name: str) -> tuple[Kind, list[Finding]]:
    """Tries it with its partner on this board, and refuses what could not fly."""
    line_rate_hz = state.load_settings().camera.line_rate_hz
    with TemporaryDirectory() as folder:
        (path := Path(folder, "candidate")).write_bytes(content)
        try:
            candidate = _load(path)
        except FormatError as error:
            raise FormatError(
                str(error).replace(str(path), name).replace("a wrackline model", "a model or profile")
            ) from error
    model, profile = (candidate, None) if isinstance(candidate, Model) else (None, candidate)
    findings = check_profile(profile, time.time()) if profile else []
    _refuse_failures(findings, name)
    model, profile = model or _installed_model(state), profile or _installed_profile(state)
    findings.append(check_model(model, profile))
    _refuse_failures(findings, name)
    if profile:
        findings.append(check_speed(model, profile, line_rate_hz))
    _refuse_failures(findings, name)
    return "model" if candidate is model else "profile", findings


def _load(path: Path) -> Model | SensorProfile:
    try:
        read_archive(path, "profile", sys.maxsize)
    except FormatError:
        return load_model(path)
    return load_profile(path)


def _refuse_failures(findings: list[Finding], name: str) -> None:
    for finding in findings:
        if finding.level is Level.FAILURE:
            raise UnsuitableInputError(f"{name} is not installed. {finding.sentence}")


def _installed_model(state: StateFolder) -> Model:
    """A damaged partner must not block the repair of the other."""
    try:
        return load_model(state.model)
    except WracklineError:
        return load_model()


def _installed_profile(state: StateFolder) -> SensorProfile | None:
    try:
        profile = state.load_profile()
    except WracklineError:
        return None
    return profile if ready(check_profile(profile, None)) else None
