"""Writes and reads decisions.csv and rankings.csv, and writes reasons.csv and scores.csv."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from monitor.files.cells import (
    as_text,
    binary,
    class_key,
    from_text,
    share,
    table_text,
    whole_number,
    write_private,
    write_table,
)
from monitor.files.gold import Gold
from monitor.files.plain import check_same_users
from monitor.files.table import Record, read_table
from monitor.replay.predictions import Prediction
from monitor.replay.run import Outcome

DECISIONS, RANKINGS, REASONS, SCORES = "decisions.csv", "rankings.csv", "reasons.csv", "scores.csv"


def decision_rows(
    outcomes: Sequence[Outcome], predictions: Mapping[str, Prediction], detailed: bool
) -> list[dict[str, object]]:
    """Return the rows of decisions.csv. `detailed` adds the columns for non-binary tasks."""
    rows = []
    for outcome in outcomes:
        prediction = predictions[outcome.user]
        row: dict[str, object] = {
            "user": outcome.user,
            "alert": int(prediction.alert),
            "level": str(outcome.level),
            "at_message": prediction.at_message,
            "score": outcome.score,
        }
        if detailed:
            row["estimate"] = prediction.estimate
        if detailed and prediction.label:
            row["class"] = prediction.label
            row |= {
                f"class_{name}" if name in row else name: p for name, p in prediction.shares.items()
            }
        rows.append(row)
    return rows


def score_tables(outcomes: Sequence[Outcome]) -> tuple[list[str], Iterator[list[list[Any]]]]:
    """Return the header of scores.csv, and each user's rows. A missing score is None."""
    readers = sorted({name for outcome in outcomes for name in outcome.readings})
    assessors = sorted({name for outcome in outcomes for name in outcome.assessments})

    def rows(outcome: Outcome) -> list[list[Any]]:
        columns = [outcome.readings.get(name, ()) for name in readers]
        columns += [outcome.assessments.get(name, ()) for name in assessors]
        first_alert = min(outcome.raised, default=math.inf)
        messages = zip(outcome.times, outcome.risks, outcome.scores, strict=True)
        return [
            [outcome.user, at + 1, time, int(at + 1 >= first_alert), risk, score]
            + [c[at] if at < len(c) and not math.isnan(c[at]) else None for c in columns]
            for at, (time, risk, score) in enumerate(messages)
        ]

    header = ["user", "message", "time", "alert", "risk", "score"]
    header += [f"{name}_reading" for name in readers] + [f"{n}_assessment" for n in assessors]
    return header, map(rows, outcomes)


def write_decisions(
    folder: Path, outcomes: Sequence[Outcome], predictions: Mapping[str, Prediction], detailed: bool
) -> None:
    rows = decision_rows(outcomes, predictions, detailed)
    write_table(folder / DECISIONS, list(rows[0]), (list(row.values()) for row in rows))
    write_table(
        folder / REASONS,
        ("user", "level", "at_message", "messages", "indicators"),
        (
            (o.user, str(d.level), at, " ".join(map(str, d.messages)), " ".join(d.indicators))
            for o in outcomes
            for at, d in o.raised.items()
        ),
    )
    # One user at a time, because millions of rows take much less memory as text than as lists.
    header, users = score_tables(outcomes)
    parts = (table_text(first, others) for first, *others in users)
    write_private(folder / SCORES, table_text(header, ()) + "".join(parts))
    # Remove an earlier run's file, which could be mistaken for this run's.
    (folder / RANKINGS).unlink(missing_ok=True)
    if after := predictions[outcomes[0].user].ranks:
        ranks = ([user, *prediction.ranks.values()] for user, prediction in predictions.items())
        write_table(folder / RANKINGS, ["user", *(f"after_{count}" for count in after)], ranks)


def _by_user(
    path: Path, columns: Sequence[str], known: Collection[str]
) -> Iterator[tuple[str, Record]]:
    """Yield each row with its user, whether the file escapes names as we do or not at all."""
    records, seen = list(read_table(path, ("user", *columns))), set()
    # One user's escaped name can be another's real name, so this is decided for the whole file.
    is_escaped = {record["user"] for record in records} <= set(map(as_text, known))
    for record in records:
        user = record.required("user")
        user = user if user in known and not is_escaped else from_text(user)
        if user in seen:
            raise record.error(f"user {user!r} has two rows")
        seen.add(user)
        yield user, record


def read_decisions(path: Path, gold: Gold) -> dict[str, Prediction]:
    predictions = {}
    for user, record in _by_user(path, ("alert", "at_message"), gold.shares):
        alert = binary(record, "alert")
        predictions[user] = _with_answer(
            Prediction(alert, alert and whole_number(record, "at_message")), record, gold
        )
        if alert and not predictions[user].at_message:
            raise record.error("at_message counts from 1, so it cannot be 0 for an alert")
    return predictions


def _with_answer(prediction: Prediction, record: Record, gold: Gold) -> Prediction:
    """Add the estimate, shares or class that this kind of gold needs, if the row has it."""
    columns = {class_key(from_text(name)): name for name in record.cells}
    if gold.kind == "soft" and (name := columns.get("estimate") or columns.get("score")):
        return replace(prediction, estimate=share(record, name))
    if gold.kind == "shares" and all(class_key(name) in columns for name in gold.classes):
        return replace(
            prediction, shares={n: share(record, columns[class_key(n)]) for n in gold.classes}
        )
    if gold.kind == "classes" and "class" in columns:
        key = class_key(from_text(record.required("class")))
        if key not in (keys := list(map(class_key, gold.classes))):
            raise record.error(f"class must be one of the gold file's: {', '.join(gold.classes)}")
        if prediction.alert == (key == keys[0]):
            raise record.error(
                f"alert must be 0 for the class {gold.classes[0]}, and 1 for any other"
            )
        return replace(prediction, label=key)
    return prediction


def with_rankings(
    predictions: Mapping[str, Prediction], decisions: Path, path: Path, after: Sequence[int]
) -> dict[str, Prediction]:
    """Return the predictions with the scores from the rankings file at `path` added."""
    ranks = {
        user: {count: share(record, f"after_{count}") for count in after}
        for user, record in _by_user(path, [f"after_{count}" for count in after], predictions)
    }
    check_same_users(predictions, decisions, ranks, path)
    return {
        user: replace(prediction, ranks=ranks[user]) for user, prediction in predictions.items()
    }
