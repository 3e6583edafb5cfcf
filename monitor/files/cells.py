"""Parses table cells in their usual spellings, and writes tables that are safe in a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from monitor.files.table import Record

_BINARY = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_WHOLE = re.compile(r"(\d{1,9})(?:[.,]0{1,2})?")  # spreadsheets and pandas write 1 as 1.0
_NUMBER = re.compile(r"(\d*[.,]?\d+(?:e[-+]?\d{1,2})?) ?(%?)", re.IGNORECASE)
# A spreadsheet would run a cell that starts like this as a formula, so it gets an apostrophe first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def plain(name: str) -> str:
    """Normalise a name for comparison: Unicode NFKC, case-folded, without trailing full stops."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def class_key(label: str) -> str:
    """Normalise a label, so that `Mild` equals `mild`, and `1.0` and `true` equal `1`."""
    label = " ".join(plain(label).split())
    if whole := _WHOLE.fullmatch(label):
        return str(int(whole[1]))
    if label in _BINARY:
        return str(int(_BINARY[label]))
    # MentalRiskES has the class `suffer+in favour`, and its column `suffer_in_favour`.
    return re.sub(r"(?<=\w)[+_](?=\w)", " ", label)


def label_key(record: Record, column: str = "label") -> str:
    return class_key(record.required(column))


def binary(record: Record, column: str) -> bool:
    if (key := class_key(record[column])) not in ("0", "1"):
        raise record.error(f"{column} must be 0 or 1, not {record[column][:20]!r}")
    return key == "1"


def as_share(cell: str) -> float | None:
    """Parse a number from 0 to 1, or return None. A decimal comma or a per cent sign is allowed."""
    match = _NUMBER.fullmatch(key if (key := class_key(cell)) in ("0", "1") else plain(cell))
    value = float(match[1].replace(",", ".")) / (100 if match[2] else 1) if match else 2
    return value if value <= 1 else None


def share(record: Record, column: str) -> float:
    """Return the cell as a number from 0 to 1, or raise `InputError`."""
    if (value := as_share(record[column])) is None:
        raise record.error(f"{column} must be from 0 to 1, not {record[column][:20]!r}")
    return value


def whole_number(record: Record, column: str) -> int:
    if match := _WHOLE.fullmatch(record[column]):
        return int(match[1])
    raise record.error(f"{column} must be a plain whole number, not {record[column][:20]!r}")


def as_text(cell: str) -> str:
    """Escape a cell that a spreadsheet would run as a formula. `from_text` undoes it."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_private(path: Path, content: str) -> None:
    """Write a file atomically, so that only its owner can read it."""
    draft = path.with_name(f"{path.name}.part")
    draft.touch(mode=0o600)
    draft.write_text(content, "utf-8", newline="")
    draft.replace(path)


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file with `write_private`, escaping formulas and giving floats six decimals."""

    def cell(value: object) -> object:
        if isinstance(value, float):
            return f"{value:.6f}"
        return (
            as_text(value.replace("\r\n", "\n").replace("\r", "\n"))
            if isinstance(value, str)
            else value
        )

    content = io.StringIO()
    csv.writer(content, lineterminator="\n").writerows(map(cell, row) for row in [header, *rows])
    write_private(path, content.getvalue())
