"""Reading the text files that people type or save."""

from pathlib import Path

from bs4.dammit import UnicodeDammit

from wrackline.errors import FormatError

MAX_TEXT_BYTES = 512 * 2**20  # a day of navigation at the paper's line rate is about 100 MB


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    if path.stat().st_size > max_bytes:
        raise FormatError(f"{path} is larger than the {max_bytes // 2**20} MB allowed for such a file.")
    return decode_text(path.read_bytes())


def decode_text(content: bytes) -> str:
    content = content or b"\n"  # the library logs a warning for no bytes at all
    return UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""
