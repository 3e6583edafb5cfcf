"""Connects sources and notifiers, so that a failure in one does not stop the service."""

import asyncio
from contextlib import suppress
from typing import Generic, TypeVar

from monitor.plugin_api.errors import InputError, describe
from monitor.plugin_api.health import Health
from monitor.plugin_api.platforms import Connection
from monitor.plugin_api.problems import Problem, ProblemKind

C = TypeVar("C", bound=Connection)
CLOSE_SECONDS = 5
FIRST_RETRY_SECONDS = 0.5
LONGEST_RETRY_SECONDS = 30


class ManagedConnection(Generic[C]):
    """A source or notifier. It has a problem from a failed `connect` until one succeeds."""

    def __init__(self, subject: str, plugin: C, deadline: float, health: Health) -> None:
        self.subject = subject
        self.plugin = plugin
        self.deadline = deadline
        self._health = health
        self._connected = False
        self._lock = asyncio.Lock()

    async def open(self) -> None:
        """Make the first attempt. A configuration error stops the service; an outage does not."""
        try:
            await self.connected()
        except InputError:
            raise
        except (Exception, SystemExit):
            return  # It has been reported, and `wait_until_connected` tries again.

    async def connected(self) -> C:
        """Return the plugin, after one attempt to connect it if it is not connected yet."""
        async with self._lock:
            if not self._connected:
                subject = f"{self.subject} (connection)"
                try:
                    async with asyncio.timeout(self.deadline):
                        await self.plugin.connect()
                except (Exception, SystemExit) as error:
                    problem = Problem(ProblemKind.NOT_CONNECTED, describe(error), part=self.subject)
                    self._health.report(subject, problem)
                    raise
                self._connected = True
                self._health.report(subject, None)
        return self.plugin

    async def wait_until_connected(self) -> C:
        """Keep trying to connect, with growing pauses."""
        pause = FIRST_RETRY_SECONDS
        while True:
            with suppress(Exception, SystemExit):
                return await self.connected()
            await asyncio.sleep(pause)
            pause = min(pause * 2, LONGEST_RETRY_SECONDS)

    async def recheck(self) -> None:
        """Let the plugin clear the problems that it has reported. If this fails, they remain."""
        if self._connected:
            with suppress(Exception, SystemExit):
                async with asyncio.timeout(self.deadline):
                    await self.plugin.recheck()

    async def close(self) -> None:
        with suppress(Exception):
            await asyncio.wait_for(self.plugin.disconnect(), CLOSE_SECONDS)
