"""Loads the messages around a batch for reading in context, and saves what that found."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import BigInteger, Select, bindparam, tuple_
from sqlalchemy.orm import aliased
from sqlmodel import col, exists, select
from sqlmodel.sql.sqltypes import UTCDateTime

from monitor.alerts.routes import Alerting
from monitor.engine.child import Failure
from monitor.engine.context import Conversation, Findings
from monitor.engine.conversation import MAX_GAP, Utterance, reply_of
from monitor.engine.reading import Results
from monitor.members.versions import drop_replaced
from monitor.scoring import reading_queue
from monitor.store import message_rows
from monitor.store.contexts import context_of, save_context
from monitor.store.database import Transaction, read_only
from monitor.store.tables import Stage
from monitor.store.tables import StoredMessage as Row
from monitor.text.joining import MAX_EARLIER

_MAX_SPAN = MAX_EARLIER * MAX_GAP  # The longest time that the parts of a joined text can span.
_COLUMNS = message_rows.columns(
    *("id", "origin", "member_id", "key", "time", "text", "readings", "retry_at"),
    *("raised_urgent", "context", "question_id"),
)


def _neighbour_queries() -> tuple[Select[Any], Select[Any]]:
    """Build the queries for the messages before a given one, and for it and those after it.

    Each returns the latest version that has been read of each message, nearest first. "+ 0" stops
    SQLite from using the index on `stage`.
    """
    newer, time, origin = aliased(Row), col(Row.time), col(Row.origin)
    replaced = exists().where(
        col(newer.origin) == origin, col(newer.id) > Row.id, col(newer.stage) + 0 != Stage.STORED
    )
    read = _COLUMNS.where(
        col(Row.member_id) == bindparam("member"), col(Row.stage) + 0 != Stage.STORED, ~replaced
    )
    place = tuple_(time, origin)
    own = tuple_(bindparam("time", type_=UTCDateTime()), bindparam("origin", type_=BigInteger()))
    before = read.where(place < own, time >= bindparam("limit"))
    after = read.where(place >= own, time <= bindparam("limit"))
    return (
        before.order_by(time.desc(), origin.desc()).limit(MAX_EARLIER),
        after.order_by(time, origin).limit(MAX_EARLIER + 1),
    )


# They are built once, because building them takes longer than running them.
_BEFORE, _AFTER = _neighbour_queries()


@dataclass
class Batch:
    conversations: list[Conversation] = field(default_factory=list)
    # Maps the row id of each answer to the row id of its question.
    questions: dict[int, int] = field(default_factory=dict)


@read_only
def load(tx: Transaction, results: Mapping[int, Results], detectors: Collection[str]) -> Batch:
    """Load the context of the rows in `results`, which come from reading each row alone.

    The caller must already have raised the cases of the rows that are urgent alone.
    """
    by_member: dict[int, list[Any]] = {}
    batch, new = Batch(), _COLUMNS.where(col(Row.id).in_(results)).order_by(col(Row.id))
    for row in tx.session.connection().execute(new):
        by_member.setdefault(row.member_id, []).append(row)
        if row.question_id:
            batch.questions[row.id] = row.question_id
    asked = message_rows.rows_of(tx, batch.questions.values()) if batch.questions else ()
    questions = {row.id: message_rows.text_of(tx, row) for row in asked}
    for rows in by_member.values():
        known = []
        for row in _neighbours(tx, rows):
            # A message that awaits a retry lacks the results of the detectors that failed.
            failed = (
                {*detectors} - message_rows.results_of(tx, row).keys() if row.retry_at else set()
            )
            known.append(_utterance(tx, row, failed, None))
        arrivals = []
        for row in rows:
            failed = {name for name, r in results[row.id].items() if isinstance(r, Failure)}
            arrivals.append(_utterance(tx, row, failed, questions.get(row.question_id or 0)))
        batch.conversations.append(Conversation(known, arrivals))
        for row, arrival in zip(rows, arrivals, strict=True):
            if row.context and (parts := _other_parts(tx, row.id)) is not None:
                batch.conversations.append(Conversation(parts, [replace(arrival, alerted=False)]))
    return batch


def _other_parts(tx: Transaction, row_id: int) -> list[Utterance] | None:
    """Return the rest of the urgent reading in context that an edit changes, or None if none.

    The engine never joins a message that has alerted. So the edit is read in a conversation of its
    own, in which these parts, as they stood when it arrived, count as not having alerted.
    """
    edit = tx.session.get_one(Row, row_id)
    if not edit.is_reworded or (context := context_of(tx, edit)) is None:
        return None
    others = select(Row).where(col(Row.origin).in_({*context.messages} - {edit.origin}))
    parts: dict[int, Row] = {}
    for row in tx.session.exec(others.order_by(col(Row.time), col(Row.origin), col(Row.id))):
        if row.id < edit.id or row.origin not in parts:
            parts[row.origin] = row
    return [replace(_utterance(tx, row, (), None), alerted=False) for row in parts.values()]


def _neighbours(tx: Transaction, arrivals: Sequence[Any]) -> list[Any]:
    """Return the messages that have been read and may be joined with one of the new ones."""

    connection = tx.session.connection()

    def around(first: Any, last: Any) -> tuple[Sequence[Any], Sequence[Any]]:
        own: dict[str, Any] = {"member": first.member_id, "time": first.time}
        own["origin"] = first.origin
        return (
            connection.execute(_BEFORE, own | {"limit": first.time - _MAX_SPAN}).all(),
            connection.execute(_AFTER, own | {"limit": last.time + _MAX_SPAN}).all(),
        )

    ordered = sorted(arrivals, key=lambda row: (row.time, row.origin))
    before, after = around(ordered[0], ordered[-1])
    found = [*before, *after]
    if after:  # After an edit, a retry or a late arrival, each new message has its own neighbours.
        found += [row for one in ordered[1:] for side in around(one, one) for row in side]
    distinct = {row.origin: row for row in found}
    return sorted(distinct.values(), key=lambda row: (row.time, row.origin))


def _utterance(
    tx: Transaction, row: Any, failed: Collection[str], question: str | None
) -> Utterance:
    text, alerted = message_rows.text_of(tx, row), row.raised_urgent or row.context is not None
    reply = reply_of(question, text or "")
    return Utterance(row.origin, row.id, row.time, text, alerted, frozenset(failed), reply)


def save(
    tx: Transaction,
    results: Mapping[int, Results],
    fingerprint: str,
    batch: Batch,
    findings: Sequence[Findings],
    alerting: Alerting,
) -> None:
    """Save the readings, together with the cases and alerts that reading in context raised."""
    done, failed = dict(results), set[int]()
    for conversation, found in zip(batch.conversations, findings, strict=True):
        if not _sources_are_kept(tx, found, batch.questions):
            # The rows stay in the queue, and are read again without what was erased.
            for arrival in conversation.arrivals:
                done.pop(arrival.version, None)
            continue
        failed |= found.failures.keys()
        for row, context in found.urgent.items():
            save_context(tx, context)
            reading_queue.raise_urgent(tx, {row: context.decision}, alerting)
    reading_queue.save_readings(tx, done, fingerprint, failed)
    _release_questions(tx, batch.questions.keys() & done.keys())


def _sources_are_kept(tx: Transaction, found: Findings, questions: Mapping[int, int]) -> bool:
    """Return False if a joined message or a question was erased while it was being read."""
    for row, context in found.urgent.items():
        parts = select(Row.origin).where(col(Row.origin).in_(context.messages))
        if {*tx.session.exec(parts)} != {*context.messages}:
            return False
        if context.kind == "reply" and tx.session.get(Row, questions[row]) is None:
            return False
    return True


def _release_questions(tx: Transaction, answers: Collection[int]) -> None:
    """Unlink the question from each answer that has now been read without a failure."""
    for answer in message_rows.rows_of(tx, answers) if answers else ():
        if answer.retry_at is None:
            question, answer.question_id = tx.session.get(Row, answer.question_id), None
            if question:
                drop_replaced(tx, question.origin)
