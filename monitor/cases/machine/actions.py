"""What a moderator's action does to a case."""

from datetime import timedelta

from monitor.cases.machine.change import Change, has_due_follow_up
from monitor.cases.machine.checks import CLAIMS, check_allowed, open_request, stale_reason
from monitor.cases.state import (
    Acted,
    ChangeMute,
    FollowUp,
    Log,
    Remind,
    SetUsualModerator,
    TellMember,
    UndoJudgement,
)
from monitor.plugin_api.moderation import CaseError, Moderator

# The same action again within this time is a double click or a retry, and is ignored.
REPEAT_WINDOW = timedelta(minutes=5)


def acted(change: Change, event: Acted) -> None:
    case, action = change.case, event.action
    recent = case.last_action_at is not None and change.now - case.last_action_at < REPEAT_WINDOW
    if recent and case.last_action == event.fingerprint and action.kind not in CLAIMS:
        return
    check_allowed(case, event)
    if reason := stale_reason(case, event):
        raise CaseError(reason)
    # An action without a revision is taken to know only what has been announced.
    informed = action.revision is not None or not change.has_unannounced_crisis()
    if event.by and action.kind in ("resolve", "hand_over") and action.text.strip():
        change.effects.append(Log("note", event.by, action.text.strip()))
    if action.kind == "resolve":
        _resolve(change, event, informed)
    elif event.by is None:
        raise CaseError("not_allowed")
    else:
        _moderator_acted(change, event, event.by, informed)
    change.renew_claim_of(event.by)
    # An unannounced crisis limits what a follow-up action ends, so a repeat of it must count.
    limited = not informed and action.kind == "follow_up"
    case.last_action, case.last_action_at = None if limited else event.fingerprint, change.now


def _moderator_acted(change: Change, event: Acted, by: Moderator, informed: bool) -> None:
    case, action, other = change.case, event.action, event.colleague
    match action.kind:
        case "hand_over" if other and other.id != by.id:
            _hand_over(change, by, other)
        case "claim" | "contact" | "hand_over":
            _claim(change, by, informed)
            if action.kind == "contact" or case.in_contact:
                _keep_in_contact(change, event, informed)
        case "release" if case.holder_id:
            change.effects.append(Log("released", by))
            change.unassign()
            change.tell_team("unclaimed")
        case "reopen" if case.status == "resolved":
            change.effects += [Log("reopened", by), UndoJudgement(case.judged_before)]
            case.verdict = case.resolved_at = None
            _set_holder(change, by.id)
            if case.waiting_since:
                change.start_escalation(change.now)
        case "note":
            change.effects.append(Log("note", by, action.text.strip()))
        case "follow_up":
            _follow_up(change, by, action.after, informed)
        case "set_usual" if other:
            change.effects += [Log("usual", by, about=other.id), SetUsualModerator(other.id)]
        case "mute_requester" | "mute_reporter" | "unmute" as kind:
            change.effects += [Log(kind, by), ChangeMute(kind), "refresh_sent_alerts"]


def _claim(change: Change, by: Moderator, informed: bool) -> None:
    case = change.case
    if case.holder_id != by.id or (case.waiting_since and informed):
        is_contact = case.in_contact and case.holder_id == by.id
        change.effects.append(Log("acknowledged" if is_contact else "claimed", by))
        change.move_follow_ups(case.holder_id or by.id, by.id)
        _set_holder(change, by.id)
    if informed:
        change.stop_escalation()
        if case.asked and case.asked_answered_at is None:
            case.asked_answered_at = change.now
            change.effects.append(TellMember("request_claimed"))
    else:
        change.effects.append("send_held_alerts")


def _keep_in_contact(change: Change, event: Acted, informed: bool) -> None:
    """Judge the messages now, as a verdict would. A lapse must not judge any that are newer."""
    case = change.case
    if not case.in_contact:
        case.in_contact, case.judged_before = True, event.judged_through
        change.effects.append(Log("in_contact", event.by))
    if informed:
        change.effects.append("judge_messages")


def _hand_over(change: Change, by: Moderator, other: Moderator) -> None:
    """Hand the case over. It escalates until the colleague, who may be asleep, answers."""
    case = change.case
    change.move_follow_ups(case.holder_id or by.id, other.id)
    _set_holder(change, other.id)
    case.claim_expires_at = change.now + change.claim_timeout()
    change.start_escalation(change.now)
    change.effects += [
        Log("handed_over", by, about=other.id),
        Remind("handed_over", "moderator", other.id),
    ]


def _resolve(change: Change, event: Acted, informed: bool) -> None:
    case, verdict = change.case, event.action.verdict
    if case.verdict != verdict:
        change.effects.append(Log(str(verdict), event.by))
        case.verdict = verdict
    if case.status == "resolved":
        # The API has no other way to say that it has now seen what its verdict missed.
        if event.by is None and event.action.revision is not None and case.waiting_since:
            _keep_follow_ups(change, [f for f in case.follow_ups if f.owner or not f.due])
            change.stop_escalation()
        return
    expects_contact = open_request(case, change.now) and verdict != "reached_out"
    change.close()
    case.holder_id = event.by.id if event.by else case.holder_id
    case.judged_before = event.judged_through
    change.effects.append("judge_messages")
    if informed:
        change.stop_escalation()
        change.effects.append("drop_held_alerts")
        if case.asked:
            case.asked_answered_at = case.asked_answered_at or change.now
        if expects_contact:
            change.effects.append(TellMember("request_closed"))
    else:
        case.follow_ups += (FollowUp(None, change.now, due=True),)
        change.start_escalation(change.now)
        change.effects += [Log("closed_early"), "send_held_alerts"]


def _follow_up(change: Change, by: Moderator, after: timedelta | None, informed: bool) -> None:
    """Replace or end the moderator's own follow-ups, and any of the team's that are due."""
    case = change.case
    ended = [f for f in case.follow_ups if f.owner == by.id]
    if not after:
        # A hand-over can leave them two. Finishing the due one must not cancel the other.
        ended = [f for f in ended if f.due] or ended
    if informed:
        ended += [f for f in case.follow_ups if f.owner is None and f.due]
        if not ended and not after:  # They have followed up in a colleague's place.
            ended = [f for f in case.follow_ups if f.due]
        if case.status == "resolved":
            change.stop_escalation()
    if after or ended:
        change.effects.append(Log("follow_up" if after else "followed_up", by))
    planned = [FollowUp(by.id, change.now + after)] if after else []
    _keep_follow_ups(change, [f for f in case.follow_ups if f not in ended] + planned)


def _keep_follow_ups(change: Change, kept: list[FollowUp]) -> None:
    change.case.follow_ups = tuple(kept)
    if not has_due_follow_up(change.case):
        change.effects.append("drop_follow_up_reminders")


def _set_holder(change: Change, moderator: int) -> None:
    change.case.in_contact &= change.case.holder_id == moderator
    change.case.status, change.case.holder_id = "claimed", moderator
    change.case.holder_revision = change.next_revision()
