"""Contains sources and notifiers: whatever they do, the rest of the service goes on."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Generic, NoReturn, TypeVar

from monitor.errors import InputError, describe
from monitor.health import Health
from monitor.platforms import Connection

C = TypeVar("C", bound=Connection)
LONGEST_PAUSE_SECONDS = 30
CLOSE_SECONDS = 5


class Link(Generic[C]):
    """A source or notifier, connected when it is needed."""

    def __init__(self, subject: str, plugin: C, deadline: float) -> None:
        self.subject = subject
        self.plugin = plugin
        self.deadline = deadline
        self._connected = False
        self._lock = asyncio.Lock()

    async def open(self, health: Health) -> None:
        """At start. A wrong set-up stops the service; an outage does not."""
        try:
            await self.connected()
        except InputError:
            raise
        except Exception as error:
            health.report(self.subject, describe(error))

    async def connected(self) -> C:
        async with self._lock, asyncio.timeout(self.deadline):
            if not self._connected:
                await self.plugin.connect()
                self._connected = True
        return self.plugin

    async def close(self) -> None:
        with suppress(Exception):
            await asyncio.wait_for(self.plugin.disconnect(), CLOSE_SECONDS)


async def keep_running(
    subject: str, work: Callable[[], Awaitable[object]], health: Health
) -> NoReturn:
    """Call `work` again whenever it ends, after a pause that grows while it keeps failing."""
    pause = 0.25
    while True:
        started = time.monotonic()
        # It counts as mended once it has outlasted the longest pause.
        mended = asyncio.get_running_loop().call_later(
            LONGEST_PAUSE_SECONDS, health.report, subject, None
        )
        try:
            await work()
            health.report(subject, "stopped by itself")
        except (Exception, SystemExit) as error:
            health.report(subject, describe(error))
        finally:
            mended.cancel()
        lasted = time.monotonic() - started > LONGEST_PAUSE_SECONDS
        pause = 0.25 if lasted else min(pause * 2, LONGEST_PAUSE_SECONDS)
        await asyncio.sleep(pause)
