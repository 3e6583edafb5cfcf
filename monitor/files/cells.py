"""What a cell says, however it is spelt; and tables that no spreadsheet will run."""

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
# A spreadsheet would run a cell that starts like this, so it is written behind an apostrophe.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def class_key(label: str) -> str:
    """Equal for labels that differ only in how they are spelt, such as `Mild`, `1.0` or `true`."""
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
    """A number from 0 to 1, with a point, a comma or a per cent sign; else None."""
    match = _NUMBER.fullmatch(key if (key := class_key(cell)) in ("0", "1") else plain(cell))
    value = float(match[1].replace(",", ".")) / (100 if match[2] else 1) if match else 2
    return value if value <= 1 else None


def share(record: Record, column: str) -> float:
    if (value := as_share(record[column])) is None:
        raise record.error(f"{column} must be from 0 to 1, not {record[column][:20]!r}")
    return value


def whole_number(record: Record, column: str) -> int:
    if match := _WHOLE.fullmatch(record[column]):
        return int(match[1])
    raise record.error(f"{column} must be a plain whole number, not {record[column][:20]!r}")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula. `from_text` undoes it."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_private(path: Path, content: str) -> None:
    """For the owner's eyes only; and whole or not at all, whenever the process is stopped."""
    draft = path.with_name(f"{path.name}.part")
    draft.touch(mode=0o600)
    draft.write_text(content, "utf-8", newline="")
    draft.replace(path)


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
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
