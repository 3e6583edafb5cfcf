"""The code inside the worker process, which runs detectors, policies and transcribers.

Every result is validated and copied into plain data before it is sent to the parent process.
"""

import gc
import math
import os
import pickle
import queue
import socket
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from monitor.engine.memory import keep_large_blocks_off_the_heap, release_free_memory
from monitor.engine.tracebacks import traceback_of
from monitor.learn.backbones import Backbones
from monitor.plugin_api.detection import Detector, Policy
from monitor.plugin_api.errors import InputError, describe
from monitor.plugin_api.results import (
    Abstention,
    Assessment,
    Decision,
    Level,
    Reading,
    Reply,
    Review,
    Span,
    Window,
)
from monitor.plugin_api.run_context import RunContext
from monitor.plugin_api.threads import Thread
from monitor.plugin_api.voice import Skipped, Transcriber

# The longest name of a signal or label. The limit keeps message text out of names.
MAX_NAME_CHARS = 64
MAX_SIGNALS = 256
MAX_RATIONALE_CHARS = 10_000
# This gives a third of an ordinary process's share. With less, a busy machine would starve it.
BACKGROUND_NICENESS = 5
# A background call that takes this long may have used hundreds of megabytes, as a review does.
LARGE_CALL_SECONDS = 0.5


@dataclass(frozen=True)
class Failure:
    """Takes the place of a result when a plugin fails. It never means "no risk"."""

    reason: str
    # It may quote a member, so `Worker` removes it from every reply.
    traceback: str = field(default="", repr=False)


@dataclass(frozen=True)
class Update:
    """Sent to the parent process during a call, so that it arrives even if the call is lost."""

    key: str  # the plugin's
    usage: Mapping[str, int] = field(default_factory=dict)  # to add to its counts
    more_seconds: float = 0  # the least time that the call still gets


@dataclass(frozen=True, kw_only=True)
class _WorkerRunContext(RunContext):
    key: str
    send: Callable[[Update], None]

    def count(self, **amounts: int) -> None:
        self.send(Update(self.key, {_checked_name(name): int(n) for name, n in amounts.items()}))

    def extend_deadline(self, seconds: float) -> None:
        self.send(Update(self.key, more_seconds=float(seconds)))


def _require(condition: bool, what: str) -> None:
    if not condition:
        raise InputError(f"returned an invalid result: {what}")


def _checked_score(value: Any) -> float:
    _require(hasattr(value, "__float__") and 0 <= value <= 1, "a score that is not from 0 to 1")
    return round(float(value), 6)


def _checked_name(value: Any) -> str:
    _require(
        isinstance(value, str) and len(value) <= MAX_NAME_CHARS, "a name that is not a short string"
    )
    return str(value)


def _checked_label(value: Any) -> str | None:
    return None if value is None else _checked_name(value)


def _checked_reading(value: Any) -> Reading | None:
    if value is None:
        return None
    _require(isinstance(value, Reading), "not a Reading")
    _require(value.urgent in (True, False), "urgent is neither true nor false")
    for numbers in (value.signals, value.extra):
        _require(isinstance(numbers, Mapping) and len(numbers) <= MAX_SIGNALS, "invalid signals")
    _require(all(map(math.isfinite, value.extra.values())), "an extra that is not finite")
    return Reading(
        _checked_score(value.score),
        {_checked_name(name): _checked_score(signal) for name, signal in value.signals.items()},
        bool(value.urgent),
        _checked_label(value.label),
        {_checked_name(name): float(number) for name, number in value.extra.items()},
    )


def _checked_assessment(value: Any) -> Assessment:
    _require(isinstance(value, Assessment), "not an Assessment")
    _require(
        isinstance(value.classes, Mapping) and len(value.classes) <= MAX_SIGNALS, "invalid classes"
    )
    classes = {
        _checked_name(name): _checked_score(probability)
        for name, probability in value.classes.items()
    }
    _require(isinstance(value.rationale, str), "a rationale that is not a string")
    # A lone surrogate, which JSON allows, could not be written to a file.
    rationale = value.rationale[:MAX_RATIONALE_CHARS].encode(errors="replace").decode()
    return Assessment(_checked_score(value.score), _checked_label(value.label), classes, rationale)


