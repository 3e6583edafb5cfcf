"""The transition function, which makes every change to a case. It has no database and no clock."""

from dataclasses import replace
from datetime import datetime
from typing import assert_never

from monitor.cases.machine import actions, deadlines, news, team
from monitor.cases.machine.change import Change, has_due_follow_up
from monitor.cases.state import (
    AccessLost,
    AccountsMerged,
    Acted,
    Assessed,
    CareNoteChanged,
    CaseState,
    CrisisLinesSent,
    Delivered,
    Effect,
    Event,
    EvidenceEdited,
    Log,
    MemberIsModerator,
    MemberLeft,
    ModeratorUnreachable,
    Raised,
    Reported,
    Requested,
    StepWithdrawn,
    TimePassed,
)


def transition(state: CaseState, event: Event, now: datetime) -> tuple[CaseState, list[Effect]]:
    """Return the next state and its effects. A refused action raises `CaseError`."""
    change = Change(replace(state), now)
    _handle(change, event)
    if _shown(change.case) != _shown(state):
        change.effects.append("refresh_sent_alerts")
    return change.case, change.effects


def _handle(change: Change, event: Event) -> None:
    case = change.case
    match event:
        case Raised():
            news.raised(change, event)
        case Reported():
            news.reported(change, event)
        case Requested():
            news.requested(change, event)
        case MemberLeft():
            change.effects += [Log("left"), "refresh_sent_alerts"]
        case Assessed():
            case.risk = max(case.risk, event.risk)
            case.reviews = {**case.reviews, **event.reviews}
        case EvidenceEdited():
            change.effects += [Log("edited"), "refresh_sent_alerts"]
        case Acted():
            actions.acted(change, event)
        case CareNoteChanged():
            kind = "care_note_deleted" if event.deleted else "care_note"
            change.effects += [Log(kind, event.by), "refresh_sent_alerts"]
            change.renew_claim_of(event.by)
        case TimePassed():
            deadlines.time_passed(change, event)
        case StepWithdrawn():
            case.escalate_at = change.now
        case Delivered():
            case.announced_revision = max(case.announced_revision, event.revision)
        case ModeratorUnreachable():
            team.unreachable(change, event)
        case CrisisLinesSent():
            change.effects.append(Log("safety_net" if event.delivered else "no_safety_net"))
        case MemberIsModerator():
            case.confidential = True
        case AccessLost():
            team.access_lost(change, event.moderator)
        case AccountsMerged():
            case.holder_id = event.new if case.holder_id == event.old else case.holder_id
            change.move_follow_ups(event.old, event.new)
        case _:
            assert_never(event)


def _shown(case: CaseState) -> tuple[object, ...]:
    """Return the parts of the state that a delivered alert displays."""
    flags = (case.waiting_since is None, has_due_follow_up(case), case.only_reported)
    holder = (case.holder_id, case.in_contact)
    return (case.revision, case.status, case.verdict, *holder, case.confidential, *flags)
