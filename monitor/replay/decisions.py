"""decisions.csv, reasons.csv and rankings.csv."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from monitor.files.cells import (
    binary,
    class_key,
    from_text,
    label_key,
    share,
    whole_number,
    write_table,
)
from monitor.files.gold import Gold
from monitor.files.plain import check_same_users
from monitor.files.table import Record, read_table
from monitor.replay.calls import Call
from monitor.replay.run import Outcome

DECISIONS, RANKINGS = "decisions.csv", "rankings.csv"


def decision_rows(
    outcomes: Sequence[Outcome], calls: Mapping[str, Call], detailed: bool
) -> list[dict[str, object]]:
    """With `detailed`, also what the tasks other than the binary one ask."""
    rows = []
    for outcome in outcomes:
        call = calls[outcome.user]
        row: dict[str, object] = {
            "user": outcome.user,
            "alert": int(call.alert),
            "level": str(outcome.level),
            "at_message": call.at_message,
            "score": outcome.score,
        }
        if detailed:
            row["estimate"] = call.estimate
        if detailed and call.label:
            row["class"] = call.label
            row |= {f"class_{name}" if name in row else name: p for name, p in call.shares.items()}
        rows.append(row)
    return rows


def write_decisions(
    folder: Path, outcomes: Sequence[Outcome], calls: Mapping[str, Call], detailed: bool
) -> None:
    rows = decision_rows(outcomes, calls, detailed)
    write_table(folder / DECISIONS, list(rows[0]), (list(row.values()) for row in rows))
    write_table(
        folder / "reasons.csv",
        ("user", "level", "at_message", "messages", "indicators"),
        (
            (o.user, str(d.level), at, " ".join(map(str, d.messages)), " ".join(d.indicators))
            for o in outcomes
            for at, d in o.raised.items()
        ),
    )
    (folder / RANKINGS).unlink(missing_ok=True)  # an earlier run's would pass for this one's
    if after := calls[outcomes[0].user].ranks:
        ranks = ([user, *call.ranks.values()] for user, call in calls.items())
        write_table(folder / RANKINGS, ["user", *(f"after_{count}" for count in after)], ranks)


def _by_user(
    path: Path, columns: Sequence[str], known: Collection[str]
) -> Iterator[tuple[str, Record]]:
    """`known` are the gold file's users, whose names are taken as they stand."""
    seen = set()
    for record in read_table(path, ("user", *columns)):
        user = record.required("user")
        user = user if user in known else from_text(user)
        if user in seen:
            raise record.error(f"user {user!r} has two rows")
        seen.add(user)
        yield user, record


def read_decisions(path: Path, gold: Gold) -> dict[str, Call]:
    calls = {}
    for user, record in _by_user(path, ("alert", "at_message"), gold.shares):
        alert = binary(record, "alert")
        calls[user] = _with_answer(
            Call(alert, alert and whole_number(record, "at_message")), record, gold
        )
        if alert and not calls[user].at_message:
            raise record.error("at_message counts from 1")
    return calls


def _with_answer(call: Call, record: Record, gold: Gold) -> Call:
    """What this kind of gold can measure, if the file has it."""
    columns = {class_key(name): name for name in record.cells}
    if gold.kind == "soft" and (name := columns.get("estimate") or columns.get("score")):
        return replace(call, estimate=share(record, name))
    if gold.kind == "shares" and all(class_key(name) in columns for name in gold.classes):
        return replace(call, shares={n: share(record, columns[class_key(n)]) for n in gold.classes})
    if gold.kind == "classes" and "class" in columns:
        if (key := label_key(record, "class")) not in (keys := list(map(class_key, gold.classes))):
            raise record.error(f"class must be one of the gold file's: {', '.join(gold.classes)}")
        if call.alert == (key == keys[0]):
            raise record.error(
                f"alert must be 0 for the class {gold.classes[0]}, and 1 for any other"
            )
        return replace(call, label=key)
    return call


def with_rankings(
    calls: Mapping[str, Call], decisions: Path, path: Path, after: Sequence[int]
) -> dict[str, Call]:
    ranks = {
        user: {count: share(record, f"after_{count}") for count in after}
        for user, record in _by_user(path, [f"after_{count}" for count in after], calls)
    }
    check_same_users(calls, decisions, ranks, path)
    return {user: replace(call, ranks=ranks[user]) for user, call in calls.items()}