def _checked_review(value: Any) -> Review:
    if value is None or isinstance(value, Abstention):
        return Abstention(_checked_name(value.reason) if value else "")
    return _checked_assessment(value)


def _checked_spans(value: Any, length: int) -> list[Span]:
    spans = sorted((int(start), int(end)) for start, end in value)
    edges = [0, *(edge for span in spans for edge in span), length]
    _require(edges == sorted(edges), "marks that overlap, or lie outside the text")
    return spans


def checked_decision(value: Any, window: Window) -> Decision:
    """Validate what a policy returned for `window`, and copy it into a plain `Decision`."""
    _require(isinstance(value, Decision), "not a Decision")
    _require(value.level in (Level.NONE, Level.CONCERN), "a level other than none or concern")
    if value.messages:
        known = {entry.id for entry in window.entries}
        _require(known.issuperset(value.messages), "messages from outside the window")
    return Decision(
        Level(value.level),
        _checked_score(value.score),
        tuple(map(int, value.messages)),
        tuple(map(_checked_name, value.indicators)),
        {_checked_name(name): _checked_effect(one) for name, one in value.effects.items()},
    )


def _checked_readings(found: Any, count: int, subject: str) -> list[Reading | None]:
    _require(hasattr(found, "__len__") and len(found) == count, f"not one reading per {subject}")
    return [_checked_reading(reading) for reading in found]


def _checked_effect(value: Any) -> float:
    _require(hasattr(value, "__float__") and -1 <= value <= 1, "an effect outside -1 to 1")
    return float(value)


class Runner:
    """Holds the loaded plugins and calls them.

    Each method except `load` takes a plugin's key and a list of jobs, and returns one result for
    each job.
    """

    def __init__(self, plugins: Mapping[str, Any] | None = None) -> None:
        self._plugins = dict(plugins or {})
        self._backbones: Backbones | None = None
        self.send: Callable[[Update], None] = lambda _: None

    def load(
        self, key: str, pickled: bytes, backbones: Backbones, out: Path | None = None
    ) -> str | int | Failure | None:
        """Load a plugin, and return the detector's version or the policy's lookback."""
        self._backbones = self._backbones or backbones
        try:
            cls, settings = pickle.loads(pickled)
            plugin = self._plugins[key] = cls(settings)
            if isinstance(plugin, Policy):
                return max(int(plugin.lookback), 0)
            if isinstance(plugin, Transcriber):
                plugin.load()
                return None
            if plugin.research_only:
                plugin.start_run(_WorkerRunContext(out, key=key, send=self.send))
            plugin.load(self._backbones)
            version = plugin.version()
        except InputError as error:
            return Failure(str(error))
        except Exception as error:
            # The plugin has not seen any message yet, so its error text is safe to show.
            return Failure(f"{type(error).__name__}: {error}", traceback_of(error))
        return None if version is None else str(version)

    def read(self, key: str, texts: list[str]) -> list[Reading | None]:
        detector: Detector = self._plugins[key]
        return _checked_readings(detector.read(texts), len(texts), "text")

    def urgency(self, key: str, texts: list[str]) -> list[float | None]:
        detector: Detector = self._plugins[key]
        if (scores := detector.urgency(texts)) is None:
            return [None] * len(texts)
        _require(hasattr(scores, "__len__") and len(scores) == len(texts), "not one score per text")
        return [_checked_score(score) for score in scores]

    def read_replies(self, key: str, replies: list[Reply]) -> list[Reading | None]:
        detector: Detector = self._plugins[key]
        return _checked_readings(detector.read_replies(replies), len(replies), "reply")

    def read_threads(self, key: str, threads: list[Thread]) -> list[Reading | None]:
        detector: Detector = self._plugins[key]
        return _checked_readings(detector.read_threads(threads), len(threads), "thread")

    def assess(self, key: str, histories: list[Sequence[Reading]]) -> list[Assessment]:
        return [_checked_assessment(self._plugins[key].assess(readings)) for readings in histories]

    def review(self, key: str, sets: Sequence[Sequence[str | Thread]]) -> list[Review]:
        if any(isinstance(item, Thread) for own in sets for item in own):
            threads = [[Thread.alone(t) if isinstance(t, str) else t for t in own] for own in sets]
            found = self._plugins[key].review_threads(threads)
        else:
            found = self._plugins[key].review_many(sets)
        _require(
            hasattr(found, "__len__") and len(found) == len(sets), "not one review per history"
        )
        return [_checked_review(review) for review in found]

    def mark(self, key: str, texts: list[str]) -> list[list[Span]]:
        return [_checked_spans(self._plugins[key].mark(text) or (), len(text)) for text in texts]

    def decide(self, key: str, windows: list[Window]) -> list[Decision]:
        return [checked_decision(self._plugins[key].decide(window), window) for window in windows]

    def split(self, key: str, files: list[bytes]) -> list[list[bytes] | Skipped]:
        found = map(self._plugins[key].split, files)
        return [parts if isinstance(parts, Skipped) else list(map(bytes, parts)) for parts in found]

    def transcribe(self, key: str, parts: list[bytes]) -> list[str]:
        texts = list(map(self._plugins[key].transcribe, parts))
        _require(all(isinstance(text, str) for text in texts), "not a string")
        return list(map(str, texts))


