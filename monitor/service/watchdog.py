"""Checks the service's health, warns the operator and sends the heartbeat.

Warnings and the heartbeat need no database, so they also work when it is the part that failed.
"""

import asyncio
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

import aiohttp

from monitor.config import Config
from monitor.plugin_api.connections import ManagedConnection
from monitor.plugin_api.errors import InputError, describe
from monitor.plugin_api.health import Health
from monitor.plugin_api.platforms import Notifier, Source
from monitor.plugin_api.problems import Problem, ProblemKind, Severity
from monitor.plugin_api.wording import Phrases
from monitor.scoring import backlog
from monitor.store.database import Store

HEARTBEAT_VARIABLE = "MONITOR_HEARTBEAT_URL"
HEARTBEAT_SECONDS = 60
DATABASE_SECONDS = 30
QUIET_SECONDS = 600  # Between two warnings, so that an intermittent fault does not flood a chat.
# These keep a warning within the 4,096 characters of a Telegram message.
MAX_SUBJECTS, MAX_SUBJECT_CHARS, MAX_EXPLANATIONS = 8, 100, 6

say = Phrases()


@dataclass
class _Warned:
    """What one notifier has passed on since the service last worked."""

    problems: dict[str, Problem] = field(default_factory=dict)
    awaits_recovery: bool = False
    at: float = -float("inf")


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
        self._warned = {name: _Warned() for name in notifiers}
        self._heartbeat_at = -float("inf")

    @property
    def failing(self) -> dict[str, Problem]:
        """The problems that make `/healthz` answer 503."""
        return self._health.failing(self._settings.grace_seconds)

    async def check(self) -> None:
        self._check_sources()
        await self._check_backlog()
        failing = self.failing
        await asyncio.gather(
            self._send_heartbeat(failing),
            *(self._warn_operator(name, failing) for name in self._notifiers),
        )

    def _check_sources(self) -> None:
        for connection in self._sources.values():
            limit, part = connection.plugin.stalls_after, connection.subject
            stalled = limit and connection.plugin.silent_seconds > limit
            problem = Problem(ProblemKind.SOURCE_STALLED, "it has heard nothing", part=part)
            self._health.report(f"{part} (stalled)", problem if stalled else None)

    async def _check_backlog(self) -> None:
        # Listed before the query, so that a failure during the query is not cleared.
        failures = self._health.subjects(ProblemKind.SCORING_FAILED)
        try:
            # Not `wait_for`, which can swallow a cancellation in Python 3.11.
            async with asyncio.timeout(DATABASE_SECONDS):
                waiting = await self._store.run(backlog.measure)
        except Exception as error:
            problem = Problem(ProblemKind.DATABASE_UNAVAILABLE, describe(error))
            self._health.report("database", problem)
            return
        self._health.report("database", None)
        late = waiting.waited_seconds > self._settings.backlog_seconds
        problem = Problem(ProblemKind.BACKLOG, "messages wait too long to be read")
        self._health.report("backlog", problem if late else None)
        if not (waiting.failed or waiting.pending):  # What failed has been scored or erased.
            for subject in failures:
                self._health.report(subject, None)

    async def _warn_operator(self, name: str, failing: dict[str, Problem]) -> None:
        """Send new problems, or the recovery, through one notifier. The next check retries."""
        connection, warned = self._notifiers[name], self._warned[name]
        subject = f"warning through {name}"
        # A critical problem that ends and comes back is about another urgent case.
        for ended in warned.problems.keys() - failing.keys():
            if warned.problems[ended].severity is Severity.CRITICAL:
                del warned.problems[ended]
        quiet = time.monotonic() - warned.at <= QUIET_SECONDS
        first_critical = _any_critical(failing) and not _any_critical(warned.problems)
        if failing.keys() - warned.problems.keys() and (first_critical or not quiet):
            text = self._warning(failing)
        elif warned.awaits_recovery and not failing:
            text = say(self._language, "operator.mended")
        else:
            self._health.report(subject, None)
            return
        try:
            async with asyncio.timeout(connection.deadline):
                await (await connection.connected()).tell_operator(text)
        except (Exception, SystemExit) as error:
            problem = Problem(ProblemKind.WARNING_FAILED, describe(error), part=connection.subject)
            self._health.report(subject, problem)
            return
        self._health.report(subject, None)
        warned.problems = warned.problems | failing if failing else {}
        warned.awaits_recovery = bool(failing)
        if failing:
            warned.at = time.monotonic()

    def _warning(self, failing: dict[str, Problem]) -> str:
        subjects = [subject[:MAX_SUBJECT_CHARS] for subject in failing]
        parts = ", ".join(subjects[:MAX_SUBJECTS]) + ("…" if subjects[MAX_SUBJECTS:] else "")
        kinds = list(dict.fromkeys(problem.kind for problem in failing.values()))
        advice = [say.problem(self._language, kind) for kind in kinds[:MAX_EXPLANATIONS]]
        return "\n\n".join([say(self._language, "operator.failing", parts=parts), *advice])

    async def _send_heartbeat(self, failing: dict[str, Problem]) -> None:
        """The outside service alerts when calls stop, so it also notices a dead machine."""
        if (
            not self._heartbeat
            or failing
            or time.monotonic() - self._heartbeat_at < HEARTBEAT_SECONDS
        ):
            return
        self._heartbeat_at = time.monotonic()
        try:
            timeout = aiohttp.ClientTimeout(10)
            async with aiohttp.request("GET", self._heartbeat, timeout=timeout) as reply:
                cause = None if reply.ok else f"the address answered {reply.status}"
        except (aiohttp.ClientError, TimeoutError) as error:
            cause = describe(error)
        problem = Problem(ProblemKind.HEARTBEAT_FAILED, cause) if cause else None
        self._health.report("heartbeat", problem)


def _any_critical(problems: dict[str, Problem]) -> bool:
    return any(problem.severity is Severity.CRITICAL for problem in problems.values())
