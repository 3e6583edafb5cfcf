"""All that a moderator may see of one case. A closed case shows nothing written since."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from monitor.alerts import routes
from monitor.cases import listing
from monitor.engine.conversation import ContextReading
from monitor.engine.core import readings
from monitor.plugin_api.moderation import Moderator
from monitor.plugin_api.results import Reading
from monitor.store import case_rows
from monitor.store.contexts import completed_by, context_of
from monitor.store.database import Transaction
from monitor.store.member_rows import Identity
from monitor.store.message_rows import results_of, text_of
from monitor.store.tables import Case, StoredMessage, UnreadMedia
from monitor.team import accounts, audit, permissions

HISTORY_MESSAGES = 200
MOST_EVIDENCE = 30


@dataclass(frozen=True)
class Point:
    """A message without its words."""

    time: datetime
    risk: float | None
    urgent: bool
    readings: Mapping[str, Reading]
    in_context: Mapping[str, Reading]  # the urgent reading that it completed, if any


@dataclass(frozen=True)
class Evidence:
    point: Point
    text: str | None  # None once retention has taken it
    marks: list[tuple[int, int]]
    link: str | None
    id: int  # as `ContextReading.messages` names it
    context: ContextReading | None  # the urgent reading that it was part of


@dataclass(frozen=True)
class Event:
    time: datetime
    kind: str
    by: str | None
    text: str | None


@dataclass(frozen=True)
class CaseFile:
    line: listing.CaseLine
    who: Identity
    holder_id: int | None
    follow_up_at: datetime | None
    reminded: bool
    history: list[Point]
    evidence: list[Evidence]  # newest first
    reviews: Mapping[str, Mapping[str, Any]]
    reports: list[str]
    unread: Counter[str]
    events: list[Event]
    earlier: list[listing.CaseLine]
    usual: Moderator | None
    team: list[Moderator]


def casefile(tx: Transaction, me: Moderator, case_id: int) -> CaseFile:
    case = permissions.permitted(tx, me, case_id)
    audit.record_view(tx, me, "saw_case", case)
    who, details, until = (
        case_rows.who(tx, case),
        case_rows.details(tx, case),
        case.resolved_at or tx.now,
    )
    theirs = select(StoredMessage).where(
        StoredMessage.member_id == case.member_id, StoredMessage.received_at <= until
    )
    theirs = theirs.order_by(col(StoredMessage.time).desc(), col(StoredMessage.id).desc())
    # Or a moderator could see anyone's scores by reporting one of their messages.
    history = tx.session.exec(theirs.limit(0 if details.only_reported else HISTORY_MESSAGES)).all()
    unread = select(UnreadMedia.kind).where(
        UnreadMedia.member_id == case.member_id, UnreadMedia.received_at <= until
    )
    earlier = select(Case).where(Case.member_id == case.member_id, Case.id < case.id)
    return CaseFile(
        line=listing.line(tx, case),
        who=who,
        holder_id=case.holder_id,
        follow_up_at=case.follow_up_at,
        reminded=case.reminded,
        history=[_point(tx, row) for row in reversed(history)],
        evidence=_latest_evidence(tx, theirs.where(StoredMessage.case_id == case.id)),
        reviews={} if details.only_reported else details.reviews,
        reports=details.reports,
        unread=Counter(tx.session.exec(unread)),
        events=_events(tx, case),
        earlier=[
            listing.line(tx, c)
            for c in tx.session.exec(earlier.order_by(col(Case.id).desc())).all()
        ],
        usual=routes.usual(tx, case),
        team=accounts.team(tx, who.community),
    )


def _events(tx: Transaction, case: Case) -> list[Event]:
    return [
        Event(event.time, event.kind, accounts.name_of(tx, event.account_id), text)
        for event, text in case_rows.events(tx, case)
    ]


def _point(tx: Transaction, row: StoredMessage) -> Point:
    risk = tx.keys.open(row.decision, row.key)["score"] if row.decision else None
    in_context = context.readings if (context := completed_by(tx, row)) else {}
    return Point(row.time, risk, row.raised_urgent, readings(results_of(tx, row)), in_context)


def _latest_evidence(tx: Transaction, behind: SelectOfScalar[StoredMessage]) -> list[Evidence]:
    """The limit never parts messages that were read together."""
    latest = [_evidence(tx, row) for row in tx.session.exec(behind.limit(MOST_EVIDENCE)).all()]
    parts = {part for item in latest if item.context for part in item.context.messages}
    if cut_off := parts - {item.id for item in latest}:
        rows = tx.session.exec(behind.where(col(StoredMessage.origin).in_(cut_off))).all()
        latest += [_evidence(tx, row) for row in rows]
    return latest


def _evidence(tx: Transaction, row: StoredMessage) -> Evidence:
    marks = tx.keys.open(row.marks, row.key) if row.marks else []
    link = tx.keys.open(row.details, row.key)["link"]
    return Evidence(_point(tx, row), text_of(tx, row), marks, link, row.origin, context_of(tx, row))
