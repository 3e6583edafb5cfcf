"""The plain files: messages `user,time,text`, gold `user,label` and posts `text,label`."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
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
    _refuse_look_alikes(records)
    return histories(
        Row(record.required("user"), time, record["text"])
        for record, time in zip(records, read_times(records), strict=True)
    )


def _refuse_look_alikes(records: Iterable[Record]) -> None:
    """`Ana` and `ana` may be one user or two, and a wrong guess would split or join histories."""
    first: dict[str, Record] = {}
    for record in records:
        key = unicodedata.normalize("NFKC", record["user"]).casefold().rstrip(".")
        other = first.setdefault(key, record)
        if other["user"] != record["user"]:
            raise record.error(
                f"user {record['user']!a} is almost {other['user']!a} of line {other.line}; "
                "spell them alike, or rename one"
            )


def read_gold(path: Path) -> dict[str, bool]:
    """Whether each user is at risk."""
    gold = _labels(read_table(path, ("user", "label")), lambda record: record.required("user"))
    if not gold:
        raise InputError(f"{path}: no labels below the header")
    return gold


def read_posts(path: Path) -> list[tuple[str, str]]:
    """Texts with their labels."""
    return [(r["text"], r.required("label")) for r in read_table(path, ("text", "label"))]


def read_labelled(data: Path, gold: Path | None = None) -> tuple[list[list[str]], list[bool]]:
    """Histories and their labels, for training.

    `data` is a file of messages, with `gold` or a gold.csv beside it; a folder that holds
    messages.csv; or a table with a `label` column, where a row without a user stands alone.
    """
    data = data / "messages.csv" if data.is_dir() else data
    if gold is None:
        records = list(read_table(data, ("text",), optional=("user", "label")))
        if any(record["label"] for record in records):
            labels = _labels(records, _writer)
            texts: dict[str, list[str]] = {user: [] for user in labels}
            for record in records:
                texts[_writer(record)].append(record["text"])
            return list(texts.values()), list(labels.values())
        gold = data.with_name("gold.csv")
        if not gold.exists():
            raise InputError(f"{data}: no labels; add a label column, or pass --gold")
    users, labels = read_histories(data), read_gold(gold)
    check_same_users(users, data, labels, gold)
    return [[row.text for row in rows] for rows in users.values()], [labels[u] for u in users]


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


def _writer(record: Record) -> str:
    return record["user"] or f"line {record.line}"


def _labels(records: Iterable[Record], user: Callable[[Record], str]) -> dict[str, bool]:
    labels: dict[str, bool] = {}
    for record in records:
        label = binary(record, "label")
        if labels.setdefault(user(record), label) != label:
            raise record.error(f"user {user(record)!r} already has the other label")
    return labels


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
