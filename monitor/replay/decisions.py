"""decisions.csv and reasons.csv."""

import csv
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from monitor.files.plain import as_text, binary, from_text, whole_number
from monitor.files.table import read_table

if TYPE_CHECKING:
    from monitor.replay.run import Outcome


class Call(NamedTuple):
    """A system's final word on one user."""

    alert: bool
    at_message: int


def write_decisions(folder: Path, outcomes: Sequence["Outcome"]) -> None:
    _write(
        folder / "decisions.csv",
        ("user", "alert", "level", "at_message", "score"),
        (
            (as_text(o.user), int(bool(o.level)), str(o.level), o.at_message, f"{o.score:.6f}")
            for o in outcomes
        ),
    )
    _write(
        folder / "reasons.csv",
        ("user", "level", "at_message", "messages", "indicators"),
        (
            (
                as_text(outcome.user),
                str(decision.level),
                at_message,
                " ".join(map(str, decision.messages)),
                as_text(" ".join(decision.indicators)),
            )
            for outcome in outcomes
            for at_message, decision in outcome.raised.items()
        ),
    )


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    path.touch(mode=0o600)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def read_decisions(path: Path, known: Collection[str]) -> dict[str, Call]:
    """`known` are the gold file's users, whose names are taken as they stand."""
    calls: dict[str, Call] = {}
    for record in read_table(path, ("user", "alert", "at_message")):
        user = record.required("user")
        user = user if user in known else from_text(user)
        if user in calls:
            raise record.error(f"user {user!r} has two rows")
        alert = binary(record, "alert")
        calls[user] = Call(alert, whole_number(record, "at_message") if alert else 0)
        if calls[user] == (True, 0):
            raise record.error("at_message counts from 1")
    return calls
