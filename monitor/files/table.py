"""Reads CSV-like tables as people really save them.

It accepts any usual separator, any letter case in the header, title lines and empty rows.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path

from monitor.plugin_api.errors import InputError
from monitor.text import MAX_TEXT_CHARS

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 30
# Alternative column names. If several are present, the first is used, except that several
# candidates for `text` are an error.
COLUMN_ALIASES = {
    "user": "user_id userid from_id author_id nick username user_name screen_name author sender "
    "member subject_id subject",
    "time": "timestamp datetime date_time created_utc created_at created sent_at date",
    "text": "message body content selftext tweet full_text post comment",
    "label": "class target",
}
_CLOCK = re.compile(r"\d{1,2}:\d\d[\d:. ]*(?:[ap]m)?", re.IGNORECASE)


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

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}, {self.unit} {self.line}: {cause}")

    def required(self, column: str) -> str:
        if not self[column]:
            raise self.error(f"{column} is empty")
        return self[column]


def read_table(
    path: Path, columns: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[Record]:
    """Yield the rows that are not empty. A missing optional column reads as empty."""
    csv.field_size_limit(MAX_TEXT_CHARS)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = list(islice(file, HEADER_WITHIN_LINES))
            above, separator, written = _header(path, lines, columns)
            header = renamed(written, [*columns, *({"time"} & {*optional})], str(path))
            if duplicates := [name for name in (*columns, *optional) if header.count(name) > 1]:
                raise InputError(f"{path}: the header has two columns named {duplicates[0]}")
            file.seek(0)
            reader = csv.reader(
                islice(file, above, None),
                delimiter=separator,
                strict=True,
                skipinitialspace=True,
            )
            line = above + 1
            try:
                for cells in reader:
                    if _is_data(cells, written):
                        yield _record(path, line, cells, header, columns, optional)
                    line = above + reader.line_num + 1
            except csv.Error as error:
                raise InputError(f"{path}, line {line}: {_explain_csv_error(error)}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from None


def _is_data(cells: list[str], header: list[str]) -> bool:
    if len(header) == 1:
        # Here "" is an empty text, and skipping it would shift the row numbers.
        return bool(cells)
    repeats_header = cells and all(map(str.__eq__, map(column_name, cells[:8]), header))
    return any(map(str.strip, cells)) and not (repeats_header and len(cells[:8]) == len(header[:8]))


def column_name(cell: str) -> str:
    """Normalise a header cell to lower case with underscores."""
    return "_".join(cell.strip().strip('"').lower().replace("-", " ").split())


def _aliases_in(wanted: str, names: Sequence[str]) -> list[str]:
    return [name for name in COLUMN_ALIASES.get(wanted, "").split() if name in names]


def renamed(names: Sequence[str], wanted: Sequence[str], place: str) -> list[str]:
    """Return the column names, with an alias renamed to each wanted name that is missing."""
    changes = {}
    for column in wanted:
        if column not in names and (others := _aliases_in(column, names)):
            if column == "text" and others[1:]:
                raise InputError(f"{place}: {' or '.join(others)} may be the text; name one `text`")
            changes[others[0]] = column
    return [changes.get(name, name) for name in names]


def _header(path: Path, lines: list[str], columns: Sequence[str]) -> tuple[int, str, list[str]]:
    """Find the header row, and return its line number, the separator and the column names."""
    # Look for the exact names before aliases, because a title above the header may be "Message".
    for use_aliases, (number, line) in product((False, True), enumerate(lines, 1)):
        # With one wanted column, any separator may match. The right one gives the most fields.
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            names = list(map(column_name, line.split(separator)))
            if all(name in names or (use_aliases and _aliases_in(name, names)) for name in columns):
                # A single column has no separator, so a comma in it is part of the text.
                return number, separator if len(names) > 1 else "\x1f", names
    raise MissingHeaderError(f"{path}, line 1: no header row with the columns {', '.join(columns)}")


def _record(
    path: Path,
    line: int,
    cells: list[str],
    header: list[str],
    columns: Sequence[str],
    optional: Sequence[str],
) -> Record:
    record = Record(
        path, line, dict.fromkeys(optional, "") | dict(zip(header, cells, strict=False))
    )
    named = max(place for place, name in enumerate(header, 1) if name)
    if any(cell.strip() for cell in cells[named:]):
        raise record.error("more fields than the header; put quotes around text with a separator")
    if missing := [name for name in columns if name not in record.cells]:
        raise record.error(f"fewer fields than the header: no {missing[0]}")
    if "time" in optional and record.cells.get("date") and _CLOCK.fullmatch(record["time"]):
        record.cells["time"] = f"{record['date']} {record['time']}"
    return record


def _explain_csv_error(error: csv.Error) -> str:
    if "field limit" in str(error):
        return (
            f"a field is over the limit of {MAX_TEXT_CHARS:,} characters, or a quote is not closed"
        )
    return f'a quote is not closed, or one inside quoted text is not doubled ("") ({error})'