def main(pipes_for_forks: int, low_priority: bool) -> NoReturn:
    """Answer pickled requests from standard input until the parent process exits."""
    # The pipes get private descriptors, so a plugin that prints or prompts cannot corrupt them.
    pipes = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if low_priority:
        _lower_priority()
    _serve(Runner(), pipes, socket.socket(fileno=pipes_for_forks), low_priority)


def _serve(
    runner: Runner, pipes: Sequence[int], pipes_for_forks: socket.socket, low_priority: bool
) -> NoReturn:
    incoming, outgoing = os.fdopen(pipes[0], "rb"), os.fdopen(pipes[1], "wb")
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def receive() -> None:
        try:
            while True:
                requests.put(pickle.load(incoming))
        finally:
            # The parent process has exited. Exit at once, even if a plugin is hanging.
            os._exit(0)

    def send(message: Any) -> None:
        with sending:
            pickle.dump(message, outgoing)
            outgoing.flush()

    sending, runner.send = threading.Lock(), send
    threading.Thread(target=receive, daemon=True).start()
    while True:
        method, *arguments = requests.get()
        started = time.process_time()
        # Loading creates about a million long-lived objects, so garbage collection would only waste
        # time.
        if method == "load":
            gc.disable()
        reply: Any
        try:
            if method == "fork":
                reply = _fork(runner, pipes, pipes_for_forks)
            else:
                reply = getattr(runner, method)(*arguments)
        except (Exception, SystemExit) as error:
            reply = Failure(describe(error), traceback_of(error))
        if method == "load":
            gc.freeze()
            gc.enable()
        sys.stdout.flush()
        send(reply)
        if low_priority and time.process_time() - started > LARGE_CALL_SECONDS:
            release_free_memory()


def _fork(runner: Runner, own_pipes: Sequence[int], pipes_for_forks: socket.socket) -> int:
    """Start a copy of this process on the pipes that the parent has sent, and return its id."""
    with suppress(ChildProcessError):  # collect the earlier copies, which have ended
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    _, pipes, *_ = socket.recv_fds(pipes_for_forks, 1, 2)
    release_free_memory()  # Otherwise each process would soon have its own copy of these pages.
    try:
        if pid := os.fork():
            return pid
        try:
            for pipe in own_pipes:
                os.close(pipe)
            _lower_priority()
            _serve(runner, pipes, pipes_for_forks, low_priority=True)
        finally:
            os._exit(1)
    finally:
        for pipe in pipes:
            os.close(pipe)


def _lower_priority() -> None:
    os.nice(BACKGROUND_NICENESS)
    keep_large_blocks_off_the_heap()
    # One thread leaves the other cores to urgent work. A fork has also lost its math threads.
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
