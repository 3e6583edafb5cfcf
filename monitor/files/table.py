"""Reads CSV-like tables and Excel workbooks as people really save them.

It accepts any usual separator, any letter case in the header, title lines and empty rows.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice, product
from pathlib import Path
from typing import NamedTuple

from monitor.files.columns import Columns, column_name, renamed
from monitor.files.decoding import open_text
from monitor.files.workbook import is_workbook, open_sheets
from monitor.plugin_api.errors import InputError
from monitor.text import MAX_TEXT_CHARS

__all__ = ["MissingHeaderError", "Record", "column_name", "is_missing", "read_table", "renamed"]

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 30
_CLOCK = re.compile(r"\d{1,2}:\d\d[\d:. ]*(?:[ap]m)?", re.IGNORECASE)
# What pandas, R, databases and spreadsheets write for no value, or for a formula that failed.
_MISSING = re.compile(
    r"|nan|-?inf|nat|na|<na>|n/a|null|\\n|#{3,}|#n/[adv]|#[¡¿]?[^\W\d][\w/]{1,12}[!?]|err:\d{3}",
    re.IGNORECASE,
)
_NO_TEXT = ("", "nan")
_TOTALS = re.compile(
    r"(?:(?:grand |sub)?total(?:s|es| general)?|sum|suma|average|mean|promedio):?", re.IGNORECASE
)
_NUMBER = re.compile(r"-?[\d.,\s]*\d\s?%?")


class MissingHeaderError(InputError):
    """No header row was found. The caller may try another layout."""


@dataclass(frozen=True, slots=True)
class Record:
    """One data row, with its file and line for error messages."""

    path: Path
    line: int
    cells: dict[str, str]
    unit: str = "line"  # what `line` counts

    def __getitem__(self, column: str) -> str:
        return self.cells[column].strip()

    @property
    def body(self) -> str:
        """The row's `text`, or its `selftext` if it has no text."""
        if "selftext" in self.cells and self["text"].lower() in _NO_TEXT:
            return self["selftext"]
        return self["text"]

    @property
    def text(self) -> str:
        """All of the row's words: its `title`, unless the text begins with it, and its text."""
        if "title" not in self.cells or self["title"].lower() in _NO_TEXT:
            return self.body
        title, body = self["title"], "" if self.body.lower() in _NO_TEXT else self.body
        repeats_title = body.startswith((f"{title} ", f"{title}\n"))
        return body if repeats_title else f"{title}\n{body}".strip()

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}, {self.unit} {self.line}: {cause}")

    def required(self, column: str) -> str:
        if not self[column]:
            raise self.error(f"{column} is empty")
        return self[column]


class _Table(NamedTuple):
    header: list[str]
    rows: Iterable[tuple[int, list[str]]]  # those below the header, each with its line number
    unit: str


def is_missing(cell: str) -> bool:
    """Return whether a cell is empty, or stands for no value, as `NaN` and `#DIV/0!` do."""
    return bool(_MISSING.fullmatch(cell.strip()))


def read_table(
    path: Path, columns: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[Record]:
    """Yield the rows that are not empty. A missing optional column reads as empty."""
    wanted = Columns(path, columns, optional)
    with (_open_workbook if is_workbook(path) else _open_csv)(wanted) as table:
        wanted.require_named(table.header)
        header = wanted.renamed(table.header)
        if duplicates := [name for name in (*columns, *optional) if header.count(name) > 1]:
            raise InputError(f"{path}: the header has two columns named {duplicates[0]}")
        record, lacks_text = None, "text" in columns
        for line, cells in _data_rows(table, path):
            named = dict.fromkeys(optional, "") | dict(zip(header, cells, strict=False))
            record = _checked(Record(path, line, named, table.unit), cells, header, wanted)
            lacks_text = lacks_text and is_missing(record.text)
            yield record
    if record and lacks_text:
        raise InputError(f"{path}: no row has any text; if another column has, pass --text-column")


@contextmanager
def _open_csv(wanted: Columns) -> Iterator[_Table]:
    csv.field_size_limit(MAX_TEXT_CHARS)
    with open_text(wanted.path) as file:
        lines = list(islice(file, HEADER_WITHIN_LINES))
        # With one wanted column, any separator may match. The right one gives the most fields.
        splits = [
            (number, separator)
            for number, line in enumerate(lines, 1)
            for separator in sorted(SEPARATORS, key=line.count, reverse=True)
        ]
        candidates = [_split(lines[number - 1], separator) for number, separator in splits]
        if (found := _find_header(candidates, wanted)) is None:
            raise _no_header(wanted)
        (above, separator), header = splits[found], list(map(column_name, candidates[found]))
        # A single column has no separator, so a comma in it is part of the text.
        separator = separator if len(header) > 1 else "\x1f"
        rows = _csv_rows(chain(lines[above:], file), separator, above, wanted.path)
        yield _Table(header, rows, "line")


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:MAX_TEXT_CHARS]], delimiter=separator, skipinitialspace=True), [])


