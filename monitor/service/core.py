"""Puts the service together, and takes it apart again."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, timedelta
from functools import partial
from typing import Any, NoReturn, Self

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from monitor.alerts.delivery import AlertDispatcher
from monitor.cases import delivery_results, escalation
from monitor.config import Config
from monitor.engine.core import Engine
from monitor.members import retention
from monitor.plugin_api.connections import C, ManagedConnection
from monitor.plugin_api.errors import InputError, describe
from monitor.plugin_api.health import Health
from monitor.plugin_api.platforms import Notifier, Source
from monitor.plugin_api.registry import Kind, Registry
from monitor.scoring.scorer import Scorer
from monitor.service.host import ServiceHost
from monitor.service.supervisor import keep_running
from monitor.service.watchdog import Watchdog
from monitor.store.database import Store
from monitor.team import accounts

log = logging.getLogger(__name__)
# A job that is cut short by shutdown is no error.
logging.getLogger("apscheduler.executors.default").addFilter(
    lambda record: not (record.exc_info and record.exc_info[0] is asyncio.CancelledError)
)
TICK_SECONDS = 1  # deadlines are rows; this is only how often they are looked at
WATCHDOG_SECONDS = 5
MINUTE = timedelta(minutes=1)
RETENTION_SECONDS = 3600
UNREACHABLE = "no notifier can reach this moderator; invite them, and pair or add their address"
NO_RECIPIENT = (
    "a case has reached no moderator; have at least two of them pair a private destination, "
    "and look at the console's queue"
)


class Service:
    def __init__(self, config: Config, registry: Registry, store: Store) -> None:
        self.config = config
        self.store = store
        self.health = Health()
        self.notifiers: dict[str, ManagedConnection[Notifier]] = {}
        self._dispatcher = AlertDispatcher(
            config, self.notifiers, store, self.health, delivery_results
        )
        alerting, alerted = self._dispatcher.alerting, self._dispatcher.due
        self.host = ServiceHost(config, store, self.health, alerting, alerted)
        self.sources = self._connections(registry.sources)
        self.notifiers |= self._connections(registry.notifiers)
        self.reserved = {name for s in self.sources.values() for name in s.plugin.communities}
        self.watchdog = Watchdog(config, store, self.health, self.sources, self.notifiers)
        self.destinations = alerting.destinations
        engine = Engine(config, registry, self.health)
        self.scorer = Scorer(config, engine, store, alerting, alerted)
        self.reviewers = list(engine.reviewers)
        # As `health` names them.
        self.parts = [
            *(connection.subject for connection in self.sources.values()),
            *(f"detector {name}" for name in config.engine.detectors),
            f"policy {config.engine.policy}",
            *(connection.subject for connection in self.notifiers.values()),
        ]
        policy = config.settings_for(registry.policies[config.engine.policy])
        self._threshold: float | None = getattr(policy, "threshold", None)
        self._ticked = asyncio.Event()
        for name, community in config.communities.items():
            named = {*community.fallback, *(s.notifier for s in community.chain if s.notifier)}
            if missing := sorted(named - config.plugins.keys() | named - registry.notifiers.keys()):
                raise InputError(f"communities.{name}: no notifier {missing[0]!r} is set up")
        for name, problem in registry.broken.items():
            self.health.report(f"plugin {name}", problem)

    @classmethod
    @asynccontextmanager
    async def running(cls, config: Config, registry: Registry) -> AsyncIterator[Self]:
        async with AsyncExitStack() as stack:
            store = Store(config)
            stack.callback(store.close)
            service = cls(config, registry, store)
            await service._start(stack)
            yield service

    def threshold(self, community: str) -> float | None:
        return self.config.community(community).threshold or self._threshold

    async def expire(self) -> None:
        try:
            await self.store.run(retention.expire, self.host.retention)
            await self.store.scrub()
        except Exception as error:
            self.health.report("retention", describe(error))
        else:
            self.health.report("retention", None)

    async def expire_by_terms(self) -> None:
        if await self.store.run(retention.expire_by_terms, MINUTE):
            await self.store.scrub()

    def _connections(self, kind: Kind[C]) -> dict[str, ManagedConnection[C]]:
        connections = {}
        for name in sorted(kind.keys() & self.config.plugins.keys()):
            subject = f"{kind.word} {name}"
            try:
                plugin = kind[name](self.config.settings_for(kind[name]), self.host)
            except InputError:
                raise
            except Exception as error:
                self.health.report(subject, f"is left out: {describe(error)}")
            else:
                connections[name] = ManagedConnection(
                    subject, plugin, self.config.engine.deadline_seconds
                )
        return connections

    async def _start(self, stack: AsyncExitStack) -> None:
        stack.callback(self.scorer.close)
        connections: list[ManagedConnection[Any]] = [
            *self.sources.values(),
            *self.notifiers.values(),
        ]
        for connection in connections:
            stack.push_async_callback(connection.close)
            await connection.open(self.health)
        await self.expire_by_terms()
        await self.expire()
        await self.check_chains()
        log.info("loading %s", ", ".join(self.config.engine.detectors))
        await self.scorer.start()

        loops: dict[str, Callable[[], Awaitable[object]]] = {
            "scoring": self._score,
            "deadlines": self._meet_deadlines,
            "outbox": self._dispatcher.run,
            **{
                connection.subject: partial(_listen, connection)
                for connection in self.sources.values()
            },
        }
        for subject, work in loops.items():
            task = asyncio.create_task(keep_running(subject, work, self.health))
            stack.push_async_callback(_cancel, task)

        scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        scheduler.add_job(self._tick, "interval", seconds=TICK_SECONDS)
        scheduler.add_job(self.watchdog.check, "interval", seconds=WATCHDOG_SECONDS)
        scheduler.add_job(self.check_chains, "interval", minutes=1)
        scheduler.add_job(self.expire_by_terms, "interval", minutes=1)
        scheduler.add_job(self.expire, "interval", seconds=RETENTION_SECONDS)
        scheduler.start()
        stack.callback(scheduler.shutdown, wait=False)

    async def _tick(self) -> None:
        self.host.arrived.set()
        self._dispatcher.due.set()
        self._ticked.set()

    async def meet_deadlines(self) -> None:
        while await self.store.run(escalation.run_due, self._dispatcher.alerting):
            self._dispatcher.due.set()
        unreached = await self.store.run(delivery_results.any_confidential_unreached)
        self.health.report("outbox (no recipient)", NO_RECIPIENT if unreached else None)

    async def check_chains(self) -> None:
        """Accounts come and go while the service runs, so a gap is no error in the config."""
        for name, community in self.config.communities.items():
            for step in community.chain:
                if step.moderator:
                    found = await self.store.run(accounts.named, step.moderator)
                    reached = found and found.serves(name) and self._dispatcher.private(name, found)
                    problem = None if reached else UNREACHABLE
                    self.health.report(
                        f"chain of {name}, step {community.chain.index(step) + 1}", problem
                    )

    async def _meet_deadlines(self) -> NoReturn:
        while True:
            self._ticked.clear()
            await self.meet_deadlines()
            await self._ticked.wait()

    async def _score(self) -> NoReturn:
        while True:
            self.host.arrived.clear()
            if not await self.scorer.work():
                await self.host.arrived.wait()


async def _listen(connection: ManagedConnection[Source]) -> None:
    await (await connection.connected()).listen()


async def _cancel(task: asyncio.Task[NoReturn]) -> None:
    task.cancel()
    await asyncio.wait([task], timeout=5)
