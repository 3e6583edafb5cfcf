"""Sends the outbox, at least once. Each destination has a lane, so a slow one delays no other."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import NoReturn

from monitor.config import Config
from monitor.errors import RetryLaterError, UnreachableError, describe
from monitor.health import Health
from monitor.moderation import Alert, Moderator
from monitor.platforms import Notifier
from monitor.service.connections import Link
from monitor.store import escalation, members, outbox, posted
from monitor.store.database import Store
from monitor.store.routes import Alerting
from monitor.wording import safety_net

UNKNOWN_DESTINATION = "?"


class Courier:
    def __init__(
        self, config: Config, notifiers: Mapping[str, Link[Notifier]], store: Store, health: Health
    ) -> None:
        self.due = asyncio.Event()
        burst = timedelta(seconds=config.service.burst_seconds)
        self.alerting = Alerting(
            self._destinations, self.private, self._to_members, config.community, burst
        )
        self._config = config
        self._notifiers = notifiers
        self._store = store
        self._health = health
        self._paused: set[bytes] = set()

    def private(self, community: str, moderator: Moderator) -> dict[str, str]:
        return self._ask(lambda notifier: notifier.private_destination(community, moderator))

    def _destinations(self, community: str) -> dict[str, str]:
        # One that cannot say keeps the alert, in case it was meant for it.
        return self._ask(lambda notifier: notifier.destination(community), UNKNOWN_DESTINATION)

    def _to_members(self, community: str) -> str | None:
        return next(iter(self._ask(lambda n: "" if n.reaches_members(community) else None)), None)

    def _ask(
        self, question: Callable[[Notifier], str | None], on_error: str | None = None
    ) -> dict[str, str]:
        found = {}
        for name, link in self._notifiers.items():
            try:
                answer = question(link.plugin)
            except Exception as error:
                self._health.report(link.subject, describe(error))
                answer = on_error
            if answer is not None:
                found[name] = str(answer)
        return found

    async def run(self) -> NoReturn:
        lanes: dict[bytes, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as tasks:
            while True:
                self.due.clear()
                await self._store.run(escalation.divert, set(self._paused), self.alerting)
                lanes = {lane: task for lane, task in lanes.items() if not task.done()}
                for name, lane in await self._store.run(outbox.due_lanes):
                    if name not in self._notifiers:
                        self._health.report(
                            f"notifier {name}", "has unsent alerts but is not set up"
                        )
                    elif lane not in lanes:
                        lanes[lane] = tasks.create_task(self._drain(name, lane))
                await self.due.wait()
        raise AssertionError

    async def _drain(self, name: str, lane: bytes) -> None:
        link, run = self._notifiers[name], self._store.run
        subject = f"{link.subject} (destination {lane.hex()[:6]})"
        while work := await self._next(lane):
            try:
                notifier = await link.connected()
                async with asyncio.timeout(link.deadline):
                    receipt = await self._deliver(notifier, work)
            except RetryLaterError as pause:
                if pause.seconds > outbox.LONGEST_PAUSE_SECONDS:
                    self._health.report(subject, str(pause))
                await self._wait(lane, pause.seconds)  # then choose again: urgent ones lead
            except (Exception, SystemExit) as error:
                self._health.counts["undelivered"] += 1
                await self._failed(subject, work, error)
            else:
                self._health.counts["delivered"] += 1
                self._health.report(subject, None)
                self._health.report(link.subject, None)
                if isinstance(work, posted.Update):
                    await run(posted.updated, work)
                else:
                    await run(outbox.sent, name, lane, work, receipt)

    async def _next(self, lane: bytes) -> outbox.Parcel | posted.Update | None:
        """Alerts go before updates to those already sent."""
        parcel = await self._store.run(outbox.next_alert, lane)
        update = None if parcel else await self._store.run(posted.next_update, lane)
        return parcel or update

    async def _deliver(self, notifier: Notifier, work: outbox.Parcel | posted.Update) -> str | None:
        if isinstance(work, posted.Update):
            await notifier.update(work.receipt, self._linked(work.alert))
            return None
        alerts = [self._linked(alert) for alert in work.alerts.values()]
        if work.kind == "digest":
            await notifier.send_digest(alerts)
        elif work.kind == "safety_net":
            community, user = alerts[0].community, alerts[0].user
            wishes = await self._store.run(members.wishes, community, user)
            if not (wishes and wishes.safety_net):
                raise UnreachableError
            text = safety_net(self._config.community(community), wishes.language, wishes.country)
            await notifier.write_to_member(user, text)
        elif isinstance(receipt := await notifier.send(alerts[0]), str):
            return receipt
        return None

    async def _failed(
        self, subject: str, work: outbox.Parcel | posted.Update, error: BaseException
    ) -> None:
        if isinstance(work, posted.Update):
            self._health.report(
                subject, f"case {work.alert.case} is not updated yet: {describe(error)}"
            )
            await self._store.run(posted.failed, work)
            return
        alert = next(iter(work.alerts.values()))
        if isinstance(error, UnreachableError) and (alert.to or work.kind == "safety_net"):
            self._health.report(subject, None)
            await self._store.run(escalation.unreachable, work, self.alerting)
        else:
            self._health.report(subject, f"case {alert.case} is not sent yet: {describe(error)}")
            await self._store.run(outbox.failed, work)
        self.due.set()

    async def _wait(self, lane: bytes, seconds: float) -> None:
        self._paused.add(lane)
        self.due.set()
        try:
            await asyncio.sleep(seconds)
        finally:
            self._paused.discard(lane)

    def _linked(self, alert: Alert) -> Alert:
        return replace(alert, console=self._config.case_link(alert.case))
