"""Everything that the bot says. The sentences are in en.toml and es.toml."""

import tomllib
from functools import cache
from html import escape
from importlib.resources import files
from typing import Any

from monitor import Alert, Language, Level

MOST_NAME_CHARS = 160
MOST_INDICATORS = 12


@cache
def _phrases(language: Language) -> dict[str, Any]:
    return tomllib.loads((files("monitor_telegram") / f"{language}.toml").read_text("utf-8"))


def say(language: Language, phrase: str, **values: object) -> str:
    """Plain text. Only `alert_html` is ever sent as markup."""
    return str(_phrases(language)[phrase]).format(**values).strip()


def alert_html(alert: Alert, language: Language, on_telegram: bool) -> str:
    who = escape(alert.name[:MOST_NAME_CHARS])
    if on_telegram:
        who = f'<a href="tg://user?id={escape(alert.user)}">{who}</a>'
    names = _phrases(language)["indicator"]
    shown = dict.fromkeys(names.get(name, name) for name in alert.indicators[:MOST_INDICATORS])
    urgent = alert.level is Level.URGENT
    heading = "alert_again" if alert.repeat else "alert_urgent" if urgent else "alert_concern"
    when = f"{alert.time:%Y-%m-%d %H:%M} UTC"
    lines = [
        f"<b>{say(language, heading, case=alert.case)}</b>",
        say(language, "alert_who", who=who, community=escape(alert.community[:MOST_NAME_CHARS])),
        say(language, "alert_signs", signs=escape(", ".join(shown)) or names["general"]),
        say(language, "alert_count", count=alert.count) if alert.count > 1 else "",
        f'<a href="{escape(alert.link)}">{say(language, "alert_link")}</a> ({when})'
        if alert.link
        else say(language, "alert_no_link", when=when),
        say(language, "advice_urgent" if urgent else "advice_concern"),
    ]
    return "\n".join(filter(None, lines))
