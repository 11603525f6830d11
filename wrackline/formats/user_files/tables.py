"""CSV tables as spreadsheets and people write them: any separator, decimal mark, case or title rows."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from itertools import islice
from pathlib import Path

import dateutil.parser

from wrackline.errors import FormatError
from wrackline.formats.user_files.text import read_text

MAX_TITLE_ROWS = 100
MAX_HEAD_CHARACTERS = 2**21  # in which the header row is looked for
MAX_COLUMNS = 16_384  # as in a spreadsheet
SEPARATORS = ",;\t| "
MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}
_NOT_DATA = re.compile(r"# |```|(grand )?total:?$", re.IGNORECASE)  # how such a row's first cell begins
_GROUP_GAP = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_SEXAGESIMAL = re.compile(r"(\d{1,3})[°ºd: ] ?([0-5]?\d(?:[.,]\d+)?)(?:['\u2019\u2032m: ] ?([0-5]?\d(?:[.,]\d+)?))?")
_MARKS = "°º'\u2019\u2032\"\u201d\u2033 \u00a0"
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
        """Each row's line number and cells, one per column. Empty rows, totals and repeated headers are left out."""
        width = len(self.columns)
        header: list[str] = []
        try:
            for line, cells in _split(self._text, self._separator):
                if line == self._header_line:
                    header = cells
                elif line == self._header_line + 1 and not re.search(r"\d|nan", "".join(cells), re.IGNORECASE):
                    continue  # a row of units
                elif line > self._header_line and cells != header and not _NOT_DATA.match(cells[0]):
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

    def degrees(self, cell: str, line: int) -> float:
        """A latitude or longitude, also as 8.5 W or 8°30'00"W."""
        with suppress(ValueError):
            return float(cell)
        bare = cell.strip(_MARKS + "NSEWnsew").replace("\u2212", "-")
        sign = -1 if {cell[:1].upper(), cell[-1:].upper(), bare[:1]} & {"S", "W", "-"} else 1
        if parts := _SEXAGESIMAL.fullmatch(bare.lstrip("+-")):
            return sign * sum(parse_number(part) / 60.0**power for power, part in enumerate(parts.groups("0")))
        return sign * abs(self.number(bare if re.search(r"\d", bare) else cell, line))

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
        text = re.sub(r"(UTC|GMT) ?(?=[+-]\d)", "", cell)  # dateutil would take UTC+1 for an hour behind
        try:
            # Differing defaults expose a missing date, and differing orders an ambiguous one.
            one = dateutil.parser.parse(text, default=datetime(2000, 1, 1), tzinfos=_zone)
            other = dateutil.parser.parse(text, default=datetime(2004, 3, 3), dayfirst=not year_first, tzinfos=_zone)
        except (ValueError, ArithmeticError):
            raise FormatError(
                f"{self.path}: {cell!r} on line {line} is not a time in UTC, or with an offset such as +02:00."
            ) from None
        if one != other:
            raise FormatError(
                f"{self.path}: the date of {cell!r} on line {line} is ambiguous; write it as year-month-day."
            )
        return one


def _zone(name: str | None, offset_s: int | None) -> timezone:
    if name and offset_s is None:
        raise ValueError("a zone's name, such as BST, can mean several")
    return timezone(timedelta(seconds=offset_s or 0))


def parse_number(text: str, decimal_mark: str = ".") -> float:
    group_mark = "," if decimal_mark == "." else "."
    if not text.isascii() or " " in text or "'" in text:
        text = _GROUP_GAP.sub("", unicodedata.normalize("NFKC", text.replace("\u2212", "-").rstrip("°º")))
    if group_mark in text and _GROUPED[group_mark].fullmatch(text):
        text = text.replace(group_mark, "")
    return float(text.replace(",", "."))


def read_table(path: Path, required: Sequence[str], aliases: Mapping[str, str] | None = None) -> Table:
    """Open the table whose header row holds every `required` column. `aliases` maps other spellings to those."""
    text = read_text(path)
    closest: list[str] = []
    for separator in SEPARATORS:
        try:
            head = list(islice(_split(text[:MAX_HEAD_CHARACTERS], separator), MAX_TITLE_ROWS))
        except csv.Error:
            continue
        for index, (line, cells) in enumerate(head):
            if len(cells) > MAX_COLUMNS:
                raise FormatError(f"{path}: line {line} has more than the {MAX_COLUMNS} columns allowed.")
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
    name, _, unit = unicodedata.normalize("NFKC", cell).lower().replace("[", "(").partition("(")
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
