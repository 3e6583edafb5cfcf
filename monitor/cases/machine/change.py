"""A change in progress, with the steps that several kinds of event share."""

from dataclasses import replace
from datetime import datetime, timedelta

from monitor.cases.state import CaseState, Effect, Log, Remind
from monitor.plugin_api.moderation import Moderator, Reason

# How long a case stays "in contact" after the last action of the contact, who is its holder.
CONTACT_TIMEOUT = timedelta(hours=72)


def has_due_follow_up(case: CaseState) -> bool:
    return any(follow_up.due for follow_up in case.follow_ups)


class Change:
    """A private copy of a case's state, which one event changes, and the effects so far."""

    def __init__(self, case: CaseState, now: datetime) -> None:
        self.case, self.now, self.community = case, now, case.rules.community
        self.effects: list[Effect] = []

    def next_revision(self) -> int:
        self.case.revision += 1
        self.case.last_action = None
        return self.case.revision

    def has_unannounced_crisis(self) -> bool:
        return self.case.urgent_revision > self.case.announced_revision

    def claim_timeout(self) -> timedelta:
        case = self.case
        return CONTACT_TIMEOUT if case.in_contact else self.community.claim_timeout(case.level)

    def renew_claim_of(self, by: Moderator | None) -> None:
        """Restart the holder's timeout. A plain claim's counts from their planned follow-up."""
        case = self.case
        if by is None or case.status != "claimed" or case.holder_id != by.id:
            return
        planned = [f.at for f in case.follow_ups if f.owner == case.holder_id and not f.due]
        waits = planned and not (case.waiting_since or case.in_contact)
        idle_from = min(planned) if waits else self.now
        case.claim_expires_at = idle_from + self.claim_timeout()

    def unassign(self, restart_safety_net: bool = True) -> None:
        case = self.case
        self.next_revision()
        case.status, case.holder_id, case.claim_expires_at = "open", None, None
        case.in_contact = False
        self.start_escalation(self.now)
        if case.urgent_at and restart_safety_net:
            self.start_safety_net()

    def expire_claim(self) -> None:
        case = self.case
        holder, case.escalate_at, case.team_untold = case.holder_id, None, False
        # The safety net says that nobody has answered, but a contact has.
        self.unassign(restart_safety_net=not case.in_contact)
        self.effects += [
            Log("expired", about=holder),
            Remind("expired", "moderator_and_team", holder),
        ]

    def close(self) -> None:
        case = self.case
        self.next_revision()
        case.status, case.resolved_at = "resolved", self.now
        case.in_contact, case.claim_expires_at = False, None

    def move_follow_ups(self, old: int, new: int | None) -> None:
        self.case.follow_ups = tuple(
            replace(f, owner=new) if f.owner == old else f for f in self.case.follow_ups
        )

    def remind_of_follow_up(self, reminder: Remind) -> None:
        """Queue the reminder. It mentions no new crisis, so it must not count as announcing one."""
        if self.has_unannounced_crisis():
            self.effects.append("send_held_alerts")
            reminder = replace(reminder, revision=self.case.announced_revision)
        self.effects.append(reminder)

    def start_escalation(self, alerted: datetime) -> None:
        """Wait for an answer. A deadline that is already set is never postponed."""
        case = self.case
        if case.escalate_at is None:
            case.step = 0
        later = alerted + self.community.escalation_delay(case.level)
        case.escalate_at = min(case.escalate_at or later, later)
        case.waiting_since = min(case.waiting_since or alerted, alerted)
        if case.claim_expires_at:
            idle_at = alerted + self.claim_timeout()
            case.claim_expires_at = min(case.claim_expires_at, idle_at)

    def stop_escalation(self) -> None:
        case = self.case
        case.waiting_since = case.escalate_at = case.safety_net_at = None
        case.team_untold = False
        case.announced_revision = max(case.announced_revision, case.news_revision)
        if case.concern_at and case.concern_at > self.now:
            case.concern_at = None  # The held alert is dropped, which frees its place in the cap.
        self.effects.append("drop_reminders")

    def start_safety_net(self) -> None:
        """Start the timer for sending the member the crisis lines, unless it is running."""
        if self.case.rules.safety_net and self.case.safety_net_at is None:
            self.case.safety_net_at = self.now + self.community.safety_net

    def tell_team(self, reason: Reason) -> None:
        """Pass on an alert that only the contact has had."""
        if self.case.team_untold:
            self.case.team_untold = False
            self.effects.append(Remind(reason, "team"))
