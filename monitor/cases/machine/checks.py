"""Says whether a moderator's action or a member's request can be accepted."""

from datetime import datetime
from typing import Literal, get_args

from monitor.cases.machine.change import has_due_follow_up
from monitor.cases.state import Acted, CaseState
from monitor.plugin_api.moderation import CaseError, MuteAction
from monitor.plugin_api.results import Level

MAX_NOTE_CHARS = 5000
CLAIMS = ("claim", "contact")
_NEED_THE_CASE = (*CLAIMS, "release", "resolve", "hand_over")


def check_allowed(case: CaseState, event: Acted) -> None:
    """Raise `CaseError` if the action is invalid, or is not open to this moderator now."""
    action, by = event.action, event.by
    if action.kind == "note" and not 0 < len(action.text.strip()) <= MAX_NOTE_CHARS:
        raise CaseError("bad_note")
    if action.kind in ("resolve", "hand_over") and len(action.text.strip()) > MAX_NOTE_CHARS:
        raise CaseError("bad_note")
    if action.kind == "resolve" and action.verdict is None:
        raise CaseError("no_verdict")
    if action.kind == "reopen" and case.status == "resolved" and event.has_newer_case:
        raise CaseError("newer_case")
    same_verdict = action.kind == "resolve" and case.verdict == action.verdict
    if by and action.kind in _NEED_THE_CASE and not same_verdict:
        if case.status == "resolved":
            raise CaseError("already_resolved")
        # A holder who has yet to answer a new alert does not keep the others out.
        may_override = case.waiting_since or (by.admin and action.kind not in CLAIMS)
        if case.holder_id not in (None, by.id) and not may_override:
            raise CaseError("held_by")
    if action.kind in ("hand_over", "set_usual") and event.colleague is None:
        raise CaseError("no_such_moderator")
    if action.kind in get_args(MuteAction) and action.kind not in event.mute_actions:
        raise CaseError("cannot_mute")


def stale_reason(case: CaseState, event: Acted) -> str | None:
    """Name what the actor has not seen, if it matters to their action."""
    action, seen = event.action, event.action.revision
    if seen is None or action.kind == "reopen":  # Undoing a verdict cannot hide anything.
        return None
    if case.status == "resolved" and not has_due_follow_up(case):
        return None
    if not case.news_revision <= seen <= case.revision:
        return "stale_news"
    takes_over = action.kind in _NEED_THE_CASE
    held_by_other = case.holder_id not in (None, event.by and event.by.id)
    if takes_over and case.status == "claimed" and held_by_other and seen < case.holder_revision:
        return "stale_holder"
    return None


def open_request(case: CaseState, now: datetime) -> Literal["waiting", "claimed"] | None:
    """Return the state of the member's request to talk, or None if they may make another.

    A case can stay claimed for days, and its member must be able to ask again meanwhile.
    """
    if case.asked is None or case.status == "resolved":
        return None
    if case.asked_answered_at is None or case.holder_id is None:
        return "waiting"
    is_recent = now - case.asked_answered_at < case.rules.community.claim_timeout(Level.URGENT)
    return "claimed" if is_recent else None
