"""`info`: the facts of a cube, a flight, results, a model, a profile or a VectorNav capture."""

import zipfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError
from pyproj import CRS

from wrackline.arrays import Floats
from wrackline.detection.alerts import current_alerts, iso_time
from wrackline.errors import FormatError, first_problem
from wrackline.formats.archives import ZIP_DAMAGE
from wrackline.formats.cubes import Cube, is_cube, open_cube
from wrackline.formats.flights import Flight
from wrackline.formats.flights.layout import MANIFEST
from wrackline.formats.vectornav import describe_capture
from wrackline.models import load_model
from wrackline.spectra.bands import covered_bands
from wrackline.spectra.profile import PIXEL_MAPS, SensorProfile, load_profile

RESULT_KINDS = {"summary.json": "results of detect", "stitch.json": "results of stitch"}


def describe(subject: str | Path) -> dict[str, Any]:
    """`subject` is a path, or the name of a starter model. The result is ready for JSON."""
    path = Path(subject)
    if path.is_dir():
        return _folder(path)
    if not path.exists() and not path.suffix and len(path.parts) == 1:
        return {"kind": "model"} | load_model(subject).describe()
    if is_cube(path):
        return {"kind": "cube"} | _cube(open_cube(path))
    if path.suffix.lower() == ".npz" or zipfile.is_zipfile(path):
        if _is_profile(path):
            return {"kind": "profile"} | _profile(load_profile(path))
        return {"kind": "model"} | load_model(path).describe()
    capture = describe_capture(path)
    if not capture["packets"] and not capture.get("sentences"):
        raise FormatError(f"{path} is not a cube (it has no ENVI header), a model, a profile or a VectorNav capture.")
    return {"kind": "VectorNav capture"} | capture


def _folder(path: Path) -> dict[str, Any]:
    if not (path / MANIFEST).exists():
        for name, kind in RESULT_KINDS.items():
            if (path / name).is_file():
                try:
                    return {"kind": kind} | TypeAdapter(dict[str, Any]).validate_json((path / name).read_bytes())
                except ValidationError as error:
                    raise FormatError(f"{path / name} is damaged ({first_problem(error)}).") from error
    return {"kind": "flight"} | _flight(Flight(path))


def _is_profile(path: Path) -> bool:
    with suppress(*ZIP_DAMAGE), zipfile.ZipFile(path) as archive:
        return "wavelengths_nm.npy" in archive.namelist()
    return False


def _bands(wavelengths_nm: Floats | None, good: Floats | None = None) -> dict[str, Any]:
    if wavelengths_nm is None:
        return {"wavelengths_nm": None}
    known = np.isfinite(wavelengths_nm)
    return {
        "wavelengths_nm": np.where(known, wavelengths_nm.round(4), None).tolist(),  # type: ignore[call-overload]
        "good_bands_covered": int(covered_bands(wavelengths_nm[known if good is None else known & good]).sum()),
    }


def _cube(cube: Cube) -> dict[str, Any]:
    facts: dict[str, Any] = {"lines": cube.lines, "samples": cube.samples, "bands": cube.bands}
    if cube.lines < cube.stated_lines:
        facts["cut_off_from_lines"] = cube.stated_lines
    facts |= {"data_type": cube.dtype.name, "crs": CRS(cube.grid.crs_wkt).name if cube.grid else None}
    return facts | _bands(cube.wavelengths_nm, cube.good_bands)


def _flight(flight: Flight) -> dict[str, Any]:
    manifest, cube = flight.manifest, flight.cube
    facts = manifest.model_dump(exclude={"started_unix_s"}) | {"started": iso_time(manifest.started_unix_s)}
    facts |= {"lines": cube.lines, "samples": cube.samples, "bands": cube.bands, "poses": len(flight.poses)}
    if cube.lines:
        first, last = (flight.stamps(range(line, line + 1))[0] for line in (0, cube.lines - 1))
        seconds = float(last["time_s"] - first["time_s"])
        facts["seconds"] = round(seconds, 1) if np.isfinite(seconds) else None
    facts["alerts"] = dict(Counter(alert.polymer for alert in current_alerts(flight.alerts())))
    return facts | _bands(flight.profile.wavelengths_nm)


def _profile(profile: SensorProfile) -> dict[str, Any]:
    facts = profile.model_dump(
        mode="json", exclude={"wavelengths_nm", "possible_saturations", *PIXEL_MAPS}, exclude_none=True
    )
    measured = [name for name in PIXEL_MAPS if getattr(profile, name) is not None]
    return {"bands": profile.shape[0], **facts, "measured": measured} | _bands(profile.wavelengths_nm)
