"""The queue of messages: stored, then read, then decided. Erased rows drop out at each commit."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement
from sqlmodel import col, delete, func, select, update

from monitor.engine.child import Failure
from monitor.engine.core import BATCH_MESSAGES, Results, Step, batches, readings
from monitor.engine.history import History, text_key
from monitor.results import Decision, Entry, Level, Reading, review_from
from monitor.store.cases import observe, raise_case
from monitor.store.database import Transaction
from monitor.store.members import identity
from monitor.store.routes import Alerting
from monitor.store.tables import Member, Stage
from monitor.store.tables import StoredMessage as Row

FIRST_RETRY = timedelta(seconds=30)
LONGEST_RETRY = timedelta(hours=6)
# Few, because old messages must not keep new ones waiting.
BACKGROUND_MESSAGES = 16
TURN_MESSAGES = 16  # of one member in a batch


@dataclass(frozen=True)
class Job:
    """A message to read, with the results that it already has."""

    row: int
    member: int
    text: str
    known: Results


@dataclass(frozen=True)
class Turn:
    """A member's messages that await a decision."""

    member: int
    community: str
    judged_through: int
    rows: list[int]  # one for each of the history's arrivals
    history: History


def unread(tx: Transaction, after: int, most: int) -> list[Job]:
    """Members take turns, going on from the one `after`, so that a flood keeps no one waiting."""
    waiting = select(Row.member_id).where(Row.stage == Stage.STORED).distinct()
    members: list[int] = []
    for side in (col(Row.member_id) > after, col(Row.member_id) <= after):
        members += tx.session.exec(waiting.where(side).order_by(col(Row.member_id)).limit(most))
    places = {member: place for place, member in enumerate(members[:most])}
    rank = func.row_number().over(partition_by=col(Row.member_id), order_by=col(Row.id))
    ranked = select(Row.id, Row.member_id, rank.label("rank"))
    own = ranked.where(Row.stage == Stage.STORED, col(Row.member_id).in_(places)).subquery()
    first = tx.session.connection().execute(own.select().where(own.c.rank <= TURN_MESSAGES)).all()
    order = [row.id for row in sorted(first, key=lambda row: (row.rank, places[row.member_id]))]
    jobs = {row.id: _job(tx, row) for row in _rows(tx, order[:most])}
    return _one_batch([jobs[row] for row in order[:most]], most)


def due_for_retry(tx: Transaction) -> list[Job]:
    due = (col(Row.retry_at) <= tx.now) & (col(Row.stage) == Stage.DECIDED)
    return _jobs(tx, due, BACKGROUND_MESSAGES)


def outdated(tx: Transaction, fingerprint: str, after: int) -> list[Job]:
    """Kept texts that other models read."""
    stale = (col(Row.id) > after) & (col(Row.fingerprint) != fingerprint)
    settled = (col(Row.stage) == Stage.DECIDED) & col(Row.retry_at).is_(None)
    return _jobs(tx, stale & settled & col(Row.text).is_not(None), BACKGROUND_MESSAGES)


def _jobs(tx: Transaction, where: ColumnElement[bool], limit: int) -> list[Job]:
    rows = tx.session.exec(select(Row).where(where).order_by(col(Row.id)).limit(limit))
    return _one_batch([_job(tx, row) for row in rows], limit)


def _job(tx: Transaction, row: Row) -> Job:
    return Job(row.id, row.member_id, text_of(tx, row) or "", results_of(tx, row))


