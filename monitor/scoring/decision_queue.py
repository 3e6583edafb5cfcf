"""The queue of messages that have been read and await a decision.

This module loads each member's window for the engine, and saves what the engine decides.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy
from sqlalchemy import bindparam
from sqlmodel import col, select

from monitor.alerts.routes import Alerting
from monitor.cases.opening import observe, raise_case, record_edit
from monitor.engine.core import Step
from monitor.engine.history import History, LastReview, text_key
from monitor.engine.reading import readings
from monitor.members.versions import drop_replaced
from monitor.plugin_api.results import Entry, Level, as_json, review_fields, review_from
from monitor.scoring.reading_queue import retry_later
from monitor.store.contexts import completed_by
from monitor.store.database import Transaction, read_only
from monitor.store.member_rows import identity
from monitor.store.message_rows import (
    DECIDED,
    EncryptedRow,
    Version,
    columns,
    results_of,
    text_of,
    update_rows,
)
from monitor.store.tables import Case, Member, Stage
from monitor.store.tables import StoredMessage as Row

# A batch ends after this many entries of members' windows, since an alert needs the store too.
MAX_ENTRIES = 3000

# These are built once, because building them takes longer than running them.
_WAITING = columns(*Version._fields, "member_id", "context", "support").where(
    col(Row.stage) == Stage.READ
)
_MEMBERS = sqlalchemy.select(
    *map(col, (Member.id, Member.key, Member.identity, Member.judged_through, Member.review))
)
_NEWEST_DECIDED = (
    columns(*Version._fields)
    .where(col(Row.member_id) == bindparam("member"), DECIDED)
    .where(col(Row.support) == bindparam("support"))
    .order_by(col(Row.time).desc(), col(Row.origin).desc(), col(Row.id).desc())
    .limit(bindparam("most"))
)


@dataclass(frozen=True)
class DecisionJob:
    """A member's messages that await a decision."""

    member: int
    community: str
    judged_through: int
    rows: list[int]  # The row id of each of `history.arrivals`.
    history: History
    support: bool  # They are in a support topic, whose messages have a window of their own.


@read_only
def undecided(
    tx: Transaction,
    window: int,
    detectors: Collection[str],
    text_floor: float | None,
    most: int,
    without: Collection[int] = (),
    only: int | None = None,
) -> list[DecisionJob]:
    """Load up to `most` waiting messages, grouped by member, except for the members `without`.

    With `only`, load that member's messages up to the first that may need a review. Reviews need
    the text of messages that score at least `text_floor`. None means that no text is needed.
    """

    def needs_text(found: Entry) -> bool:
        return text_floor is not None and found.score >= text_floor

    whose = col(Row.member_id).not_in(without) if only is None else col(Row.member_id) == only
    waiting = _WAITING.where(whose).order_by(col(Row.id)).limit(most)
    by_member: dict[int, list[Any]] = {}
    for row in tx.session.connection().execute(waiting):
        by_member.setdefault(row.member_id, []).append(row)
    members = _members(tx, by_member) if by_member else {}
    entries: dict[int, Entry] = {}
    jobs = []
    for member_id, arrivals in by_member.items():
        if len(entries) > MAX_ENTRIES:
            break
        support = arrivals[0].support
        del arrivals[next((n for n, r in enumerate(arrivals) if r.support != support), most) :]
        member, past = members[member_id], decided_rows(tx, member_id, window, support)
        entries |= {r.id: entry(tx, r, detectors, member.judged_through) for r in past + arrivals}
        if only is not None:
            costly = (n for n, row in enumerate(arrivals, 1) if needs_text(entries[row.id]))
            del arrivals[next(costly, len(arrivals)) :]
        # An old version that is retried after its edit was decided must not replace the edit.
        newest = {row.origin: row.id for row in past}
        history = History(
            [entries[row.id] for row in past],
            [entries[max(row.id, newest.get(row.origin, 0))] for row in arrivals],
            reviewed=_last_review(tx, member),
            contexts={row.origin: own for row in arrivals if (own := completed_by(tx, row))},
        )
        versions: list[EncryptedRow] = [*past, *arrivals]
        wanted = [version for version in versions if needs_text(entries[version.id])]
        texts = {text_key(entries[version.id]): text_of(tx, version) for version in wanted}
        history.texts = {key: text for key, text in texts.items() if text is not None}
        community, ids = identity(tx, member).community, [row.id for row in arrivals]
        jobs.append(DecisionJob(member_id, community, member.judged_through, ids, history, support))
    return jobs


