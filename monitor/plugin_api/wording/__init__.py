"""What moderators and members are told, wherever they read it. See en.toml and es.toml."""

import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

from monitor.plugin_api.communities import Community
from monitor.plugin_api.crisis_lines import Language, crisis_lines
from monitor.plugin_api.moderation import Advice, Alert
from monitor.plugin_api.results import Level

MOST_INDICATORS = 12


@cache
def table(package: str, language: Language) -> dict[str, Any]:
    """By key; one in a TOML table is `table.key`."""
    found = tomllib.loads((files(package) / f"{language}.toml").read_text("utf-8"))
    flat = {key: value for key, value in found.items() if not isinstance(value, dict)}
    for name in found.keys() - flat.keys():
        flat |= {f"{name}.{key}": value for key, value in found[name].items()}
    return flat


class Phrases:
    """A package's en.toml and es.toml, over the sentences that all share. Always plain text."""

    def __init__(self, package: str = __name__) -> None:
        self._package = package

    def __call__(self, language: Language, phrase: str, /, **values: object) -> str:
        return str(self.find(language, phrase)).format(**values).strip()

    def find(self, language: Language, phrase: str, default: Any = None) -> Any:
        shared = table(__name__, language).get(phrase, default)
        if (found := table(self._package, language).get(phrase, shared)) is None:
            raise KeyError(phrase)
        return found

    def signs(self, language: Language, indicators: Iterable[str]) -> str:
        """A plugin's own indicator goes by its name."""
        names = dict.fromkeys(self.find(language, f"indicator.{name}", name) for name in indicators)
        return ", ".join(list(names)[:MOST_INDICATORS]) or self(language, "indicator.general")

    def context(self, language: Language, alert: Alert) -> str:
        """A sentence on how the message was read; empty if it is urgent alone."""
        if alert.context is None:
            return ""
        return self(language, f"context.{alert.context}", count=len(alert.parts))

    def heading(self, language: Language, alert: Alert) -> str:
        if alert.discreet:
            return self(language, "heading.discreet")
        again = alert.repeat and alert.reason == "raised" and alert.level is Level.URGENT
        kind = "again" if again else str(alert.level)
        return self(language, f"heading.{kind}", case=alert.case)

    def reason(self, language: Language, alert: Alert) -> str:
        """Return the sentences on why the alert is sent now, and on what has changed since."""
        if alert.discreet:
            return self(language, "reason.discreet")
        reason = "reported" if alert.reason == "raised" and not alert.automated else alert.reason
        phrases = [reason, "edited" * alert.edited, "outdated" * alert.outdated]
        return " ".join(filter(None, (self.find(language, f"reason.{p}", "") for p in phrases)))

    def request(self, language: Language, alert: Alert) -> str:
        """Return what moderators are asked to do, and whether a detector or a member asks it."""
        source = "detected" if alert.automated else "reported"
        return self(language, f"request.{source}_{alert.level}")


_say = Phrases()


def _lines(community: Community, language: Language, country: str | None) -> list[str]:
    return crisis_lines((country,) if country else community.countries, language)


def advice(
    level: int,
    community: Community,
    language: Language,
    theirs: Language | None,
    country: str | None,
) -> Advice:
    """`theirs` and `country` are the member's, where known."""
    theirs = theirs or community.language
    lines = _lines(community, theirs, country)
    drafts = _say.find(theirs, f"drafts.{Level(level)}")
    return Advice(
        tuple(_say.find(language, f"steps.{Level(level)}")),
        tuple(draft.format(lines="\n".join(lines)) for draft in drafts),
        tuple(lines),
    )


def safety_net(community: Community, language: Language | None, country: str | None) -> str:
    language = language or community.language
    return _say(language, "safety_net", lines="\n".join(_lines(community, language, country)))
