"""Loads the messages behind a case, with the scores that they had as evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy.orm import aliased
from sqlmodel import col, exists, func, select
from sqlmodel.sql.expression import SelectOfScalar

from monitor.engine.conversation import ContextReading
from monitor.engine.reading import readings
from monitor.plugin_api.results import Reading
from monitor.store.contexts import completed_by, context_of
from monitor.store.database import Transaction
from monitor.store.message_rows import original_scores, saved_scores, scores_of, text_of
from monitor.store.tables import Case
from monitor.store.tables import StoredMessage as Row
from monitor.store.transcripts import is_transcript

HISTORY_MESSAGES = 200
MAX_EVIDENCE = 30  # Urgent and reported messages do not count towards this limit.
MAX_URGENT = 500

_NEWER = aliased(Row)
_IS_LATEST = ~exists().where(col(_NEWER.origin) == Row.origin, col(_NEWER.id) > Row.id)
_IS_NEWS = col(Row.news_revision).is_not(None)


@dataclass(frozen=True)
class Point:
    """The scores of a message, without its text."""

    time: datetime
    risk: float | None
    urgent: bool
    readings: Mapping[str, Reading]
    in_context: Mapping[str, Reading]  # The urgent reading that it completed, if any.

    @property
    def score(self) -> float | None:
        return max((reading.score for reading in self.readings.values()), default=None)

    @property
    def indicators(self) -> list[str]:
        return list(dict.fromkeys(n for r in self.readings.values() for n in r.indicators))


@dataclass(frozen=True)
class Edit:
    """An edit that was made after the message became evidence."""

    time: datetime
    has_original: bool  # The point has the scores from before the edit.
    after_closing: bool


@dataclass(frozen=True)
class Evidence:
    point: Point
    text: str | None  # None after retention has removed it, or if it was edited after closing.
    marks: list[tuple[int, int]]
    link: str | None
    id: int  # The id that `ContextReading.messages` uses.
    context: ContextReading | None  # The urgent reading that it was part of.
    revision: int | None  # The case's revision when it arrived, if it is urgent or reported.
    edit: Edit | None
    support: bool  # It was written in a support topic.
    is_transcript: bool


def latest_versions(case: Case) -> SelectOfScalar[Row]:
    return select(Row).where(Row.case_id == case.id, _IS_LATEST)


def evidence(tx: Transaction, case: Case) -> list[Evidence]:
    """Return the urgent and reported messages and then the latest others, each newest first."""
    others = _newest_first(latest_versions(case).where(~_IS_NEWS)).limit(MAX_EVIDENCE)
    return [item(tx, case, row) for row in [*_news(tx, case), *tx.session.exec(others)]]


def history(tx: Transaction, case: Case) -> list[Point]:
    """Return the member's latest messages until closing and the urgent ones, oldest first."""
    in_time = col(Row.received_at) <= (case.resolved_at or tx.now)
    theirs = select(Row).where(
        Row.member_id == case.member_id, _IS_LATEST, in_time | (col(Row.case_id) == case.id)
    )
    latest = tx.session.exec(_newest_first(theirs).limit(HISTORY_MESSAGES)).all()
    rows = {row.origin: row for row in (*latest, *_news(tx, case))}.values()
    return [_point(tx, case, row) for row in sorted(rows, key=lambda r: (r.time, r.origin))]


def item(tx: Transaction, case: Case, row: Row) -> Evidence:
    hidden, edit = _written_after_closing(case, row), None
    if row.is_edited_evidence:
        edit = Edit(row.edited_at or row.received_at, bool(original_scores(tx, row)), hidden)
    return Evidence(
        point=_point(tx, case, row),
        text=None if hidden else text_of(tx, row),
        marks=tx.keys.open(row.marks, row.key) if row.marks and not edit else [],
        link=tx.keys.open(row.details, row.key)["link"],
        id=row.origin,
        context=context_of(tx, row),
        revision=row.news_revision,
        edit=edit,
        support=row.support,
        is_transcript=is_transcript(tx, row),
    )


def _news(tx: Transaction, case: Case) -> Sequence[Row]:
    """Return the urgent and reported messages.

    Messages that were read together share a revision, so the limit never separates them.
    """
    revisions = select(Row.news_revision).where(Row.case_id == case.id, _IS_NEWS).distinct()
    latest = revisions.order_by(col(Row.news_revision).desc()).limit(MAX_URGENT).subquery()
    oldest = select(func.min(latest.c.news_revision)).scalar_subquery()
    shown = latest_versions(case).where(col(Row.news_revision) >= oldest)
    return tx.session.exec(_newest_first(shown.order_by(col(Row.news_revision).desc()))).all()


def _newest_first(rows: SelectOfScalar[Row]) -> SelectOfScalar[Row]:
    return rows.order_by(col(Row.time).desc(), col(Row.origin).desc())


def _written_after_closing(case: Case, row: Row) -> bool:
    return case.resolved_at is not None and row.received_at > case.resolved_at


def _point(tx: Transaction, case: Case, row: Row) -> Point:
    scores = original_scores(tx, row) or saved_scores(tx, row)
    if scores is None:
        scores = {} if _written_after_closing(case, row) else scores_of(tx, row)
    found = {name: r and Reading(**r) for name, r in (scores.get("scores") or {}).items()}
    in_context = context.readings if (context := completed_by(tx, row)) else {}
    return Point(row.time, scores.get("risk"), row.raised_urgent, readings(found), in_context)
