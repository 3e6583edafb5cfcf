"""Cases: opened or raised by a decision, closed by a verdict."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlmodel import col, delete, func, select, update

from monitor.communities import Community
from monitor.platforms import Alert
from monitor.results import Decision, Level
from monitor.store import outbox
from monitor.store.database import Transaction
from monitor.store.members import identity
from monitor.store.tables import Case, Member, Outgoing, Stage, StoredMessage

log = logging.getLogger(__name__)
Verdict = Literal["reached_out", "false_alarm", "no_action"]
WEEK = timedelta(days=7)


@dataclass(frozen=True)
class Alerting:
    destinations: Callable[[str], Mapping[str, str]]  # for a community, by notifier
    community: Callable[[str], Community]
    burst: timedelta  # further urgent messages within this time share one alert


def raise_case(tx: Transaction, row: StoredMessage, decision: Decision, alerting: Alerting) -> None:
    """Open or raise the case of the member who wrote `row`, and queue its alerts."""
    member = tx.session.get_one(Member, row.member_id)
    unresolved = select(Case).where(Case.member_id == member.id, Case.status != "resolved")
    case = tx.session.exec(unresolved).first()
    if case and decision.level is Level.CONCERN:
        return
    who = identity(tx, member)
    if case is None:
        case = Case(
            member_id=member.id,
            community=tx.keys.lookup("community", who.community),
            level=Level.NONE,
            indicators=tx.keys.seal([], member.key),
            opened_at=tx.now,
        )
        tx.session.add(case)
        tx.session.flush()

    repeat = case.level == Level.URGENT
    if decision.level is Level.URGENT:
        due = case.urgent_at = _urgent_due(tx, case, alerting.burst)
        if case.concern_at and case.concern_at > tx.now:
            case.concern_at = None  # its held alert is replaced, so the place is free again
    else:
        due = case.concern_at = _concern_due(tx, case, alerting.community(who.community))
    case.level = decision.level
    indicators = [*decision.indicators, *tx.keys.open(case.indicators, member.key)]
    case.indicators = tx.keys.seal(list(dict.fromkeys(indicators)), member.key)

    behind = decision.messages or (row.origin,)
    origin = col(StoredMessage.origin)
    tx.session.exec(update(StoredMessage).where(origin.in_(behind)).values(case_id=case.id))
    linked = tx.session.exec(select(StoredMessage).where(origin == behind[-1])).first() or row
    alert = Alert(
        case=case.id,
        community=who.community,
        user=who.user,
        name=who.name or who.user,
        level=decision.level,
        indicators=decision.indicators,
        link=tx.keys.open(linked.details, linked.key)["link"],
        time=linked.time,
        repeat=repeat,
    )
    destinations = alerting.destinations(who.community)
    for notifier, destination in destinations.items():
        outbox.enqueue(tx, notifier, destination, alert, due)
    if not destinations:
        log.warning("case %d: %s; its community has no notifier", case.id, decision.level)
    else:
        held = f"; its alert is due {due:%Y-%m-%d %H:%M} UTC" if due > tx.now else ""
        log.info("case %d: %s%s", case.id, decision.level, held)


def _urgent_due(tx: Transaction, case: Case, burst: timedelta) -> datetime:
    """Now; or, soon after another urgent alert, when the burst is over."""
    if case.urgent_at is None:
        return tx.now
    return case.urgent_at if case.urgent_at > tx.now else max(tx.now, case.urgent_at + burst)


def _concern_due(tx: Transaction, case: Case, community: Community) -> datetime:
    """Now; or, in a support community past its weekly cap, when a place comes free."""
    if community.kind != "support":
        return tx.now
    recent = select(Case.concern_at).where(
        Case.community == case.community, col(Case.concern_at) > tx.now - WEEK
    )
    latest_first = recent.order_by(col(Case.concern_at).desc())
    full = tx.session.exec(latest_first.offset(community.weekly_cap - 1).limit(1)).first()
    return full + WEEK if full else tx.now


def resolve(tx: Transaction, case_id: int, verdict: Verdict) -> dict[str, Any] | None:
    """Close a case. What had been read by now cannot open another; what is unread still can."""
    case = tx.session.get(Case, case_id)
    if case is None:
        return None
    member = tx.session.get_one(Member, case.member_id)
    case.verdict = verdict
    if case.status != "resolved":
        case.status, case.resolved_at = "resolved", tx.now
        read = select(func.max(StoredMessage.id)).where(
            StoredMessage.member_id == member.id, StoredMessage.stage != Stage.STORED
        )
        member.judged_through = tx.session.exec(read).one() or member.judged_through
        member.review = None
        if case.concern_at and case.concern_at > tx.now:
            case.concern_at = None
            tx.session.exec(delete(Outgoing).where(col(Outgoing.case_id) == case.id))
    return _summary(tx, case, member)


def page(tx: Transaction, after: int, size: int) -> list[dict[str, Any]]:
    query = select(Case, Member).join(Member).where(Case.id > after).order_by(col(Case.id))
    return [_summary(tx, case, member) for case, member in tx.session.exec(query.limit(size))]


def detail(tx: Transaction, case_id: int) -> dict[str, Any] | None:
    """A case with the indicators and the ids of the messages behind it, but no text."""
    case = tx.session.get(Case, case_id)
    if case is None:
        return None
    member = tx.session.get_one(Member, case.member_id)
    behind = select(StoredMessage).where(StoredMessage.case_id == case.id)
    rows = tx.session.exec(behind.order_by(col(StoredMessage.time), col(StoredMessage.origin)))
    return _summary(tx, case, member) | {
        "verdict": case.verdict,
        "indicators": tx.keys.open(case.indicators, member.key),
        "messages": list(dict.fromkeys(tx.keys.open(row.details, row.key)["id"] for row in rows)),
    }


def _summary(tx: Transaction, case: Case, member: Member) -> dict[str, Any]:
    who = identity(tx, member)
    return {
        "id": case.id,
        "community": who.community,
        "user": who.user,
        "level": str(Level(case.level)),
        "status": case.status,
    }
