"""The Apprise notifier and its settings."""

import os
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from monitor import (
    Alert,
    DeliveryError,
    Host,
    InputError,
    Moderator,
    Notifier,
    Phrases,
    Problem,
    ProblemKind,
    Settings,
)

say = Phrases()


class AppriseSettings(Settings):
    """Apprise's URLs hold passwords, so each value names an environment variable that has them."""

    urls: str | None = "MONITOR_APPRISE_URLS"
    communities: dict[str, str] = Field(default_factory=dict)
    moderators: dict[str, str] = Field(default_factory=dict)
    details: bool = False
    operator: str | None = None  # Receives outage warnings. By default they go where alerts go.


class AppriseNotifier(Notifier):
    """Sends alerts by email, Slack, Discord, ntfy and more."""

    name = "apprise"
    settings_model = AppriseSettings
    settings: AppriseSettings

    def __init__(self, settings: AppriseSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._moderators = {name.casefold(): urls for name, urls in settings.moderators.items()}
        variables = {*settings.communities.values(), *settings.moderators.values()}
        # The general address is optional if some community or moderator has its own.
        self._general = (
            settings.urls if not variables or os.environ.get(settings.urls or "") else None
        )
        self._services = {
            name: _services(name) for name in variables | {self._general, settings.operator} if name
        }

    def destination(self, community: str) -> str | None:
        return self.settings.communities.get(community, self._general)

    def private_destination(self, community: str, moderator: Moderator) -> str | None:
        return self._moderators.get(moderator.name.casefold()) if moderator.named else None

    async def send(self, alert: Alert) -> None:
        language = self.host.community(alert.community).language
        await self._notify(alert, say.heading(language, alert), self._lines(alert))

    async def send_digest(self, alerts: Sequence[Alert]) -> None:
        language = self.host.community(alerts[0].community).language
        lines = [line for alert in alerts for line in self._lines(alert)]
        await self._notify(alerts[0], say(language, "heading.digest", count=len(alerts)), lines)

    async def tell_operator(self, text: str) -> None:
        teams = {self._general, *self.settings.communities.values()}
        names = {self.settings.operator} if self.settings.operator else teams
        services = [service for name in names if name for service in self._services[name]]
        text = _without_mentions(text)  # It can hold a community's name from an API caller.
        results = [
            await one.async_notify(text, "early-risk-monitor", body_format="text")
            for one in services
        ]
        if results and not any(results):
            raise DeliveryError("no address took it")

    def _lines(self, alert: Alert) -> list[str]:
        """Return the alert's lines. They cannot be erased, so by default they identify nobody."""
        language = self.host.community(alert.community).language
        lines = [say.heading(language, alert), alert.console]
        if alert.discreet:
            lines.append(say.reason(language, alert))
        elif self.settings.details:
            who = _without_mentions(f"{alert.name} ({alert.community})".strip())
            reason = say.reason(language, alert)
            lines += [reason, who, say.signs(language, alert.indicators)]
            lines += [say.context(language, alert), *dict.fromkeys([*alert.parts, alert.link])]
        return [line for line in lines if line]

    async def _notify(self, alert: Alert, title: str, lines: list[str]) -> None:
        community = alert.community
        name = (
            self.private_destination(community, alert.to)
            if alert.to
            else self.destination(community)
        )
        if name is None:
            raise DeliveryError("Apprise no longer has an address for it")
        # One success is enough, because retrying all would flood the addresses that work.
        results = [
            bool(await service.async_notify("\n".join(lines), title, body_format="text"))
            for service in self._services[name]
        ]
        if not any(results):
            raise DeliveryError(f"no address in {name} took it")
        problem = None
        if not all(results):
            detail = f"address {results.index(False) + 1} did not take an alert"
            problem = Problem(ProblemKind.PARTLY_DELIVERED, detail, part="notifier apprise")
        self.host.report(f"apprise {name}", problem)


def _without_mentions(text: str) -> str:
    """Keep a name from notifying everyone in Slack or Discord."""
    return text.replace("@", "@\u200b").replace("<", "<\u200b")


def _services(variable: str) -> list[Any]:
    from apprise import Apprise  # slow to import

    urls = os.environ.get(variable, "").split()
    if not urls:
        # The name is not shown: it may be a URL with a password, put where a name belongs.
        shown = variable if variable.isidentifier() else "a variable that [plugins.apprise] names"
        raise InputError(f"Apprise is configured, but {shown} is not set")
    services = [Apprise(url) for url in urls]
    for number, service in enumerate(services, 1):
        if not len(service):
            raise InputError(f"address {number} in {variable} is not one that Apprise knows")
    return services
