"""The plain files: messages `user,time,text`, gold `user,label` and posts `text,label`."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from pathlib import Path

from monitor.errors import InputError
from monitor.files.readers import Row, histories
from monitor.files.table import Record, read_table
from monitor.files.times import read_times

_BINARY = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_WHOLE = re.compile(r"(\d{1,9})(?:[.,]0{1,2})?")  # spreadsheets and pandas write 1 as 1.0
# A spreadsheet would run a cell that starts like this, so it is written behind an apostrophe.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def read_histories(path: Path) -> dict[str, list[Row]]:
    """Each user's messages, oldest first."""
    records = list(read_table(path, ("user", "text"), optional=("time",)))
    if not records:
        raise InputError(f"{path}: no messages below the header")
    refuse_look_alikes(records)
    return histories(
        Row(record.required("user"), time, record["text"])
        for record, time in zip(records, read_times(records), strict=True)
    )


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def refuse_look_alikes(records: Iterable[Record]) -> None:
    """`Ana` and `ana` may be one user or two, and a wrong guess would split or join histories."""
    first: dict[str, Record] = {}
    for record in records:
        key = _plain(record["user"])
        other = first.setdefault(key, record)
        if other["user"] != record["user"]:
            raise record.error(
                f"user {record['user']!a} is almost {other['user']!a} of line {other.line}; "
                "spell them alike, or rename one"
            )


def read_gold(path: Path) -> dict[str, bool]:
    """Whether each user is at risk."""
    labelled = one_label_each(read_table(path, ("user", "label")))
    gold = {user: binary(record, "label") for user, record in labelled.items()}
    if not gold:
        raise InputError(f"{path}: no labels below the header")
    return gold


def read_posts(path: Path) -> list[tuple[str, str]]:
    """Texts with their labels."""
    return [(r["text"], r.required("label")) for r in read_table(path, ("text", "label"))]


def check_same_users(
    users: Collection[str], path: Path, gold: Collection[str], gold_path: Path
) -> None:
    for have, here, other, there in (
        (users, path, gold, gold_path),
        (gold, gold_path, users, path),
    ):
        if missing := [user for user in have if user not in other]:
            names = ", ".join(map(repr, missing[:5])) + (", ..." if missing[5:] else "")
            raise InputError(f"{there} lacks {len(missing)} of the users in {here}: {names}")


def one_label_each(records: Iterable[Record]) -> dict[str, Record]:
    """By user, the row that gives their label."""
    first: dict[str, Record] = {}
    for record in records:
        if label_key(first.setdefault(record.required("user"), record)) != label_key(record):
            raise record.error(f"user {record['user']!r} already has another label")
    return first


def label_key(record: Record) -> str:
    """Equal for labels that differ only in how they are spelt, such as `Mild`, `1.0` or `true`."""
    label = " ".join(_plain(record.required("label")).split())
    if whole := _WHOLE.fullmatch(label):
        return str(int(whole[1]))
    return str(int(_BINARY[label])) if label in _BINARY else label


def binary(record: Record, column: str) -> bool:
    whole = _WHOLE.fullmatch(record[column])
    flag = _BINARY.get(whole[1] if whole else record[column].lower())
    if flag is None:
        raise record.error(f"{column} must be 0 or 1, not {record[column][:20]!r}")
    return flag


def whole_number(record: Record, column: str) -> int:
    if match := _WHOLE.fullmatch(record[column]):
        return int(match[1])
    raise record.error(f"{column} must be a plain whole number, not {record[column][:20]!r}")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula. `from_text` undoes it."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
