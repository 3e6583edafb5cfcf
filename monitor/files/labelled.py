"""Reads training data: posts or message histories, each with a label."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from monitor.files.cells import binary, from_text, label_key
from monitor.files.gold import gold_records, one_label_each
from monitor.files.plain import check_same_users, read_histories, without_look_alikes
from monitor.files.table import Record, column_name, read_table
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.readers import Histories

log = logging.getLogger(__name__)
ReadMessages = Callable[[Path], Histories]


@dataclass(frozen=True)
class Sample:
    """One training example, which is a single post or all of one user's messages."""

    name: str  # the user's name, or a post's data row number
    texts: list[str]
    labelled: Record  # the row that gives its label

    @property
    def key(self) -> str:
        return label_key(self.labelled)


def read_samples(
    data: Path,
    gold: Path | None = None,
    column: str | None = None,
    read_messages: ReadMessages | None = None,
) -> list[Sample]:
    """Read training examples.

    `data` may be a file of messages, with `gold` or a gold.csv next to it; a folder that holds
    messages.csv; or a table with a `label` column, in which a row without a user is an example of
    its own.
    """
    if (data / "messages.csv").is_file():
        data /= "messages.csv"
    if gold is None:
        if data.is_dir() or data.suffix.lower() in (".json", ".jsonl", ".xml", ".zst"):
            raise InputError(f"{data}: no labels; pass --gold")
        label_column = column_name(column or "label")
        records = _unescaped(read_table(data, ("text",), optional=("user", label_column)))
        for record in records:
            record.cells["label"] = record[label_column]
        if any(record["label"] for record in records):
            return _from_one_table(records)
        gold = data.with_name("gold.csv")
        if not gold.exists():
            raise InputError(f"{data}: no labels; add a label column, or pass --gold")
    users, labels = (read_messages or read_histories)(data), gold_records(gold, column)
    check_same_users(users, data, labels, gold)
    return [Sample(user, [row.text for row in rows], labels[user]) for user, rows in users.items()]


def _unescaped(records: Iterable[Record]) -> list[Record]:
    """Undo the escaping in a table that `monitor label` wrote, so that no model learns from it."""
    return [
        replace(record, cells={name: from_text(cell) for name, cell in record.cells.items()})
        for record in records
    ]


def _from_one_table(records: Sequence[Record]) -> list[Sample]:
    one_label_each(without_look_alikes(record for record in records if record["user"]))
    _refuse_unnamed_totals(records)
    samples: dict[str | int, Sample] = {}
    for row, record in enumerate(records, 1):
        if writer := record["user"] or (record["label"] and row):
            samples.setdefault(writer, Sample(str(writer), [], record)).texts.append(record.text)
    _warn_of_unlabelled(records, sum(len(sample.texts) for sample in samples.values()))
    return list(samples.values())


def _refuse_unnamed_totals(records: Sequence[Record]) -> None:
    """Refuse a last row that has only a label, which no other row has. It would become a class."""
    *others, last = records
    is_bare = last["label"] and not (last["user"] or last.text)
    if is_bare and others and all(record["label"] != last["label"] for record in others):
        raise last.error("this row has a label and no text, like a row of totals; delete it")


def _warn_of_unlabelled(records: Sequence[Record], used: int) -> None:
    """Only warn about unlabelled rows, so that a partly labelled file can be used for training."""
    if left := len(records) - used:
        log.warning("%s: %d rows have no label, and are left out", records[0].path, left)


def read_flags(path: Path, columns: Sequence[str]) -> tuple[list[str], list[list[bool | None]]]:
    """Read posts with a 0 or 1 in each of `columns`. An empty cell gives None, for unknown."""
    records = _unescaped(read_table(path, ("text", *columns)))
    kept = [record for record in records if any(record[column] for column in columns)]
    if not kept:
        raise InputError(f"{path}: no labels below the header")
    _warn_of_unlabelled(records, len(kept))
    flags = [[binary(r, column) if r[column] else None for column in columns] for r in kept]
    return [record.text for record in kept], flags


def read_labelled(data: Path, gold: Path | None = None) -> tuple[list[list[str]], list[bool]]:
    """Read histories and their binary labels, from any input that `read_samples` accepts."""
    samples = read_samples(data, gold)
    return [s.texts for s in samples], [binary(s.labelled, "label") for s in samples]