def _csv_rows(
    lines: Iterable[str], separator: str, above: int, path: Path
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    line = above + 1
    try:
        for cells in reader:
            yield line, cells
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {_explain_csv_error(error)}") from None


def _explain_csv_error(error: csv.Error) -> str:
    if "field limit" in str(error):
        return (
            f"a field is over the limit of {MAX_TEXT_CHARS:,} characters, or a quote is not closed"
        )
    return f'a quote is not closed, or one inside quoted text is not doubled ("") ({error})'


@contextmanager
def _open_workbook(wanted: Columns) -> Iterator[_Table]:
    """Open the one sheet that has the wanted columns."""
    with open_sheets(wanted.path) as sheets:
        tables = {}
        for name, rows in sheets.items():
            first = list(islice(rows, HEADER_WITHIN_LINES))
            if (found := _find_header(first, wanted)) is not None:
                header = list(map(column_name, first[found]))
                while not header[-1]:
                    header.pop()
                below = _sheet_rows(chain(first[found + 1 :], rows), found + 2, len(header))
                tables[name] = _Table(header, below, "row")
        if not tables:
            raise _no_header(wanted)
        if len(tables) > 1:
            raise InputError(
                f"{wanted.path}: the sheets {' and '.join(map(repr, tables))} all have the columns "
                f"{', '.join(wanted.required)}; merge them, or hide all but one"
            )
        yield next(iter(tables.values()))


def _sheet_rows(
    rows: Iterable[list[str]], first: int, width: int
) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows at the header's width, so that a note beside the table is left out."""
    for number, cells in enumerate(rows, first):
        if any(cells[:width]):
            yield number, cells[:width] + [""] * (width - len(cells))


def _find_header(candidates: Sequence[list[str]], wanted: Columns) -> int | None:
    # Look for the exact names before aliases, because a title above the header may be "Message".
    for use_aliases, (index, cells) in product((False, True), enumerate(candidates)):
        if wanted.is_header(list(map(column_name, cells)), use_aliases):
            return index
    return None


def _no_header(wanted: Columns) -> MissingHeaderError:
    return MissingHeaderError(
        f"{wanted.path}, line 1: no header row with the columns {wanted.describe()}"
    )


def _data_rows(table: _Table, path: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that hold data. The last is held back until it is known not to be totals."""
    last = None
    for row in table.rows:
        if _is_data(row[1], table.header):
            if last:
                yield last
            last = row
    if last:
        first, *others = [cell.strip() for cell in last[1] if cell.strip()] or [""]
        if _TOTALS.fullmatch(first) and others and all(map(_NUMBER.fullmatch, others)):
            raise InputError(
                f"{path}, {table.unit} {last[0]}: this is a row of totals ({first}); delete it, "
                "or if it is data, move it above another row"
            )
        yield last


def _is_data(cells: list[str], header: list[str]) -> bool:
    if len(header) == 1:
        # Here "" is an empty text, and skipping it would shift the row numbers.
        return bool(cells)
    repeats_header = cells and all(map(str.__eq__, map(column_name, cells[:8]), header))
    return any(map(str.strip, cells)) and not (repeats_header and len(cells[:8]) == len(header[:8]))


def _checked(record: Record, cells: list[str], header: list[str], wanted: Columns) -> Record:
    named = max(place for place, name in enumerate(header, 1) if name)
    if any(cell.strip() for cell in cells[named:]):
        raise record.error("more fields than the header; put quotes around text with a separator")
    if missing := [name for name in wanted.required if name not in record.cells]:
        raise record.error(f"fewer fields than the header: no {missing[0]}")
    if "text" in wanted.required and len(record.text) > MAX_TEXT_CHARS:
        raise record.error(f"the text is over the limit of {MAX_TEXT_CHARS:,} characters")
    if "time" in wanted.optional and record.cells.get("date") and _CLOCK.fullmatch(record["time"]):
        record.cells["time"] = f"{record['date']} {record['time']}"
    return record
