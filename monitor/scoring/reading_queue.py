"""The queue of messages to read. Results for a row that has been erased are discarded."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import bindparam
from sqlmodel import col, select, update
from sqlmodel.sql.expression import SelectOfScalar

from monitor.alerts.routes import Alerting
from monitor.cases.opening import raise_case
from monitor.engine.child import Failure
from monitor.engine.reading import Results, batches
from monitor.plugin_api.results import Decision, as_json
from monitor.store.database import Transaction, read_only
from monitor.store.message_rows import (
    DECIDED,
    columns,
    results_of,
    rows_of,
    scores_of,
    text_of,
    update_rows,
)
from monitor.store.tables import Stage
from monitor.store.tables import StoredMessage as Row

FIRST_RETRY = timedelta(seconds=30)
LONGEST_RETRY = timedelta(hours=6)
# Batches of retries and rereads are small, so that other background work soon gets its turn.
BACKGROUND_MESSAGES = 16
TURN_MESSAGES = 32  # what one member may have in a batch while many others wait

_JOB_COLUMNS = columns("id", "member_id", "key", "text", "readings")
_OLDEST_UNREAD = (
    columns("id")
    .where(col(Row.stage) == Stage.STORED, col(Row.member_id) == bindparam("member"))
    .order_by(col(Row.id))
    .limit(bindparam("most"))
)


@dataclass(frozen=True)
class Job:
    """A message to read, with the results that it already has."""

    row: int
    member: int
    text: str
    known: Results


@read_only
def unread(tx: Transaction, after: int, most: int, without: Collection[int] = ()) -> list[Job]:
    """Return up to `most` new messages, member by member, except those of the members `without`.

    Members take turns, starting after the one whose id is `after`, so that one member's flood
    delays nobody else. A turn has several messages, which then share the loading of their context.
    """
    is_waiting = Row.stage == Stage.STORED
    waiting = select(Row.member_id).where(is_waiting, col(Row.member_id).not_in(without)).distinct()
    members: list[int] = []
    for side in (col(Row.member_id) > after, col(Row.member_id) <= after):
        members += tx.session.exec(waiting.where(side).order_by(col(Row.member_id)).limit(most))
    if not members:
        return []
    connection = tx.session.connection()
    each = max(TURN_MESSAGES, most // len(members))
    order: list[int] = []
    for member in members:
        if len(order) >= most:
            break
        own = {"member": member, "most": min(each, most - len(order))}
        order += connection.execute(_OLDEST_UNREAD, own).scalars()
    rows = connection.execute(_JOB_COLUMNS.where(col(Row.id).in_(order)))
    jobs = {row.id: _job(tx, row) for row in rows}
    return [jobs[row] for row in order]


@read_only
def still_unread(tx: Transaction, row_id: int) -> list[Job]:
    """Return the row's job, or none if it has been erased."""
    return [_job(tx, row) for row in rows_of(tx, [row_id])]


@read_only
def due_for_retry(tx: Transaction) -> list[Job]:
    due = select(Row).where(col(Row.retry_at) <= tx.now, DECIDED)
    return _background(tx, due.order_by(col(Row.retry_at), col(Row.id)))


@read_only
def outdated(tx: Transaction, fingerprint: str, after: int) -> list[Job]:
    """Return messages whose text is still kept and was read by other models."""
    stale = select(Row).where(Row.id > after, Row.fingerprint != fingerprint)
    settled = stale.where(DECIDED, col(Row.retry_at).is_(None), col(Row.text).is_not(None))
    return _background(tx, settled.order_by(col(Row.id)))


def _background(tx: Transaction, rows: SelectOfScalar[Row]) -> list[Job]:
    jobs = [_job(tx, row) for row in tx.session.exec(rows.limit(BACKGROUND_MESSAGES))]
    return jobs[next(batches([job.text for job in jobs]), slice(0))]


