"""Manages a worker process: loading, restarts, and suspending plugins that keep failing."""

import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from monitor.engine.child import Failure, Update
from monitor.engine.process import FreshProcess, WorkerLost, WorkerProcess
from monitor.engine.tracebacks import keep_traceback, pickled_with_source
from monitor.learn.backbones import Backbones
from monitor.plugin_api.detection import Plugin, Settings
from monitor.plugin_api.health import Health
from monitor.plugin_api.problems import Problem, ProblemKind

LOAD_SECONDS = 1800  # the first load may download a model
FORK_SECONDS = 5
# A plugin is suspended after this many hangs or crashes on single jobs within SUSPENSION_SECONDS.
MAX_CRASHES = 3
SUSPENSION_SECONDS = 600


class WorkerClosedError(Exception):
    """The engine was shut down during a call. This is not the plugin's fault."""


@dataclass(eq=False)
class LoadedPlugin:
    """The parent's record of a detector or policy that runs in the worker processes."""

    key: str  # such as "detector phq9"
    cls: type[Plugin]
    settings: Settings
    info: Any = None  # from the last load: a detector's version, or a policy's lookback
    crash_times: list[float] = field(default_factory=list)
    suspension: Failure | None = None
    suspended_until: float = 0.0
    out: Path | None = None  # the run's output folder
    usage: Counter[str] = field(default_factory=Counter)  # what it has counted in this run


class Worker:
    """A blocking client of a worker process, which it starts on first use."""

    def __init__(self, backbones: Backbones, health: Health, low_priority: bool = False) -> None:
        self._backbones = backbones
        self._health = health
        self._low_priority = low_priority
        self._loaded: set[LoadedPlugin] = set()
        self._usage: dict[str, Counter[str]] = {}  # each `LoadedPlugin.usage`, by key
        self._process: WorkerProcess | None = None
        self._calling = threading.RLock()  # held for a whole call; `close` does not wait for it
        self._replacing = threading.Lock()
        self._closed = False

    def load(self, plugin: LoadedPlugin) -> Failure | None:
        """Load the plugin if needed. Return a `Failure` if it is suspended or cannot be loaded."""
        if plugin.suspension and time.monotonic() < plugin.suspended_until:
            return plugin.suspension
        with self._calling:
            self._running()
            if plugin not in self._loaded:
                pickled = pickled_with_source((plugin.cls, plugin.settings))
                self._usage[plugin.key] = plugin.usage
                request = ("load", plugin.key, pickled, self._backbones, plugin.out)
                reply = self._request(request, LOAD_SECONDS)
                if isinstance(reply, Failure):
                    return self._suspend(plugin, f"cannot load: {reply.reason}")
                plugin.info = reply
                self._loaded.add(plugin)
        self._health.report(plugin.key, None)
        return None

    def attempt(
        self, plugin: LoadedPlugin, method: str, jobs: list[Any], seconds: float
    ) -> list[Any]:
        """Run all the jobs in one call. If the call fails, every result is that `Failure`."""
        if not jobs:
            return []
        with self._calling:
            if failure := self.load(plugin):
                return [failure] * len(jobs)
            reply = self._request((method, plugin.key, jobs), seconds)
        subject = f"{plugin.key} ({method})"
        if not isinstance(reply, Failure):
            self._health.report(subject, None)
            return list(reply)
        kind = ProblemKind.MARKING_FAILED if method == "mark" else ProblemKind.SCORING_FAILED
        self._health.report(subject, Problem(kind, reply.reason, part=plugin.key))
        # Only a single job counts against the plugin, because a batch may just have been slow.
        if isinstance(reply, WorkerLost) and len(jobs) == 1:
            now = time.monotonic()
            plugin.crash_times = [
                at for at in plugin.crash_times if now - at < SUSPENSION_SECONDS
            ] + [now]
            if len(plugin.crash_times) >= MAX_CRASHES:
                self._suspend(plugin, f"suspended: it {reply.reason} {MAX_CRASHES} times")
        return [Failure(reply.reason)] * len(jobs)

    def run(self, plugin: LoadedPlugin, method: str, jobs: list[Any], seconds: float) -> list[Any]:
        """Run the jobs in one call. If it fails, run them one by one to isolate the bad job."""
        results = self.attempt(plugin, method, jobs, seconds)
        if len(jobs) > 1 and isinstance(results[0], Failure):
            return [self.attempt(plugin, method, [job], seconds)[0] for job in jobs]
        return results

    def rest(self) -> None:
        """Called when there has been no work for a while. A costly process keeps running."""

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _suspend(self, plugin: LoadedPlugin, reason: str) -> Failure:
        plugin.suspension = Failure(reason)
        plugin.suspended_until = time.monotonic() + SUSPENSION_SECONDS
        problem = Problem(ProblemKind.SCORING_SUSPENDED, reason, part=plugin.key)
        self._health.report(plugin.key, problem)
        return plugin.suspension

    def _request(self, request: tuple[Any, ...], seconds: float) -> Any:
        reply = self._process.request(request, seconds, self._count) if self._process else None
        if self._closed:
            raise WorkerClosedError
        if isinstance(reply, WorkerLost):
            self._stop()
        elif isinstance(reply, Failure):
            keep_traceback(reply.reason, reply.traceback)
            return Failure(reply.reason)
        return reply

    def _count(self, update: Update) -> None:
        self._usage[update.key].update(update.usage)

    def _running(self) -> WorkerProcess:
        if self._process and self._needs_replacing(self._process):
            self._stop()  # it was idle, so no plugin is to blame
        if not (self._process or self._closed):
            self._process = self._start()
        if self._closed or not self._process:
            self._stop()
            raise WorkerClosedError
        return self._process

    def _needs_replacing(self, process: WorkerProcess) -> bool:
        return process.has_ended

    def _start(self) -> WorkerProcess:
        return FreshProcess(self._low_priority)

    def _stop(self) -> None:
        with self._replacing:
            process, self._process, self._loaded = self._process, None, set()
        if process:
            process.kill()


class ForkedWorker(Worker):
    """A low-priority worker whose process is a fork of another worker's, and shares its models.

    A second copy of the default models would take nearly a gigabyte. Only plugins that keep no
    threads or connections of their own can be shared in this way.
    """

    def __init__(self, source: Worker) -> None:
        super().__init__(source._backbones, source._health, low_priority=True)
        self._source = source
        self._forked_from: WorkerProcess | None = None

    def load(self, plugin: LoadedPlugin) -> Failure | None:
        # The source loads it first, so that the models are shared after the source's restart too.
        if plugin not in self._source._loaded and (failure := self._source.load(plugin)):
            return failure
        if plugin not in self._loaded:
            self._stop()
        return super().load(plugin)

    def rest(self) -> None:
        """End the process, which frees its memory. A new fork takes only milliseconds."""
        self._stop()

    def _needs_replacing(self, process: WorkerProcess) -> bool:
        # A fork of a process that has been replaced shares no memory with the new one.
        return process.has_ended or self._forked_from is not self._source._process

    def _start(self) -> WorkerProcess:
        source = self._source
        with source._calling:
            self._forked_from = original = source._running()
            assert isinstance(original, FreshProcess)
            fork = original.fork(FORK_SECONDS)
            if not isinstance(fork, Failure):
                self._loaded = set(source._loaded)
                return fork
            if isinstance(fork, WorkerLost):
                source._stop()
                return self._start()
        raise OSError(f"cannot start the background worker: {fork.reason}")
