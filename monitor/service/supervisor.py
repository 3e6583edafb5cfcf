"""Restarts the service's background loops when they fail."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import NoReturn

from monitor.plugin_api.errors import describe
from monitor.plugin_api.health import Health
from monitor.plugin_api.problems import Problem, ProblemKind

LONGEST_PAUSE_SECONDS = 30


async def keep_running(
    subject: str, work: Callable[[], Awaitable[object]], health: Health
) -> NoReturn:
    """Call `work` again whenever it ends, after a pause that grows while it keeps failing."""
    pause = 0.25
    while True:
        started = time.monotonic()
        # Clearing the problem any sooner would hide a loop that fails again and again.
        recovery = asyncio.get_running_loop().call_later(
            LONGEST_PAUSE_SECONDS, health.report, subject, None
        )
        try:
            await work()
            cause = "stopped by itself"
        except (Exception, SystemExit) as error:
            cause = describe(error)
        finally:
            recovery.cancel()
        health.report(subject, Problem(ProblemKind.TASK_FAILED, cause, part=subject))
        lasted = time.monotonic() - started > LONGEST_PAUSE_SECONDS
        pause = 0.25 if lasted else min(pause * 2, LONGEST_PAUSE_SECONDS)
        await asyncio.sleep(pause)
