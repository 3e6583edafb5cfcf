"""What happens to a case when a moderator cannot be reached, or loses access."""

from monitor.cases.machine.change import Change
from monitor.cases.state import Log, ModeratorUnreachable, Remind


def unreachable(change: Change, event: ModeratorUnreachable) -> None:
    case = change.case
    change.effects.append(Log("unreachable", about=event.moderator))
    personal = event.reason in ("handed_over", "follow_up")
    if case.team_untold and event.reason == "raised":
        change.tell_team(event.reason)
    elif case.confidential:
        # Its team is reached privately, so alerting the team would repeat this failure.
        unannounced = case.announced_revision < case.news_revision
        if personal or (unannounced and not event.others_pending):
            change.effects.append(Remind(event.reason, "notice"))
    elif event.reason == "follow_up":
        change.remind_of_follow_up(Remind(event.reason, "team"))
    elif personal:
        change.effects.append(Remind(event.reason, "team"))
    if event.reason == "unclaimed" and case.step and case.escalate_at:
        case.escalate_at = change.now


def access_lost(change: Change, moderator: int) -> None:
    case = change.case
    if any(f.owner == moderator and f.due for f in case.follow_ups):
        change.remind_of_follow_up(Remind("follow_up", "team"))
    change.move_follow_ups(moderator, None)
    if case.status == "claimed" and case.holder_id == moderator:
        change.expire_claim()
