"""Sends the outbox, at least once. Each destination has a lane, so a slow one delays no other."""

import asyncio
from collections.abc import Mapping
from typing import NoReturn

from monitor.errors import RetryLaterError, describe
from monitor.health import Health
from monitor.platforms import Notifier
from monitor.service.connections import Link
from monitor.store import outbox
from monitor.store.database import Store

UNKNOWN_DESTINATION = "?"


class Courier:
    def __init__(
        self, notifiers: Mapping[str, Link[Notifier]], store: Store, health: Health
    ) -> None:
        self.due = asyncio.Event()
        self._notifiers = notifiers
        self._store = store
        self._health = health

    def destinations(self, community: str) -> dict[str, str]:
        found = {}
        for name, link in self._notifiers.items():
            try:
                destination = link.plugin.destination(community)
            except Exception as error:
                self._health.report(link.subject, describe(error))
                destination = UNKNOWN_DESTINATION  # keep the alert, in case it was meant for it
            if destination is not None:
                found[name] = str(destination)
        return found

    async def run(self) -> NoReturn:
        lanes: dict[bytes, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as tasks:
            while True:
                self.due.clear()
                for name, lane in await self._store.run(outbox.due_lanes):
                    if name not in self._notifiers:
                        self._health.report(
                            f"notifier {name}", "has unsent alerts but is not set up"
                        )
                    elif lane not in lanes or lanes[lane].done():
                        lanes[lane] = tasks.create_task(self._drain(self._notifiers[name], lane))
                await self.due.wait()
        raise AssertionError

    async def _drain(self, link: Link[Notifier], lane: bytes) -> None:
        subject = f"{link.subject} (destination {lane.hex()[:6]})"
        while found := await self._store.run(outbox.next_alert, lane):
            row, alert = found
            try:
                notifier = await link.connected()
                async with asyncio.timeout(link.deadline):
                    await notifier.send(alert)
            except RetryLaterError as pause:
                if pause.seconds > outbox.LONGEST_PAUSE_SECONDS:
                    self._health.report(subject, str(pause))
                await asyncio.sleep(pause.seconds)  # then choose again: urgent ones lead
            except (Exception, SystemExit) as error:
                self._health.report(
                    subject, f"case {alert.case} is not sent yet: {describe(error)}"
                )
                await self._store.run(outbox.failed, row)
            else:
                self._health.report(subject, None)
                self._health.report(link.subject, None)
                await self._store.run(outbox.sent, row, alert.count)
