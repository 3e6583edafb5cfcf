"""Notices when the service has gone deaf or mute, and says so by ways that need no database."""

import asyncio
import os
import time
from collections.abc import Mapping

import aiohttp

from monitor.config import Config
from monitor.plugin_api.connections import ManagedConnection
from monitor.plugin_api.errors import InputError, describe
from monitor.plugin_api.health import Health
from monitor.plugin_api.platforms import Notifier, Source
from monitor.plugin_api.wording import Phrases
from monitor.scoring import backlog
from monitor.store.database import Store

HEARTBEAT_VARIABLE = "MONITOR_HEARTBEAT_URL"
HEARTBEAT_SECONDS = 60
DATABASE_SECONDS = 30
QUIET_SECONDS = 600  # between two warnings, so that a fault that comes and goes is no flood
# Subjects that start so can cost an alert. Others, such as a gap in a chain, only need mending.
VITAL = (
    *("source", "watched chat", "notifier", "moderator chat", "detector", "policy"),
    *("scoring", "deadlines", "outbox", "backlog", "database"),
)

say = Phrases()


class Watchdog:
    def __init__(
        self,
        config: Config,
        store: Store,
        health: Health,
        sources: Mapping[str, ManagedConnection[Source]],
        notifiers: Mapping[str, ManagedConnection[Notifier]],
    ) -> None:
        self._settings, self._store, self._health = config.service, store, health
        self._language = config.community(next(iter(config.communities), "")).language
        self._sources, self._notifiers = sources, notifiers
        self._heartbeat = os.environ.get(HEARTBEAT_VARIABLE, "").strip()
        if self._heartbeat and not self._heartbeat.startswith(("http://", "https://")):
            raise InputError(f"{HEARTBEAT_VARIABLE} must start with http")
        self._told: dict[str, set[str]] = {name: set() for name in notifiers}
        self._warned_at = dict.fromkeys(notifiers, -float("inf"))
        self._heartbeat_at = -float("inf")

    @property
    def failing(self) -> list[str]:
        """The vital parts whose trouble has outlasted the grace."""
        lasting = self._health.lasting(self._settings.grace_seconds)
        return sorted(subject for subject in lasting if subject.startswith(VITAL))

    async def check(self) -> None:
        for connection in self._sources.values():
            limit = connection.plugin.stalls_after
            stalled = limit and connection.plugin.silent_seconds > limit
            self._health.report(
                f"{connection.subject} (stalled)", "it has heard nothing" if stalled else None
            )
        try:
            waiting = await asyncio.wait_for(self._store.run(backlog.measure), DATABASE_SECONDS)
        except Exception as error:
            self._health.report("database", describe(error))
        else:
            self._health.report("database", None)
            late = waiting.waited_seconds > self._settings.backlog_seconds
            self._health.report("backlog", "messages wait too long to be read" if late else None)
        failing = set(self.failing)
        await asyncio.gather(
            self._send_heartbeat(failing),
            *(self._warn_operator(n, failing) for n in self._notifiers),
        )

    async def _warn_operator(self, name: str, failing: set[str]) -> None:
        """Each notifier is told of what is new, and when all is well again. Until it works."""
        connection, told = self._notifiers[name], self._told[name]
        if failing - told and time.monotonic() - self._warned_at[name] > QUIET_SECONDS:
            text = say(self._language, "operator.failing", parts=", ".join(sorted(failing)))
        elif told and not failing:
            text = say(self._language, "operator.mended")
        else:
            return
        try:
            async with asyncio.timeout(connection.deadline):
                await (await connection.connected()).tell_operator(text)
        except Exception as error:
            self._health.report(f"warning through {name}", describe(error))
        else:
            self._health.report(f"warning through {name}", None)
            self._told[name] = failing | told if failing else set()
            if failing:
                self._warned_at[name] = time.monotonic()

    async def _send_heartbeat(self, failing: set[str]) -> None:
        """Silence is the signal, so it covers a dead machine too."""
        if (
            not self._heartbeat
            or failing
            or time.monotonic() - self._heartbeat_at < HEARTBEAT_SECONDS
        ):
            return
        self._heartbeat_at = time.monotonic()
        try:
            patience = aiohttp.ClientTimeout(10)
            async with aiohttp.request("GET", self._heartbeat, timeout=patience) as reply:
                problem = None if reply.ok else f"the address answered {reply.status}"
        except (aiohttp.ClientError, TimeoutError) as error:
            problem = describe(error)
        self._health.report("heartbeat", problem)
