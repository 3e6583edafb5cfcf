"""Runs a command until it receives a signal to stop."""

import asyncio
import signal
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any


def run_until_stopped(main: Coroutine[Any, Any, None]) -> None:
    """Run `main`. Ctrl-C and SIGTERM both cancel it, so that it shuts down cleanly."""

    async def stoppable() -> None:
        task = asyncio.create_task(main)
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    asyncio.run(stoppable())
