"""Contains sources and notifiers: whatever they do, the rest of the service goes on."""

import asyncio
from contextlib import suppress
from typing import Generic, TypeVar

from monitor.plugin_api.errors import InputError, describe
from monitor.plugin_api.health import Health
from monitor.plugin_api.platforms import Connection

C = TypeVar("C", bound=Connection)
CLOSE_SECONDS = 5


class ManagedConnection(Generic[C]):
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