def decided_rows(
    tx: Transaction, member_id: int, limit: int, support: bool = False
) -> list[Version]:
    """Return the latest decided version of a member's newest messages, oldest first."""
    values = {"member": member_id, "most": limit, "support": support}
    rows = tx.session.connection().execute(_NEWEST_DECIDED, values)
    return list({v.origin: v for v in map(Version._make, reversed(rows.all()))}.values())


def entry(
    tx: Transaction, row: EncryptedRow, detectors: Collection[str], judged_through: int = 0
) -> Entry:
    found = {name: r for name, r in readings(results_of(tx, row)).items() if name in detectors}
    digest = tx.keys.open(row.details, row.key)["digest"]
    return Entry(row.origin, row.time, digest, found, row.origin <= judged_through)


def save_decisions(
    tx: Transaction, outcomes: Sequence[tuple[DecisionJob, Sequence[Step]]], alerting: Alerting
) -> None:
    """Save decisions in the same transaction as their cases and alerts.

    A job's rows after its last step stay in the queue.
    """
    members = _members(tx, [job.member for job, _ in outcomes])
    ids = [row for job, _ in outcomes for row in job.rows]
    # Most rows are first versions that have never failed, and need only their decision saved.
    plain = select(Row.id, Row.key).where(Row.origin == Row.id, Row.attempts == 0)
    plain_keys = dict(tx.session.exec(plain.where(col(Row.id).in_(ids))).all())
    saved, changes = {}, {}
    for job, steps in outcomes:
        member = members.get(job.member)
        if not steps or member is None or member.judged_through != job.judged_through:
            # The member has been erased, or a verdict means that these must be decided again.
            continue
        saved[member.id] = steps
        if (last := job.history.reviewed).key:
            reviews = {name: review_fields(review) for name, review in last.reviews.items()}
            sealed = tx.keys.seal([last.key, reviews, last.settled], member.key)
            tx.session.get_one(Member, member.id).review = sealed
        for number, step in zip(job.rows, steps, strict=False):
            if number in plain_keys and not (step.decision.level or step.failures):
                decision = tx.keys.seal(as_json(step.decision), plain_keys[number])
                changes[number] = {"stage": Stage.DECIDED, "decision": decision}
            elif row := tx.session.get(Row, number):
                update_rows(tx, changes)  # A case or an edit must see the earlier decisions.
                changes = {}
                _save_decision(tx, row, step, alerting)
    update_rows(tx, changes)
    open_cases = select(Case).where(col(Case.member_id).in_(saved), Case.status != "resolved")
    for case in tx.session.exec(open_cases).all():
        steps = saved[case.member_id]
        latest = {name: review for step in steps for name, review in step.weighed.items()}
        effects = {name: effect for step in steps for name, effect in step.effects.items()}
        observe(tx, case, max(step.risk for step in steps), latest, effects, alerting)


def _save_decision(tx: Transaction, row: Row, step: Step, alerting: Alerting) -> None:
    row.stage = Stage.DECIDED
    row.decision = tx.keys.seal(as_json(step.decision), row.key)
    if not row.attempts:
        record_edit(tx, row, alerting)
    if step.failures and row.retry_at is None:
        retry_later(tx, row)
    if step.decision.level is Level.CONCERN:
        raise_case(tx, row, step.decision, alerting)
    if row.origin != row.id or row.attempts:
        drop_replaced(tx, row.origin)


def _members(tx: Transaction, ids: Collection[int]) -> dict[int, Any]:
    found = tx.session.connection().execute(_MEMBERS.where(col(Member.id).in_(ids)))
    return {member.id: member for member in found}


def _last_review(tx: Transaction, member: Member) -> LastReview:
    if not member.review:
        return LastReview()
    key, reviews, settled = tx.keys.open(member.review, member.key)
    return LastReview(key, {name: review_from(r) for name, r in reviews.items()}, settled)
