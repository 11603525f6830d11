"""Reading the text files that people type or save."""

from pathlib import Path

import charset_normalizer

from wrackline.errors import FormatError

MAX_TEXT_BYTES = 512 * 2**20  # a day of navigation at the paper's line rate is about 100 MB


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    if path.stat().st_size > max_bytes:
        raise FormatError(f"{path} is larger than the {max_bytes // 2**20} MB allowed for such a file.")
    return str(charset_normalizer.from_path(path).best() or "")
