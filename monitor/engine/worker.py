"""Manages the worker process: deadlines, restarts, and suspending plugins that keep failing."""

import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, Any

import cloudpickle

from monitor.engine.child import Failure
from monitor.learn.backbones import Backbones
from monitor.plugin_api.detection import Plugin, Settings
from monitor.plugin_api.health import Health
from monitor.plugin_api.problems import Problem, ProblemKind

LOAD_SECONDS = 1800  # the first load may download a model
# A plugin is suspended after this many hangs or crashes on single jobs within SUSPENSION_SECONDS.
MAX_CRASHES = 3
SUSPENSION_SECONDS = 600


class WorkerClosedError(Exception):
    """The engine was shut down during a call. This is not the plugin's fault."""


@dataclass
class LoadedPlugin:
    """The parent's record of a detector or policy that runs in the worker process."""

    key: str  # such as "detector phq9"
    cls: type[Plugin]
    settings: Settings
    info: Any = None  # from the last load: a detector's version, or a policy's lookback
    loaded: bool = False
    crash_times: list[float] = field(default_factory=list)
    suspension: Failure | None = None
    suspended_until: float = 0.0


@dataclass(frozen=True)
class _WorkerLost(Failure):
    """A failure after which the worker process must be restarted."""


class Worker:
    """A blocking client of the worker process. Only `close` may be called from another thread."""

    def __init__(self, backbones: Backbones, health: Health) -> None:
        self._backbones = backbones
        self._health = health
        self._plugins: list[LoadedPlugin] = []
        self._process: subprocess.Popen[bytes] | None = None
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._closed = False

    def add(self, kind: str, cls: type[Plugin], settings: Settings) -> LoadedPlugin:
        self._plugins.append(LoadedPlugin(f"{kind} {cls.name}", cls, settings))
        return self._plugins[-1]

    def load(self, plugin: LoadedPlugin) -> Failure | None:
        """Load the plugin if needed. Return a `Failure` if it is suspended or cannot be loaded."""
        if plugin.suspension and time.monotonic() < plugin.suspended_until:
            return plugin.suspension
        if self._process and self._process.poll() is not None:
            self._stop()  # it died while idle, so no plugin is to blame
        if not plugin.loaded:
            # cloudpickle can also send a class from a notebook, which has no importable module.
            pickled = cloudpickle.dumps((plugin.cls, plugin.settings))
            reply = self._request(("load", plugin.key, pickled, self._backbones), LOAD_SECONDS)
            if isinstance(reply, Failure):
                return self._suspend(plugin, f"cannot load: {reply.reason}")
            plugin.info, plugin.loaded = reply, True
        self._health.report(plugin.key, None)
        return None

    def attempt(
        self, plugin: LoadedPlugin, method: str, jobs: list[Any], seconds: float
    ) -> list[Any]:
        """Run all the jobs in one call. If the call fails, every result is that `Failure`."""
        if not jobs:
            return []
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
        if isinstance(reply, _WorkerLost) and len(jobs) == 1:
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
        with self._lock:
            if self._closed:
                raise WorkerClosedError
            process = self._process or self._start()
        assert process.stdin
        try:
            process.stdin.write(pickle.dumps(request))
            process.stdin.flush()
            reply = self._replies.get(timeout=seconds)
        except queue.Empty:
            reply = _WorkerLost("missed its deadline")
        except (OSError, ValueError):
            reply = _WorkerLost("crashed the worker")
        if self._closed:
            raise WorkerClosedError
        if isinstance(reply, _WorkerLost):
            self._stop()
        return reply

    def _start(self) -> subprocess.Popen[bytes]:
        # `multiprocessing` is avoided because it would import the caller's script a second time.
        # The service's tokens are removed from the environment, because no detector needs them.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("MONITOR_")}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", "from monitor.engine.child import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONHASHSEED": "0"},
            start_new_session=True,  # only the parent process handles Ctrl-C
        )
        self._replies = queue.SimpleQueue()
        arguments = (self._process.stdout, self._replies)
        threading.Thread(target=_receive, args=arguments, daemon=True).start()
        return self._process

    def _stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        for plugin in self._plugins:
            plugin.loaded = False
        if process and process.stdin:
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()


def _receive(pipe: IO[bytes], replies: queue.SimpleQueue[Any]) -> None:
    with pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            replies.put(pickle.load(pipe))
    replies.put(_WorkerLost("crashed the worker"))
