"""Puts the service together, and takes it apart again."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, timedelta
from functools import partial
from typing import Any, NoReturn, Self

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from monitor.config import Config
from monitor.engine.core import Engine
from monitor.errors import InputError, describe
from monitor.health import Health
from monitor.platforms import Source
from monitor.registry import Kind, Registry
from monitor.service.connections import C, Link, keep_running
from monitor.service.delivery import Courier
from monitor.service.host import ServiceHost
from monitor.service.scoring import Scorer
from monitor.store import retention
from monitor.store.cases import Alerting
from monitor.store.database import Store

TICK_SECONDS = 1  # deadlines are rows; this is only how often they are looked at
RETENTION_SECONDS = 3600


class Service:
    def __init__(self, config: Config, registry: Registry, store: Store) -> None:
        self.config = config
        self.store = store
        self.health = Health()
        self.host = ServiceHost(config, store, self.health)
        self._sources = self._links(registry.sources)
        self.notifiers = self._links(registry.notifiers)
        self.reserved = {name for s in self._sources.values() for name in s.plugin.communities}
        self._courier = Courier(self.notifiers, store, self.health)
        burst = timedelta(seconds=config.service.burst_seconds)
        alerting = Alerting(self._courier.destinations, config.community, burst)
        engine = Engine(config, registry, self.health)
        self._scorer = Scorer(config, engine, store, alerting, self._courier.due)
        for name, problem in registry.broken.items():
            self.health.problems[f"plugin {name}"] = problem

    @classmethod
    @asynccontextmanager
    async def running(cls, config: Config, registry: Registry) -> AsyncIterator[Self]:
        async with AsyncExitStack() as stack:
            store = Store(config)
            stack.callback(store.close)
            service = cls(config, registry, store)
            await service._start(stack)
            yield service

    async def expire(self) -> None:
        try:
            await self.store.run(retention.expire, self.host.retention)
            await self.store.scrub()
        except Exception as error:
            self.health.report("retention", describe(error))
        else:
            self.health.report("retention", None)

    def _links(self, kind: Kind[C]) -> dict[str, Link[C]]:
        links = {}
        for name in sorted(kind.keys() & self.config.plugins.keys()):
            subject = f"{kind.word} {name}"
            try:
                plugin = kind[name](self.config.settings_for(kind[name]), self.host)
            except InputError:
                raise
            except Exception as error:
                self.health.report(subject, f"is left out: {describe(error)}")
            else:
                links[name] = Link(subject, plugin, self.config.engine.deadline_seconds)
        return links

    async def _start(self, stack: AsyncExitStack) -> None:
        stack.callback(self._scorer.close)
        links: list[Link[Any]] = [*self._sources.values(), *self.notifiers.values()]
        for link in links:
            stack.push_async_callback(link.close)
            await link.open(self.health)
        await self.expire()
        await self._scorer.start()

        loops: dict[str, Callable[[], Awaitable[object]]] = {
            "scoring": self._score,
            "outbox": self._courier.run,
            **{link.subject: partial(_listen, link) for link in self._sources.values()},
        }
        for subject, work in loops.items():
            task = asyncio.create_task(keep_running(subject, work, self.health))
            stack.push_async_callback(_cancel, task)

        scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        scheduler.add_job(self._tick, "interval", seconds=TICK_SECONDS)
        scheduler.add_job(self.expire, "interval", seconds=RETENTION_SECONDS)
        scheduler.start()
        stack.callback(scheduler.shutdown, wait=False)

    async def _tick(self) -> None:
        self.host.arrived.set()
        self._courier.due.set()

    async def _score(self) -> NoReturn:
        while True:
            self.host.arrived.clear()
            if not await self._scorer.work():
                await self.host.arrived.wait()


async def _listen(link: Link[Source]) -> None:
    await (await link.connected()).listen()


async def _cancel(task: asyncio.Task[NoReturn]) -> None:
    task.cancel()
    await asyncio.wait([task], timeout=5)
