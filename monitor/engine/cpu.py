"""Shares the processor with other programs: limits on math threads, and a fair deadline clock.

Both read Linux's /proc and /sys. Where those are missing, there is no quota, and the clock is the
ordinary one.
"""

import math
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from monitor.engine.memory import SMALL_KERNEL_CACHES

# By default, an idle math thread spins while it waits for the others. On a busy machine it then
# takes the processor from the very thread that it waits for.
_NO_SPINNING = {
    "OMP_WAIT_POLICY": "PASSIVE",
    "KMP_BLOCKTIME": "0",
    "OPENBLAS_THREAD_TIMEOUT": "4",
    "TOKENIZERS_PARALLELISM": "false",
}
# However busy the machine is, this share of the time counts, so that every call ends.
LEAST_SHARE = 0.02


def thread_settings(root: Path = Path("/")) -> dict[str, str]:
    """Return the environment variables for math libraries, except those that are already set."""
    cores = os.cpu_count() or 1
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else cores
    usable = min([allowed, *(max(math.floor(quota + 0.5), 1) for quota in _quotas(root))])
    threads = {"OMP_NUM_THREADS": str(usable)} if usable < cores else {}
    settings = _NO_SPINNING | SMALL_KERNEL_CACHES | threads
    return {name: value for name, value in settings.items() if name not in os.environ}


def _quotas(root: Path) -> Iterator[float]:
    """Yield the CPU quota, in cores, of this process's control group and of those above it."""
    groups = root / "proc/self/cgroup"
    for line in groups.read_text().splitlines() if groups.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        # Version 1 names its controllers, and has a file for each of the two numbers.
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            own = root / "sys/fs/cgroup" / controllers / folder
            with suppress(OSError, ValueError):  # there is no such file, or the quota is "max"
                quota, period = map(int, " ".join((own / f).read_text() for f in files).split())
                if quota > 0:
                    yield quota / period


class WorkClock:
    """Measures how long a process has worked on a call, without its waits for a processor.

    Time in which it sleeps, is blocked or is stopped counts in full. So a hang is noticed as soon
    as on an ordinary clock, and a process that a busy machine merely slows down gets longer.
    """

    def __init__(self, pid: int, started: float) -> None:
        self._pid, self._sampled_at = pid, started
        self._used: dict[str, float] | None = None
        self._seconds = 0.0

    def sample(self) -> float:
        """Return the seconds so far. Call it several times a second."""
        now, (used, is_runnable) = time.monotonic(), self._threads()
        passed = now - self._sampled_at
        if is_runnable:
            before = self._used or used
            busiest = max(seconds - before.get(thread, 0) for thread, seconds in used.items())
            passed = max(busiest, LEAST_SHARE * passed)
        self._seconds += passed
        self._sampled_at, self._used = now, used
        return self._seconds

    def _threads(self) -> tuple[dict[str, float], bool]:
        """Return each thread's processor time, and whether any thread runs or is ready to."""
        used, is_runnable = {}, False
        with suppress(OSError):
            for thread in Path(f"/proc/{self._pid}/task").iterdir():
                with suppress(OSError):  # it has just ended
                    state, *fields = (thread / "stat").read_bytes().rpartition(b")")[2].split()
                    ticks = int(fields[10]) + int(fields[11])  # in user and in kernel mode
                    used[thread.name] = ticks / os.sysconf("SC_CLK_TCK")
                    is_runnable |= state == b"R"
        return used, is_runnable
