"""What happens to a case when one of its deadlines passes."""

from collections.abc import Mapping
from dataclasses import replace

from monitor.cases.machine.change import Change
from monitor.cases.state import Log, Remind, TellMember, TimePassed
from monitor.plugin_api.moderation import Reason
from monitor.plugin_api.results import Level


def time_passed(change: Change, event: TimePassed) -> None:
    case, now = change.case, change.now
    falling_due = [f for f in case.follow_ups if not f.due and f.at <= now]
    case.follow_ups = tuple(
        replace(f, due=True) if f in falling_due else f for f in case.follow_ups
    )
    for owner in dict.fromkeys(f.owner for f in falling_due):
        change.remind_of_follow_up(Remind("follow_up", "moderator", owner))
        case.last_action = None
    is_idle = case.claim_expires_at is not None and case.claim_expires_at <= now
    if is_idle and case.in_contact and not case.waiting_since:
        _end_contact(change)
    elif is_idle:
        change.expire_claim()
    elif case.escalate_at and case.escalate_at <= now:
        _escalate(change, event.reachable_steps)
    if case.safety_net_at and case.safety_net_at <= now:
        case.safety_net_at = None
        if case.asked and case.asked_answered_at is None:  # This has the crisis lines too.
            change.effects.append(TellMember("request_waiting"))
        elif case.rules.safety_net:
            change.effects.append(TellMember("safety_net"))


def _end_contact(change: Change) -> None:
    """Close a case whose contact has answered everything. Opening it would alert everyone."""
    change.case.verdict = "reached_out"
    change.close()
    change.effects += [Log("contact_lapsed", about=change.case.holder_id), "drop_held_alerts"]


def _escalate(change: Change, reachable: Mapping[int, str]) -> None:
    """Alert the next step that reaches someone on duty, and after the last the whole team."""
    case, delay = change.case, change.community.escalation_delay(change.case.level)
    if case.level == Level.CONCERN and change.community.digest_at is not None:
        case.escalate_at = change.community.next_digest(change.now + delay / 2)
        change.effects.append(Remind("unclaimed", "digest"))
        return
    # Steps are remembered by key, since the chain and the rota can change during a round.
    alerted = case.alerted_steps if case.step else []
    case.step = min((n for n, key in reachable.items() if key not in alerted), default=0)
    case.alerted_steps = [*alerted, reachable[case.step]] if case.step else []
    closed = case.status == "resolved"
    # A program that closed the case may have no way to answer, so the chain runs only once.
    case.escalate_at = None if closed and case.step == 0 else change.now + delay
    reason: Reason = "follow_up" if closed else "unclaimed"
    change.effects.append(Remind(reason, "step", step=case.step))
    case.team_untold &= case.step > 0  # Step 0 is the team.
    change.tell_team(reason)
    if case.confidential and case.step == 0:
        change.effects.append(Remind(reason, "notice"))
