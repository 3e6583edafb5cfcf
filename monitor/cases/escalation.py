"""What happens when nobody answers. Every deadline is a column of the case."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

from sqlmodel import col, or_, select

from monitor.communities import Community
from monitor.moderation import Reason
from monitor.results import Level
from monitor.store import accounts, outbox, states
from monitor.store.database import Transaction
from monitor.store.routes import Alerting, Route, Routes
from monitor.store.tables import Case, Outgoing

CASES_AT_ONCE = 50


def start(tx: Transaction, case: Case, alerted: datetime, community: Community) -> None:
    """The case needs an answer. One that is climbing already is not put back."""
    if case.climb_at is None:
        case.rung = 0
    later = alerted + community.climb(case.level)
    case.climb_at = min(case.climb_at or later, later)
    case.waiting_since = min(case.waiting_since or alerted, alerted)
    if case.idle_at:
        case.idle_at = min(case.idle_at, alerted + community.idle(case.level))
    states.changed(tx, case)


def back_to_the_team(tx: Transaction, case: Case, community: Community) -> None:
    """Nobody holds the case any more, so the safety net is spread again too."""
    case.status, case.holder_id, case.idle_at = "open", None, None
    start(tx, case, tx.now, community)
    if case.urgent_at and states.who(tx, case).safety_net:
        case.safety_net_at = case.safety_net_at or tx.now + community.safety_net


def stop(tx: Transaction, case: Case) -> None:
    """A moderator has answered."""
    if case.claim_seconds is None and case.waiting_since:
        case.claim_seconds = max((tx.now - case.waiting_since).total_seconds(), 0)
    case.waiting_since = case.climb_at = case.safety_net_at = None
    outbox.answered(tx, case)


def nudge(tx: Transaction, case: Case, routes: list[Route], reason: Reason) -> None:
    alert = replace(states.as_alert(tx, case), reason=reason, repeat=True)
    outbox.enqueue(tx, routes, alert, tx.now, nudge=True)


def run_due(tx: Transaction, alerting: Alerting) -> bool:
    """Act on deadlines that have passed; say whether there were any."""
    deadlines = (Case.climb_at, Case.idle_at, Case.safety_net_at, Case.follow_up_at)
    due = select(Case).where(or_(*(col(deadline) <= tx.now for deadline in deadlines)))
    cases = tx.session.exec(due.order_by(col(Case.level).desc()).limit(CASES_AT_ONCE)).all()
    for case in cases:
        routes = Routes(tx, case, alerting)
        if case.follow_up_at and case.follow_up_at <= tx.now:
            _remind(tx, case, routes)
        if case.idle_at and case.idle_at <= tx.now:
            _expire(tx, case, routes)
        elif case.climb_at and case.climb_at <= tx.now:
            _climb(tx, case, routes)
        if case.safety_net_at and case.safety_net_at <= tx.now:
            _send_crisis_lines(tx, case, alerting)
    return bool(cases)


def _climb(tx: Transaction, case: Case, routes: Routes) -> None:
    """To the next step that can reach someone on duty; after the last, the whole team again."""
    community = routes.community
    case.climb_at = tx.now + community.climb(case.level)
    if case.level == Level.CONCERN and community.digest_at is not None:
        case.climb_at = community.next_digest(tx.now + community.climb(case.level) / 2)
        alert = replace(states.as_alert(tx, case), reason="unclaimed", repeat=True)
        outbox.enqueue(tx, routes.team(), alert, tx.now, "digest", nudge=True)
        return
    onwards = range(case.rung + 1, len(community.chain) + 1)
    case.rung = next((rung for rung in onwards if routes.rung(rung)), 0)
    nudge(tx, case, routes.rung(case.rung), "unclaimed")


def _expire(tx: Transaction, case: Case, routes: Routes) -> None:
    states.log(tx, case, "expired", text=accounts.name_of(tx, case.holder_id))
    told, case.climb_at = routes.rung(0), None
    back_to_the_team(tx, case, routes.community)
    nudge(tx, case, told, "expired")


def _remind(tx: Transaction, case: Case, routes: Routes) -> None:
    case.follow_up_at, case.reminded = None, True
    follower = routes.private(accounts.get(tx, case.follower_id))
    nudge(tx, case, follower or routes.team(), "follow_up")


def _send_crisis_lines(tx: Transaction, case: Case, alerting: Alerting) -> None:
    case.safety_net_at, who = None, states.who(tx, case)
    if who.safety_net and (notifier := alerting.to_members(who.community)):
        route = Route(notifier, f"member {who.user}")
        outbox.enqueue(tx, [route], states.as_alert(tx, case), tx.now, "safety_net", nudge=True)


def divert(tx: Transaction, paused: Collection[bytes], alerting: Alerting) -> None:
    """Send urgent alerts that are stuck by every other way too."""
    waiting = col(Outgoing.lane).in_(paused) & (col(Outgoing.due_at) <= tx.now)
    stuck = select(Outgoing).where(
        Outgoing.level == Level.URGENT,
        Outgoing.kind == "alert",
        ~col(Outgoing.diverted),
        col(Outgoing.account_id).is_(None),
        waiting | (col(Outgoing.attempts) > 0),
    )
    for row in tx.session.exec(stuck.limit(CASES_AT_ONCE)).all():
        row.diverted, case = True, tx.session.get_one(Case, row.case_id)
        if case.waiting_since:
            spare = Routes(tx, case, alerting).spare()
            outbox.enqueue(tx, spare, outbox.opened(tx, row), tx.now, nudge=True)


def unreachable(tx: Transaction, parcel: outbox.Parcel, alerting: Alerting) -> None:
    """One person cannot be written to. What was meant for a moderator goes to the team."""
    for row_id, alert in parcel.alerts.items():
        if row := tx.session.get(Outgoing, row_id):
            case = tx.session.get_one(Case, row.case_id)
            states.log(
                tx,
                case,
                "unreachable" if alert.to else "no_safety_net",
                text=alert.to.name if alert.to else None,
            )
            tx.session.delete(row)
            if alert.to and alert.reason in ("handed_over", "follow_up"):
                nudge(tx, case, Routes(tx, case, alerting).team(), alert.reason)
            elif alert.to and alert.reason == "unclaimed" and case.rung and case.climb_at:
                case.climb_at = tx.now
