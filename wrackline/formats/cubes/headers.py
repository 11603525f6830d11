"""ENVI headers: finding, parsing and writing them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wrackline.arrays import Floats
from wrackline.errors import FormatError
from wrackline.formats.user_files.tables import parse_number
from wrackline.formats.user_files.text import read_text

MAX_HEADER_BYTES = 4 * 2**20
DATA_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
DATA_SUFFIXES = (
    "",
    ".raw",
    ".img",
    ".dat",
    ".bil",
    ".bip",
    ".bsq",
    ".bin",
    ".cube",
    ".envi",
    ".hyspex",
    ".sli",
)
_FIELD = re.compile(r"^[ \t]*([^;=\s][^=\n]{0,200})=[ \t]*(?:\s*\{([^}]*)\}?|(.*))", re.MULTILINE)


@dataclass(frozen=True)
class Header:
    path: Path
    fields: Mapping[str, str]  # keys in lower case; values without their braces

    def integer(self, key: str, default: int | None = None) -> int:
        value = self.number(key) if self.fields.get(key) else default
        if value is None or value < 0 or not float(value).is_integer():
            raise FormatError(f"{self.path}: the header needs a whole number for '{key}'.")
        return int(value)

    def number(self, key: str) -> float | None:
        text = self.fields.get(key)
        return self._parse(key, text) if text else None

    def words(self, key: str) -> list[str]:
        """A list's entries. Stray commas, as some cameras write, add none."""
        return [word for part in self.fields.get(key, "").split(",") if (word := part.strip())]

    def numbers(self, key: str, count: int) -> Floats:
        """A list that should hold `count` numbers. One that holds more may have been written with decimal commas."""
        text = self.fields.get(key, "")
        words, spaced = (re.findall(word, text) for word in (r"[^,;\s]+", r"[^,;\s]+(?:,\d+)?"))
        if len(words) != count == len(spaced):
            words = [word.replace(",", ".") for word in spaced]
        return np.array([self._parse(key, word) for word in words])

    def per_band(self, key: str, bands: int) -> Floats | None:
        values = self.numbers(key, bands)
        if len(values) not in (0, bands):
            raise FormatError(f"{self.path}: '{key}' lists {len(values)} values for {bands} bands.")
        return values if len(values) else None

    @property
    def describes_tiff(self) -> bool:
        return self.fields.get("file type", "").lower() == "tiff"

    def require_plain_image(self) -> None:
        """Any of these, read as plain values, would give noise without an error."""
        if "spectral library" in self.fields.get("file type", "").lower():
            raise FormatError(f"{self.path} is an ENVI spectral library, not an image.")
        for key in ("file compression", "major frame offsets", "minor frame offsets"):
            if self.numbers(key, 2).any():
                raise FormatError(f"{self.path} uses '{key}', which is not supported; save the cube without it.")

    @property
    def dtype(self) -> np.dtype[np.generic]:
        code = self.integer("data type")
        if code not in DATA_TYPES:
            raise FormatError(f"{self.path}: data type {code} is not a real number type of ENVI.")
        return np.dtype((">" if self.integer("byte order", 0) else "<") + DATA_TYPES[code])

    @property
    def interleave(self) -> str:
        interleave = self.fields.get("interleave", "").lower()
        if interleave not in ("bil", "bip", "bsq"):
            raise FormatError(f"{self.path}: the header's interleave must be bil, bip or bsq.")
        return interleave

    def _parse(self, key: str, text: str) -> float:
        try:
            return parse_number(text)
        except ValueError:
            raise FormatError(f"{self.path}: {text[:40]!r} in the header's '{key}' is not a number.") from None


def read_header(path: Path) -> Header:
    text = re.sub(r"\r\n?", "\n", read_text(path, MAX_HEADER_BYTES))
    if not re.search(r"^\W{0,20}ENVI\b", text[:1000], re.IGNORECASE | re.MULTILINE):
        raise FormatError(f"{path} is not an ENVI header: it does not start with the word ENVI.")
    text = re.sub(r"^[ \t]*;.*", "", text, flags=re.MULTILINE)
    fields = {
        " ".join(key.lower().replace("_", " ").split()): (braced or plain.partition(";")[0]).strip()
        for key, braced, plain in _FIELD.findall(text)
    }
    return Header(path, fields)


def header_and_data(path: Path) -> tuple[Header, Path]:
    """The pair that `path`, a header or a data file, belongs to."""
    if path.suffix.lower() == ".hdr":
        header = read_header(path)
        suffixes = [".tif", ".tiff", ""] if header.describes_tiff else ["." + header.interleave, *DATA_SUFFIXES]
        data = _sibling(path, [path.stem + suffix for suffix in suffixes])
        if data is None:
            raise FormatError(f"{path}: its data file is missing (such as {path.stem}.raw or {path.stem}.img).")
        return header, data
    header_path = header_beside(path)
    if header_path is None:
        raise FormatError(f"{path} is not a GeoTIFF, and has no ENVI header ({path.stem}.hdr) beside it.")
    return read_header(header_path), path


def header_beside(data_path: Path) -> Path | None:
    return _sibling(data_path, [data_path.name + ".hdr", data_path.stem + ".hdr"])


def bil_header(
    lines: int, shape: tuple[int, int], dtype: np.dtype[np.generic], wavelengths_nm: Floats | None = None
) -> str:
    """The header of little-endian BIL frames shaped (bands, samples)."""
    code = next(code for code, name in DATA_TYPES.items() if name == dtype.str[1:])
    text = (
        f"ENVI\nsamples = {shape[1]}\nlines = {lines}\nbands = {shape[0]}\nheader offset = 0\n"
        f"file type = ENVI Standard\ndata type = {code}\ninterleave = bil\nbyte order = 0\n"
    )
    if wavelengths_nm is not None and (known := np.isfinite(wavelengths_nm)).any():
        centres = ",\n".join(f"{centre:.3f}" for centre in np.nan_to_num(wavelengths_nm))
        text += f"wavelength units = Nanometers\nwavelength = {{\n{centres}}}\n"
        if not known.all():
            text += "bbl = {" + ", ".join(str(int(good)) for good in known) + "}\n"
    return text


def _sibling(path: Path, names: list[str]) -> Path | None:
    """The first of `names` beside `path`: as spelt, or else in any letter case."""
    found = [path.with_name(name) for name in names if path.with_name(name).is_file()]
    if not found:
        siblings = {each.name.lower(): each for each in path.parent.iterdir() if each.is_file()}
        found = [siblings[name.lower()] for name in names if name.lower() in siblings]
    return found[0] if found else None
