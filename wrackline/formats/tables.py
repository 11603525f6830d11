"""CSV tables as spreadsheets and people write them: any separator, decimal mark, case or title rows."""

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import dateutil.parser

from wrackline.errors import FormatError
from wrackline.formats.text import read_text

MAX_TITLE_ROWS = 100
SEPARATORS = ",;\t| "
MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}
_NUMBER_CLUTTER = str.maketrans("\u2212", "-", " \u00a0\u202f'\u2019°")
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([.,]\d*)?") for mark in ".,"}


@dataclass(frozen=True)
class Table:
    path: Path
    columns: tuple[str, ...]  # lower case, without a bracketed unit
    units: tuple[str, ...]  # what stood in brackets after each name
    decimal_mark: str
    _text: str
    _separator: str
    _header_line: int

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's line number and cells, one cell per column. Empty rows and repeated headers are left out."""
        width = len(self.columns)
        header: list[str] = []
        try:
            for line, cells in _split(self._text, self._separator):
                if line == self._header_line:
                    header = cells
                elif line == self._header_line + 1 and not re.search(r"\d|nan", "".join(cells), re.IGNORECASE):
                    continue  # a row of units
                elif line > self._header_line and cells != header and not cells[0].startswith("# "):
                    if any(cells[width:]):
                        raise FormatError(f"{self.path}: line {line} has more cells than the header.")
                    yield line, cells[:width] + [""] * (width - len(cells))
        except csv.Error as error:
            raise FormatError(f"{self.path} is not a readable table ({error}).") from error

    def number(self, cell: str, line: int) -> float:
        """The cell's value, or NaN where it is empty."""
        if cell.lower() in MISSING:
            return math.nan
        try:
            return parse_number(cell, self.decimal_mark)
        except ValueError:
            raise FormatError(f"{self.path}: {cell!r} on line {line} is not a number.") from None

    def unix_time(self, cell: str, line: int) -> float:
        """Unix seconds, from those or from a date and time. A time without a zone is UTC."""
        try:
            return self.number(cell, line)
        except FormatError:
            moment = self._moment(cell, line)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()

    def _moment(self, cell: str, line: int) -> datetime:
        try:
            return datetime.fromisoformat(cell)
        except ValueError:
            year_first = re.match(r"\d{4}", cell) is not None
        try:
            # Differing defaults expose a missing date, and differing orders an ambiguous one.
            one = dateutil.parser.parse(cell, default=datetime(2000, 1, 1))
            other = dateutil.parser.parse(cell, default=datetime(2004, 3, 3), dayfirst=not year_first)
        except (ValueError, OverflowError):
            raise FormatError(f"{self.path}: {cell!r} on line {line} is not a time.") from None
        if one != other:
            raise FormatError(
                f"{self.path}: the date of {cell!r} on line {line} is ambiguous; write it as year-month-day."
            )
        return one


def parse_number(text: str, decimal_mark: str = ".") -> float:
    group_mark = "," if decimal_mark == "." else "."
    if not text.isascii() or " " in text or "'" in text:
        text = text.translate(_NUMBER_CLUTTER)
    if group_mark in text and _GROUPED[group_mark].fullmatch(text):
        text = text.replace(group_mark, "")
    return float(text.replace(",", "."))


def read_table(path: Path, required: Sequence[str], aliases: Mapping[str, str] | None = None) -> Table:
    """Open the table whose header row holds every `required` column. `aliases` maps other spellings to those."""
    text = read_text(path)
    closest: list[str] = []
    for separator in SEPARATORS:
        try:
            head = list(islice(_split(text, separator), MAX_TITLE_ROWS))
        except csv.Error:
            continue
        for index, (line, cells) in enumerate(head):
            names, units = zip(*(_name_and_unit(cell) for cell in cells), strict=True)
            columns = tuple((aliases or {}).get(name, name) for name in names)
            found = [name for name in required if name in columns]
            if len(found) == len(required):
                if twice := [name for name in required if columns.count(name) > 1]:
                    raise FormatError(f"{path} has more than one {twice[0]} column.")
                return Table(path, columns, units, _decimal_mark(head[index + 1 :]), text, separator, line)
            closest = max(closest, found, key=len)
    missing = ", ".join(name for name in required if name not in closest)
    raise FormatError(f"{path} has no header row with the columns {', '.join(required)} (missing: {missing}).")


def _split(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cells):
            yield reader.line_num, cells


def _name_and_unit(cell: str) -> tuple[str, str]:
    name, _, unit = cell.lower().replace("[", "(").partition("(")
    return re.sub(r"[\s_-]+", "_", name.strip("# \ufeff")), unit.strip(")] ")


def _decimal_mark(rows: list[tuple[int, list[str]]]) -> str:
    """The mark that more cells use in a way that cannot be a thousands separator."""
    votes = {".": 0, ",": 0}
    for _, cells in rows:
        for cell in cells:
            match = re.fullmatch(r"[+-]?[\d.,]*([.,])(\d+)([eE][+-]?\d+)?", cell)
            if match and not _GROUPED[match[1]].fullmatch(cell):
                votes[match[1]] += 1
    return "," if votes[","] > votes["."] else "."
