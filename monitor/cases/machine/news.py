"""What a decision, a report or a request to talk does to a case."""

from datetime import datetime

from monitor.cases.machine.change import Change
from monitor.cases.state import Announce, Log, Raised, Reported, Requested
from monitor.plugin_api.results import Level


def raised(change: Change, event: Raised) -> None:
    case, urgent = change.case, event.level is Level.URGENT
    shadow = not urgent and change.community.in_shadow(change.now)
    leaves_shadow = case.shadow and not shadow and case.holder_id is None
    is_news = urgent or case.level == Level.NONE or leaves_shadow
    repeat = case.level == Level.URGENT
    _raise_level(change, event.level, event.indicators)
    case.only_reported = False
    if not is_news:
        return  # The case's page gains evidence, but nobody is alerted.
    _record_news(change, event.level)
    change.effects.append(Log("shadow" if shadow else str(event.level)))
    if shadow:
        case.shadow = True
        return
    # Until someone takes the case, its first alert is still escalating and leads to the new
    # words. A confidential case is the exception, as its undelivered news is a health problem.
    if event.edited and not case.holder_revision and not case.confidential:
        return
    if urgent:
        due = case.urgent_at = _urgent_alert_time(change)
        change.start_safety_net()
    else:
        due = case.concern_at = change.community.next_digest(event.capped_until or change.now)
    digest = not urgent and change.community.digest_at is not None
    # Once the team has been asked for an answer, it hears of further messages too.
    contact_first = case.in_contact and (case.waiting_since is None or case.team_untold)
    case.team_untold = contact_first
    _announce(change, Announce("raised", due, case.revision, repeat, digest, contact_first))


def reported(change: Change, event: Reported) -> None:
    """Record a report. Its alert is not delayed by a digest, the weekly cap or shadow mode."""
    case = change.case
    if event.link in case.reports and event.level <= case.level:
        return
    unannounced = change.has_unannounced_crisis()
    case.only_reported |= case.level == Level.NONE
    case.reports = (*(link for link in case.reports if link != event.link), event.link)
    _raise_level(change, event.level, ("reported",))
    _record_news(change, event.level)
    change.effects += [Log("reported"), "send_held_alerts"]
    # This alert links only to the report, so it cannot stand for an unannounced crisis.
    seen = case.announced_revision if unannounced else case.revision
    _announce(change, Announce("reported", change.now, seen))


def requested(change: Change, event: Requested) -> None:
    """Record a request. It is always urgent, since people in crisis often play it down."""
    case = change.case
    case.only_reported |= case.level == Level.NONE
    case.asked, case.asked_answered_at = event.topic, None
    _raise_level(change, Level.URGENT, ("requested",))
    _record_news(change, Level.URGENT)
    change.effects += [Log(f"asked_{event.topic}"), "send_held_alerts"]
    _announce(change, Announce("requested", change.now, case.revision))
    case.safety_net_at = case.safety_net_at or change.now + change.community.safety_net


def _raise_level(change: Change, level: Level, indicators: tuple[str, ...]) -> None:
    case = change.case
    # Alerts truncate the list of indicators, so those of the highest level come first.
    leading = indicators if level >= case.level else ()
    case.indicators = tuple(dict.fromkeys([*leading, *case.indicators, *indicators]))
    if level > case.level:
        case.level = level
        case.waiting_since = case.escalate_at = None  # The higher level starts its own wait.


def _record_news(change: Change, level: Level) -> None:
    """Start a revision that moderators must have seen before they act."""
    case = change.case
    case.news_revision = change.next_revision()
    if level is Level.URGENT:
        case.urgent_revision = case.revision
    if case.revision == 1 and not case.rules.has_notifier:
        # Without a notifier, whoever knows of the case knows of what opened it.
        case.announced_revision = 1


def _urgent_alert_time(change: Change) -> datetime:
    """Return now or, soon after another urgent alert, the end of the burst."""
    last = change.case.urgent_at
    if last is None:
        return change.now
    return last if last > change.now else max(change.now, last + change.case.rules.burst)


def _announce(change: Change, alert: Announce) -> None:
    case = change.case
    case.shadow = False
    if case.concern_at and case.concern_at > alert.due:
        case.concern_at = None  # The held alert is replaced, which frees its place in the cap.
    change.effects.append(alert)
    change.start_escalation(alert.due)
