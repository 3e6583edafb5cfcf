"""Restarts the service's background loops when they fail."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import NoReturn

from monitor.plugin_api.errors import describe
from monitor.plugin_api.health import Health

LONGEST_PAUSE_SECONDS = 30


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
