"""What a member is told before they ask to talk to a moderator."""

from datetime import UTC, datetime, timedelta
from functools import partial
from math import ceil

from monitor.plugin_api.communities import Community
from monitor.plugin_api.consent_terms import HOURS_AFTER_LEAVING
from monitor.plugin_api.languages import Language
from monitor.plugin_api.moderation import Topic
from monitor.plugin_api.platforms import Retention
from monitor.plugin_api.wording import Phrases

_phrases = Phrases()


def request_notice(retention: Retention, language: Language, place: str, topic: Topic) -> str:
    say = partial(_phrases, language)
    kept = say(
        "asking.kept",
        time=say("duration.days", count=retention.reading_days),
        leaving=say("duration.hours", count=HOURS_AFTER_LEAVING),
    )
    return "\n\n".join([say(f"asking.{topic}", place=place), kept, say("notice.statistics")])


def likely_answer(community: Community, language: Language, now: datetime) -> str:
    """Say what the moderators' hours suggest. It never promises an answer."""
    say = partial(_phrases, language)
    if community.hours is None:
        return say("asking.no_hours")
    start, end = community.hours
    local = now.astimezone(community.timezone)
    since_start, until_end = local.time() >= start, local.time() < end
    if (since_start and until_end) if start < end else (since_start or until_end):
        if start == end:
            return say("asking.always")
        return say("asking.around", end=f"{end:%H:%M}", zone=community.timezone)
    back = datetime.combine(local.date() + timedelta(since_start), start, community.timezone)
    minutes = ceil((back.astimezone(UTC) - now.astimezone(UTC)) / timedelta(minutes=1))
    wait = (
        say("duration.minutes", count=minutes)
        if minutes < 90
        else say("duration.hours", count=round(minutes / 60))
    )
    return say("asking.away", wait=wait, start=f"{start:%H:%M}", zone=community.timezone)
