"""Composes the consent notice, so that members of every platform are told the same things."""

from functools import partial

from monitor.plugin_api.communities import Community
from monitor.plugin_api.consent_terms import HOURS_AFTER_LEAVING, TERMS, PlatformTerms
from monitor.plugin_api.languages import Language
from monitor.plugin_api.platforms import Retention
from monitor.plugin_api.wording import Phrases

_phrases = Phrases()


def consent_notice(
    community: Community, retention: Retention, language: Language, platform: PlatformTerms
) -> str:
    say = partial(_phrases, language)

    def label(section: str) -> str:
        text = say(f"notice.{section}_label")
        return f"**{text}**" if platform.markdown else text

    hours = say("notice.no_hours")
    if community.hours:
        start, end = (f"{time:%H:%M}" for time in community.hours)
        hours = say("notice.hours", start=start, end=end, zone=community.timezone)
    kept = _kept(retention, language, platform)
    alerts = say("notice.kept_alerts", time=say("duration.days", count=retention.reading_days))
    wait = say("duration.minutes", count=community.safety_net_minutes)
    safety_net = [label("safety_net"), say("notice.safety_net", time=wait)]
    leaving = say(
        "notice.leaving",
        when=platform.leaving or say("notice.leaving_when", place=platform.place),
        time=say("duration.hours", count=HOURS_AFTER_LEAVING),
    )
    ledger = say("notice.ledger", time=say("duration.days", count=retention.text_days))
    lines = "\n".join(f"- {line}" for line in community.lines_for(language))
    paragraphs = [
        [platform.title or say("notice.title", place=platform.place)],
        [say("notice.purpose", place=platform.place)],
        [label("kept"), kept, alerts, platform.kept],
        [label("read"), say("notice.read")],
        [label("told"), say("notice.told"), platform.told],
        [label("limits"), say("notice.limits"), hours, say("notice.help"), platform.help],
        ["" if platform.help else lines],
        safety_net if platform.safety_net else [],
        [label("erasure"), say("notice.erasure"), platform.erasure, leaving, ledger],
        [say("notice.statistics")],
        [say("notice.age", age=community.least_age), platform.instructions],
        [say("notice.version", number=TERMS), community.privacy_policy or ""],
    ]
    return "\n\n".join(filter(None, (" ".join(filter(None, parts)) for parts in paragraphs)))


def _kept(retention: Retention, language: Language, platform: PlatformTerms) -> str:
    """Say how long messages are kept. The platform's limit applies where it is the shorter one."""
    say, limit = partial(_phrases, language), platform.keep_hours

    def duration(days: int) -> str:
        if limit and limit < days * 24:
            return say("duration.hours", count=limit)
        return say("duration.days", count=days)

    if limit is None:
        phrase = "kept"
    else:
        phrase = "kept_until_limit" if limit <= retention.text_days * 24 else "kept_briefly"
    return say(
        f"notice.{phrase}",
        identity=platform.identity,
        text_time=duration(retention.text_days),
        score_time=duration(retention.reading_days),
        limit=say("duration.hours", count=limit or 0),
    )
