"""Parses table cells in their usual spellings, and writes tables that are safe in a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from monitor.files.table import Record, is_missing
from monitor.text.display import CONTROLS

_BINARY = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_WHOLE = re.compile(r"(\d{1,9})(?:[.,]0{1,2})?")  # spreadsheets and pandas write 1 as 1.0
_NUMBER = re.compile(r"(\d*[.,]?\d+(?:e[-+]?\d{1,2})?) ?(%?)", re.IGNORECASE)
# Where a spreadsheet would start a formula. If it expects another separator than the comma, it
# ignores our quotes, and starts a new cell after that separator or after a line break.
_FORMULA = re.compile(
    r"""(?:^|(?<=[;|\t\n]))(?=(?:[^\S\t\n]|['"])*[=+\-@\uff1d\uff0b\uff0d\uff20])|^(?='*\t)"""
)
_ESCAPED_FORMULA = re.compile(f"(?:{_FORMULA.pattern})'")
_CODE = re.compile(r"\\u([0-9a-f]{4})")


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
    return class_key(checked_label(record, column))


def checked_label(record: Record, column: str = "label") -> str:
    """Return the label as it is written, or raise `InputError` if the cell holds none."""
    label = record.required(column)
    if is_missing(label):
        raise record.error(f"{column} is {label[:20]!r}, a missing value or an error, not a label")
    return label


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
    """Escape what a spreadsheet would run or a terminal would obey. `from_text` undoes it.

    A formula gets an apostrophe first, and a control character is written like `\\u001b`.
    """
    cell = _CODE.sub(lambda code: f"\\u005c{code[0][1:]}" if _escaped(code) else code[0], cell)
    return _FORMULA.sub("'", CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", cell))


def from_text(cell: str) -> str:
    return _CODE.sub(lambda code: _escaped(code) or code[0], _ESCAPED_FORMULA.sub("", cell))


def _escaped(code: re.Match[str]) -> str | None:
    """Return the character for a code that `as_text` writes, or None for any other code."""
    character = chr(int(code[1], 16))
    return character if character == "\\" or CONTROLS.match(character) else None


def write_private(path: Path, content: str) -> None:
    """Write a file atomically, so that only its owner can read it."""
    draft = path.with_name(f"{path.name}.part")
    draft.touch(mode=0o600)
    draft.write_text(content, "utf-8", newline="")
    draft.replace(path)


def table_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return CSV in which text is escaped with `as_text`, and floats have six decimals."""

    def cell(value: object) -> object:
        if isinstance(value, float):
            return f"{value:.6f}"
        return as_text(value) if isinstance(value, str) else value

    content = io.StringIO()
    csv.writer(content, lineterminator="\n").writerows(map(cell, row) for row in [header, *rows])
    return content.getvalue()


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write `table_text` with `write_private`."""
    write_private(path, table_text(header, rows))