def _job(tx: Transaction, row: Any) -> Job:
    return Job(row.id, row.member_id, text_of(tx, row) or "", results_of(tx, row))


def raise_urgent(tx: Transaction, decisions: Mapping[int, Decision], alerting: Alerting) -> None:
    """Open or raise cases for urgent rows. A message does so again only if its words change.

    A decision that names no messages stands for its row alone.
    """
    for row in rows_of(tx, decisions):
        if not row.raised_urgent or row.is_reworded:
            decision = decisions[row.id]
            # A part of a joined text that becomes urgent alone counts as a new urgent message.
            edited = row.is_reworded and (row.raised_urgent or bool(decision.messages))
            raised_by_triage = bool(decision.messages) and row.urgent_wording == row.wording
            raised = update(Row).where(col(Row.origin) == row.origin).values(raised_urgent=True)
            tx.session.exec(raised)
            if not raised_by_triage:
                raise_case(tx, row, decision, alerting, edited)


def save_readings(
    tx: Transaction, results: Mapping[int, Results], fingerprint: str, failed: Collection[int]
) -> None:
    """Save readings, and schedule a retry of any that failed.

    `failed` holds the rows whose reading in context failed, which are retried too.
    """
    tx.session.flush()
    changes = {}
    kept = columns("id", "key", "fingerprint", "attempts").where(col(Row.id).in_(results))
    for row in tx.session.connection().execute(kept).all():
        fails = _failed(results[row.id]) or row.id in failed
        changes[row.id] = {
            "readings": _sealed(tx, row.key, results[row.id]),
            "fingerprint": row.fingerprint or fingerprint,
            "stage": Stage.READ,
            "retry_at": _next_retry(tx, row.attempts) if fails else None,
            "attempts": row.attempts + fails,
        }
    update_rows(tx, changes)
    tx.session.expire_all()  # The caller may have loaded some of these rows.


def replace_readings(tx: Transaction, results: Mapping[int, Results], fingerprint: str) -> None:
    """Save readings made after a model change.

    Nothing is decided again. If a reading failed, the old one stays in use.
    """
    for row in rows_of(tx, results):
        if not _failed(results[row.id]):
            if row.evidence_id == row.id and row.original is None:
                # Its case goes on showing the scores that raised it.
                row.original = tx.keys.seal(scores_of(tx, row), row.key)
            row.readings, row.fingerprint = _sealed(tx, row.key, results[row.id]), fingerprint


def retry_now(tx: Transaction) -> None:
    """Make every retry due. This runs at start, since the cause of a failure may be fixed."""
    tx.session.exec(update(Row).where(col(Row.retry_at).is_not(None)).values(retry_at=tx.now))


@read_only
def unmarked(tx: Transaction) -> Job | None:
    """Return the newest piece of evidence whose words have yet to be highlighted."""
    due = select(Row).where(col(Row.unmarked), DECIDED)
    row = tx.session.exec(due.order_by(col(Row.id).desc()).limit(1)).first()
    return None if row is None else _job(tx, row)


def save_marks(tx: Transaction, row_id: int, marks: Sequence[tuple[int, int]]) -> None:
    if row := tx.session.get(Row, row_id):
        row.marks, row.unmarked = tx.keys.seal(marks, row.key), False


def retry_later(tx: Transaction, row: Row) -> None:
    row.retry_at, row.attempts = _next_retry(tx, row.attempts), row.attempts + 1


def _next_retry(tx: Transaction, attempts: int) -> datetime:
    return tx.now + min(FIRST_RETRY * (1 << min(attempts, 16)), LONGEST_RETRY)


def _failed(results: Results) -> bool:
    return any(isinstance(result, Failure) for result in results.values())


def _sealed(tx: Transaction, key: bytes, results: Results) -> bytes:
    kept = {name: r and as_json(r) for name, r in results.items() if not isinstance(r, Failure)}
    return tx.keys.seal(kept, key)
