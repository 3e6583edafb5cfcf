"""Opens and raises cases, on a decision or a member's report."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, replace
from datetime import datetime, timedelta

from sqlmodel import col, select, update

from monitor.alerts import content, outbox
from monitor.alerts.content import with_context
from monitor.alerts.routes import Alerting, Routes
from monitor.cases import escalation
from monitor.plugin_api.communities import Community
from monitor.plugin_api.moderation import Alert
from monitor.plugin_api.results import Decision, Level, Review
from monitor.store import case_rows, member_rows
from monitor.store.contexts import completed_by
from monitor.store.database import Transaction
from monitor.store.tables import Case, Member, StoredMessage

log = logging.getLogger(__name__)
WEEK = timedelta(days=7)


def raise_case(tx: Transaction, row: StoredMessage, decision: Decision, alerting: Alerting) -> None:
    """Open or raise the case of the member who wrote `row`, and queue its alerts."""
    member = tx.session.get_one(Member, row.member_id)
    who = member_rows.identity(tx, member)
    community = alerting.community(who.community)
    concern = decision.level is Level.CONCERN
    shadow = concern and community.in_shadow(tx.now)
    case = case_rows.unresolved(tx, member.id)
    known = case is not None and concern and (shadow or not case.shadow or bool(case.holder_id))
    case = case or _open(tx, member)
    repeat = case.level == Level.URGENT
    _raise(tx, case, decision.level, decision.indicators)
    behind, origin = decision.messages or (row.origin,), col(StoredMessage.origin)
    new = origin.in_(behind) & col(StoredMessage.case_id).is_distinct_from(case.id)
    tx.session.exec(update(StoredMessage).where(new).values(case_id=case.id, unmarked=True))
    case_rows.save_details(tx, case, replace(case_rows.details(tx, case), only_reported=False))
    if known:
        return  # further evidence for the case's page, but no news
    case_rows.log_event(tx, case, "shadow" if shadow else str(decision.level))
    if shadow:
        case.shadow = True
        return

    if concern:
        due = case.concern_at = community.next_digest(_concern_due(tx, case, community))
    else:
        due = case.urgent_at = _urgent_due(tx, case, alerting.burst)
        if who.safety_net and case.safety_net_at is None:
            case.safety_net_at = tx.now + community.safety_net
    linked = tx.session.exec(select(StoredMessage).where(origin == behind[-1])).first() or row
    alert = replace(
        content.as_alert(tx, case),
        indicators=decision.indicators,
        link=tx.keys.open(linked.details, linked.key)["link"],
        time=linked.time,
        repeat=repeat,
    )
    alert = with_context(tx, alert, None if concern else completed_by(tx, row))
    _announce(tx, case, alert, due, alerting, digest=concern and community.digest_at is not None)


def report(
    tx: Transaction, community: str, message_id: str, link: str, level: Level, alerting: Alerting
) -> None:
    """A person's worry waits for no digest, cap or shadow mode. Who reported it is not kept."""
    key = tx.keys.lookup("message", community, message_id)
    row = tx.session.exec(select(StoredMessage).where(StoredMessage.key == key)).first()
    if row:
        member = tx.session.get_one(Member, row.member_id)
    else:
        user = case_rows.REPORTED + message_id
        member = member_rows.find(tx, community, user) or member_rows.add(tx, community, user)
    case = case_rows.unresolved(tx, member.id) or _open(tx, member)
    details = case_rows.details(tx, case)
    if link in details.reports and level <= case.level:
        return
    details.only_reported |= case.level == Level.NONE
    details.reports = [*(other for other in details.reports if other != link), link]
    case_rows.save_details(tx, case, details)
    _raise(tx, case, level, ("reported",))
    if row:
        row.case_id = case.id
    case_rows.log_event(tx, case, "reported")
    alert = replace(content.as_alert(tx, case), link=link, reason="reported")
    alert = with_context(tx, alert, None)
    _announce(tx, case, alert, tx.now, alerting, digest=False)


def observe(tx: Transaction, case: Case, risk: float, reviews: Mapping[str, Review]) -> None:
    """Keep the detectors' latest views with an open case."""
    details = case_rows.details(tx, case)
    details.risk = max(details.risk, risk)
    details.reviews |= {name: asdict(review) for name, review in reviews.items()}
    case_rows.save_details(tx, case, details)


def _open(tx: Transaction, member: Member) -> Case:
    case = Case(
        member_id=member.id,
        community=tx.keys.community(member_rows.identity(tx, member).community),
        level=Level.NONE,
        indicators=tx.keys.seal([], member.key),
        opened_at=tx.now,
    )
    tx.session.add(case)
    tx.session.flush()
    return case


def _raise(tx: Transaction, case: Case, level: Level, indicators: tuple[str, ...]) -> None:
    if level > case.level:
        case.waiting_since = case.escalate_at = None  # the graver case starts its own wait
        case.level = level
    shown = dict.fromkeys([*indicators, *case_rows.indicators(tx, case)])
    case.indicators = tx.keys.seal(list(shown), case_rows.member_of(tx, case).key)


def _announce(
    tx: Transaction, case: Case, alert: Alert, due: datetime, alerting: Alerting, digest: bool
) -> None:
    routes = Routes(tx, case, alerting)
    case.shadow = False
    if case.concern_at and case.concern_at > due:
        case.concern_at = None  # its held alert is replaced, so the place is free again
    targets = routes.team() if digest else routes.step(0)
    outbox.enqueue(tx, targets, alert, due, "digest" if digest else "alert")
    escalation.start(tx, case, due, routes.community)
    if not targets:
        log.warning("case %d: %s; its community has no notifier", case.id, alert.level)
    else:
        held = f"; its alert is due {due:%Y-%m-%d %H:%M} UTC" if due > tx.now else ""
        log.info("case %d: %s%s", case.id, alert.level, held)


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
