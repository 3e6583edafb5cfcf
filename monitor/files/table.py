"""Delimited text as people save it: any usual separator, header case, title or empty rows."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from monitor.errors import InputError
from monitor.text import MAX_TEXT_CHARS

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 30


@dataclass(frozen=True)
class Record:
    """One data row, which knows where it came from."""

    path: Path
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells[column].strip()

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {cause}")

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
            above, separator, header = _header(
                path, list(islice(file, HEADER_WITHIN_LINES)), columns
            )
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
                    if _is_data(cells, header):
                        yield _record(path, line, cells, header, columns, optional)
                    line = above + reader.line_num + 1
            except csv.Error as error:
                raise InputError(f"{path}, line {line}: {_cause(error)}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from None


def _is_data(cells: list[str], header: list[str]) -> bool:
    if len(header) == 1:
        return bool(cells)  # here "" is an empty text, and skipping it would shift the row numbers
    return any(cell.strip() for cell in cells) and _names(cells[:8]) != header[:8]


def _names(cells: Sequence[str]) -> list[str]:
    return ["_".join(cell.strip().strip('"').lower().replace("-", " ").split()) for cell in cells]


def _header(path: Path, lines: list[str], columns: Sequence[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines, 1):
        # With one wanted column every separator may fit; the right one splits the line most.
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            names = _names(line.split(separator))
            if set(columns) <= set(names):
                # A lone column has no separator, so a comma in it is part of the text.
                return number, separator if len(names) > 1 else "\x1f", names
    raise InputError(f"{path}, line 1: no header row with the columns {', '.join(columns)}")


def _record(
    path: Path,
    line: int,
    cells: list[str],
    header: list[str],
    columns: Sequence[str],
    optional: Sequence[str],
) -> Record:
    wanted = (*columns, *optional)
    record = Record(
        path, line, dict.fromkeys(optional, "") | dict(zip(header, cells, strict=False))
    )
    if twice := [name for name in wanted if header.count(name) > 1]:
        raise InputError(f"{path}: the header has two columns named {twice[0]}")
    named = max(place for place, name in enumerate(header, 1) if name)
    if any(cell.strip() for cell in cells[named:]):
        raise record.error("more fields than the header; put quotes around text with a separator")
    if missing := [name for name in columns if name not in record.cells]:
        raise record.error(f"fewer fields than the header: no {missing[0]}")
    return record


def _cause(error: csv.Error) -> str:
    if "field limit" in str(error):
        return (
            f"a field is over the limit of {MAX_TEXT_CHARS:,} characters, or a quote is not closed"
        )
    return f'a quote is not closed, or one inside quoted text is not doubled ("") ({error})'