def _one_batch(jobs: list[Job], most: int) -> list[Job]:
    return jobs[next(batches([job.text for job in jobs], max(most // BATCH_MESSAGES, 1)), slice(0))]


def raise_urgent(tx: Transaction, decisions: Mapping[int, Decision], alerting: Alerting) -> None:
    """Open or raise cases for urgent rows. A message does so once, however often it is edited."""
    for row in _rows(tx, decisions):
        if not row.raised_urgent:
            raised = update(Row).where(col(Row.origin) == row.origin).values(raised_urgent=True)
            tx.session.exec(raised)
            decision = replace(decisions[row.id], messages=(row.origin,))
            raise_case(tx, row, decision, alerting)


def save_readings(tx: Transaction, results: Mapping[int, Results], fingerprint: str) -> None:
    for row in _rows(tx, results):
        row.readings = _sealed(tx, row, results[row.id])
        row.fingerprint = row.fingerprint or fingerprint
        row.stage, row.retry_at = Stage.READ, None
        if _failed(results[row.id]):
            _retry_later(tx, row)


def replace_readings(tx: Transaction, results: Mapping[int, Results], fingerprint: str) -> None:
    """After a model change. Nothing is decided again, and where reading failed the old serves."""
    for row in _rows(tx, results):
        if not _failed(results[row.id]):
            row.readings, row.fingerprint = _sealed(tx, row, results[row.id]), fingerprint


def retry_now(tx: Transaction) -> None:
    """At start: whatever made them fail may have been mended."""
    tx.session.exec(update(Row).where(col(Row.retry_at).is_not(None)).values(retry_at=tx.now))


def undecided(
    tx: Transaction, window: int, detectors: Collection[str], text_floor: float | None, most: int
) -> list[Turn]:
    """`text_floor` is the score from which a message's text is needed, if any is."""

    def is_telling(found: Entry) -> bool:
        return text_floor is not None and found.score >= text_floor

    waiting = select(Row).where(Row.stage == Stage.READ).order_by(col(Row.id))
    by_member: dict[int, list[Row]] = {}
    entries: dict[int, Entry] = {}
    for row in tx.session.exec(waiting.limit(most)).all():
        by_member.setdefault(row.member_id, []).append(row)
        judged_through = tx.session.get_one(Member, row.member_id).judged_through
        entries[row.id] = entry(tx, row, detectors, judged_through)
        if is_telling(entries[row.id]):
            break  # its review may take seconds, and no urgent message is read meanwhile
    turns = []
    for member_id, arrivals in by_member.items():
        member = tx.session.get_one(Member, member_id)
        past = decided_rows(tx, member_id, window)
        entries |= {row.id: entry(tx, row, detectors, member.judged_through) for row in past}
        # An old version that is retried after its edit was decided must not replace the edit.
        newest = {row.origin: row.id for row in past}
        history = History(
            [entries[row.id] for row in past],
            [entries[max(row.id, newest.get(row.origin, 0))] for row in arrivals],
        )
        wanted = [row for row in past + arrivals if is_telling(entries[row.id])]
        texts = {text_key(entries[row.id]): text_of(tx, row) for row in wanted}
        history.texts = {key: text for key, text in texts.items() if text is not None}
        if member.review:
            history.reviewed, reviews = tx.keys.open(member.review, member.key)
            history.reviews = {name: review_from(fields) for name, fields in reviews.items()}
        community = identity(tx, member).community
        rows = [row.id for row in arrivals]
        turns.append(Turn(member_id, community, member.judged_through, rows, history))
    return turns


def decided_rows(tx: Transaction, member_id: int, limit: int) -> list[Row]:
    """The latest decided version of a member's newest messages, oldest first."""
    newest_first = (
        select(Row)
        # "+ 0" keeps SQLite on the member's index: nearly every row is decided.
        .where(Row.member_id == member_id, col(Row.stage) + 0 == Stage.DECIDED)
        .order_by(col(Row.time).desc(), col(Row.origin).desc(), col(Row.id).desc())
    )
    rows = reversed(tx.session.exec(newest_first.limit(limit)).all())
    return list({row.origin: row for row in rows}.values())


def entry(tx: Transaction, row: Row, detectors: Collection[str], judged_through: int = 0) -> Entry:
    found = {name: r for name, r in readings(results_of(tx, row)).items() if name in detectors}
    digest = tx.keys.open(row.details, row.key)["digest"]
    return Entry(row.origin, row.time, digest, found, row.origin <= judged_through)


def save_decisions(
    tx: Transaction, outcomes: Sequence[tuple[Turn, Sequence[Step]]], alerting: Alerting
) -> None:
    """Decisions, their cases and their alerts commit together."""
    for turn, steps in outcomes:
        member = tx.session.get(Member, turn.member)
        if member is None or member.judged_through != turn.judged_through:
            continue  # erased meanwhile; or given a verdict, and then these are decided again
        reviews = {name: asdict(review) for name, review in turn.history.reviews.items()}
        if turn.history.reviewed:
            member.review = tx.keys.seal([turn.history.reviewed, reviews], member.key)
        by_row = dict(zip(turn.rows, steps, strict=True))
        for row in _rows(tx, by_row):
            step = by_row[row.id]
            row.stage = Stage.DECIDED
            row.decision = tx.keys.seal(asdict(step.decision), row.key)
            if step.failures and row.retry_at is None:
                _retry_later(tx, row)
            if step.decision.level is Level.CONCERN:
                raise_case(tx, row, step.decision, alerting)
            if row.origin != row.id or row.attempts:
                _drop_old_versions(tx, row.origin)
        latest = {name: review for step in steps for name, review in step.reviews.items()}
        observe(tx, member.id, max(step.risk for step in steps), latest)


def unmarked(tx: Transaction) -> Job | None:
    """The newest message behind a case whose telling words have yet to be found."""
    due = select(Row).where(col(Row.unmarked), col(Row.stage) + 0 == Stage.DECIDED)
    row = tx.session.exec(due.order_by(col(Row.id).desc()).limit(1)).first()
    return None if row is None else _job(tx, row)


def save_marks(tx: Transaction, row_id: int, marks: Sequence[tuple[int, int]]) -> None:
    if row := tx.session.get(Row, row_id):
        row.marks, row.unmarked = tx.keys.seal(marks, row.key), False


def _drop_old_versions(tx: Transaction, origin: int) -> None:
    decided = (col(Row.origin) == origin) & (col(Row.stage) + 0 == Stage.DECIDED)
    newest = tx.session.exec(select(func.max(Row.id)).where(decided)).one()
    tx.session.exec(delete(Row).where(decided, col(Row.id) < newest, col(Row.retry_at).is_(None)))


def _rows(tx: Transaction, ids: Collection[int]) -> Sequence[Row]:
    return tx.session.exec(
        select(Row).where(col(Row.id).in_(list(ids))).order_by(col(Row.id))
    ).all()


def _retry_later(tx: Transaction, row: Row) -> None:
    row.retry_at = tx.now + min(FIRST_RETRY * 2 ** min(row.attempts, 16), LONGEST_RETRY)
    row.attempts += 1


def _failed(results: Results) -> bool:
    return any(isinstance(result, Failure) for result in results.values())


def text_of(tx: Transaction, row: Row) -> str | None:
    return None if row.text is None else str(tx.keys.open(row.text, row.key))


def results_of(tx: Transaction, row: Row) -> Results:
    stored: dict[str, Any] = tx.keys.open(row.readings, row.key) if row.readings else {}
    return {name: fields and Reading(**fields) for name, fields in stored.items()}


def _sealed(tx: Transaction, row: Row, results: Results) -> bytes:
    kept = {name: r and asdict(r) for name, r in results.items() if not isinstance(r, Failure)}
    return tx.keys.seal(kept, row.key)
