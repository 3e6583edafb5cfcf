"""What happens when nobody answers. Every deadline is a column of the case."""

from dataclasses import replace
from datetime import datetime

from sqlmodel import col, or_, select

from monitor.alerts import content, outbox, sent_alerts
from monitor.alerts.routes import Alerting, Route, Routes
from monitor.plugin_api.communities import Community
from monitor.plugin_api.moderation import Reason
from monitor.plugin_api.results import Level
from monitor.store import case_rows
from monitor.store.database import Transaction
from monitor.store.tables import Case, OutboxEntry
from monitor.team import accounts

CASES_AT_ONCE = 50


def start(tx: Transaction, case: Case, alerted: datetime, community: Community) -> None:
    """The case needs an answer. One that is climbing already is not put back."""
    if case.escalate_at is None:
        case.step = 0
    later = alerted + community.escalation_delay(case.level)
    case.escalate_at = min(case.escalate_at or later, later)
    case.waiting_since = min(case.waiting_since or alerted, alerted)
    if case.claim_expires_at:
        case.claim_expires_at = min(
            case.claim_expires_at, alerted + community.claim_timeout(case.level)
        )
    sent_alerts.mark_outdated(tx, case)


def unassign(tx: Transaction, case: Case, community: Community) -> None:
    """Nobody holds the case any more, so the safety net is spread again too."""
    case.status, case.holder_id, case.claim_expires_at = "open", None, None
    start(tx, case, tx.now, community)
    if case.urgent_at and case_rows.who(tx, case).safety_net:
        case.safety_net_at = case.safety_net_at or tx.now + community.safety_net


def stop(tx: Transaction, case: Case) -> None:
    """A moderator has answered."""
    if case.claim_seconds is None and case.waiting_since:
        case.claim_seconds = max((tx.now - case.waiting_since).total_seconds(), 0)
    case.waiting_since = case.escalate_at = case.safety_net_at = None
    outbox.answered(tx, case)


def send_reminder(tx: Transaction, case: Case, routes: list[Route], reason: Reason) -> None:
    alert = replace(content.as_alert(tx, case), reason=reason, repeat=True)
    outbox.enqueue(tx, routes, alert, tx.now, is_reminder=True)


def run_due(tx: Transaction, alerting: Alerting) -> bool:
    """Act on deadlines that have passed; say whether there were any."""
    deadlines = (Case.escalate_at, Case.claim_expires_at, Case.safety_net_at, Case.follow_up_at)
    due = select(Case).where(or_(*(col(deadline) <= tx.now for deadline in deadlines)))
    cases = tx.session.exec(due.order_by(col(Case.level).desc()).limit(CASES_AT_ONCE)).all()
    for case in cases:
        routes = Routes(tx, case, alerting)
        if case.follow_up_at and case.follow_up_at <= tx.now:
            _remind_of_follow_up(tx, case, routes)
        if case.claim_expires_at and case.claim_expires_at <= tx.now:
            _expire(tx, case, routes)
        elif case.escalate_at and case.escalate_at <= tx.now:
            _escalate(tx, case, routes)
        if case.safety_net_at and case.safety_net_at <= tx.now:
            _send_crisis_lines(tx, case, alerting)
    return bool(cases)


def _escalate(tx: Transaction, case: Case, routes: Routes) -> None:
    """To the next step that can reach someone on duty; after the last, the whole team again."""
    community = routes.community
    case.escalate_at = tx.now + community.escalation_delay(case.level)
    if case.level == Level.CONCERN and community.digest_at is not None:
        case.escalate_at = community.next_digest(
            tx.now + community.escalation_delay(case.level) / 2
        )
        alert = replace(content.as_alert(tx, case), reason="unclaimed", repeat=True)
        outbox.enqueue(tx, routes.team(), alert, tx.now, "digest", is_reminder=True)
        return
    onwards = range(case.step + 1, len(community.chain) + 1)
    case.step = next((step for step in onwards if routes.step(step)), 0)
    send_reminder(tx, case, routes.step(case.step), "unclaimed")


def _expire(tx: Transaction, case: Case, routes: Routes) -> None:
    case_rows.log_event(tx, case, "expired", text=accounts.name_of(tx, case.holder_id))
    told, case.escalate_at = routes.step(0), None
    unassign(tx, case, routes.community)
    send_reminder(tx, case, told, "expired")


def _remind_of_follow_up(tx: Transaction, case: Case, routes: Routes) -> None:
    case.follow_up_at, case.reminded = None, True
    follower = routes.private(accounts.get(tx, case.follower_id))
    send_reminder(tx, case, follower or routes.team(), "follow_up")


def _send_crisis_lines(tx: Transaction, case: Case, alerting: Alerting) -> None:
    case.safety_net_at, who = None, case_rows.who(tx, case)
    if who.safety_net and (notifier := alerting.to_members(who.community)):
        route = Route(notifier, f"member {who.user}")
        outbox.enqueue(
            tx, [route], content.as_alert(tx, case), tx.now, "safety_net", is_reminder=True
        )


def unreachable(tx: Transaction, batch: outbox.AlertBatch, alerting: Alerting) -> None:
    """One person cannot be written to. What was meant for a moderator goes to the team."""
    for row_id, alert in batch.alerts.items():
        if row := tx.session.get(OutboxEntry, row_id):
            case = tx.session.get_one(Case, row.case_id)
            case_rows.log_event(
                tx,
                case,
                "unreachable" if alert.to else "no_safety_net",
                text=alert.to.name if alert.to else None,
            )
            tx.session.delete(row)
            if alert.to and alert.reason in ("handed_over", "follow_up"):
                send_reminder(tx, case, Routes(tx, case, alerting).team(), alert.reason)
            elif alert.to and alert.reason == "unclaimed" and case.step and case.escalate_at:
                case.escalate_at = tx.now
