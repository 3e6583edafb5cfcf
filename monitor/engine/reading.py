"""Loads the detectors and the policy, and reads messages with the detectors.

A detector has one of three roles. A reader scores every message. A reviewer looks at a member's
highest-scoring texts once there is enough cheap evidence. A follower assesses a member's latest
texts after every message.
"""

import copy
import hashlib
import heapq
import sys
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Self

from monitor import __version__
from monitor.config import Config
from monitor.engine.child import Failure
from monitor.engine.cluster import Cluster
from monitor.engine.reviews import Reviews
from monitor.engine.worker import ForkedWorker, LoadedPlugin, Worker
from monitor.learn.backbones import Backbones
from monitor.plugin_api.detection import Detector
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.health import Health
from monitor.plugin_api.registry import Registry
from monitor.plugin_api.results import (
    Decision,
    Level,
    Reading,
    Reply,
    Span,
)
from monitor.plugin_api.threads import Thread
from monitor.text import pieces

# The largest batch. The service makes its batches smaller when they take too long.
BATCH_MESSAGES = 256
BATCH_CHARS = 20_000
# Replay and joined texts use this many batches in one call. The prefilter leaves the encoder so
# little of a single batch that it would run inefficiently.
BULK_BATCHES = 4
# The service reads a longer text in the background. Every Telegram message is within this limit.
LONG_CHARS = 4096
SUSPECT = 0.5  # the first-stage score from which a text may be urgent
EXCERPTS = 8  # the passages of a long text that are also read alone
WHOLE_HISTORY, WHOLE_HISTORY_DAYS = 10**9, 36500

# The results of reading one message, by detector name. None means that the detector abstained.
Results = dict[str, Reading | Failure | None]


def readings(results: Mapping[str, Reading | Failure | None]) -> dict[str, Reading]:
    """Return only the successful readings, without failures and abstentions."""
    return {name: result for name, result in results.items() if isinstance(result, Reading)}


def is_urgent_or_failed(result: Reading | Failure | None) -> bool:
    return isinstance(result, Failure) or bool(result and result.urgent)


def with_whole_history(config: Config) -> Config:
    """Return the config with the window's limits on count and age lifted."""
    return config.with_engine(window_messages=WHOLE_HISTORY, window_days=WHOLE_HISTORY_DAYS)


def refuse_research_only(config: Config, registry: Registry) -> None:
    """Raise `InputError` if one of the configured detectors must not get live members' text."""
    for name in config.engine.detectors:
        if name in registry.detectors and registry.detectors[name].research_only:
            raise InputError(
                f"the detector {name} is only for replay and competitions, because members were "
                "promised that their text stays with the operator; remove it from engine.detectors"
            )


def batches(texts: Sequence[str], width: int = 1) -> Iterator[slice]:
    """Split texts, in order, into batches for `Engine.read`. `width` is the number of workers."""
    start = size = 0
    for end, text in enumerate(texts):
        if end > start and (
            end - start == width * BATCH_MESSAGES or size + len(text) > width * BATCH_CHARS
        ):
            yield slice(start, end)
            start, size = end, 0
        size += len(text)
    if texts:
        yield slice(start, len(texts))


class ReadingEngine:
    """The first half of `Engine`: it loads the plugins in a worker process, and reads messages.

    Its methods block while the worker runs, so the service calls them from a dedicated thread.
    """

    def __init__(
        self,
        config: Config,
        registry: Registry,
        health: Health | None = None,
        review: bool = True,
        research: bool = False,
        live: bool = True,
    ) -> None:
        """Set up the engine. The plugins are not loaded until `start`.

        With `review` off, costly detectors read every message as the others do. With `research` on,
        the whole history is kept, and only the policy can raise an alert. Turn `live` off for an
        engine that gets only files or a competition's rounds: it may run research-only detectors.
        """
        if live:
            refuse_research_only(config, registry)
        if research:
            config = with_whole_history(config)
        self.settings, self.raises_urgent = config.engine, not research
        self._text_age = timedelta(
            days=WHOLE_HISTORY_DAYS if research else config.retention.text_days
        )
        health, address = health or Health(), self.settings.ray_address
        backbones = Backbones(config.backbone_folder, self.settings.int8)
        self._worker = Worker(backbones, health)
        self._fresh_background = Worker(backbones, health, low_priority=True)
        self._background: Worker | None = None
        self._is_built_in = registry.is_built_in
        self.width = self.settings.ray_workers if address else 1
        self._cluster = Cluster(address, self.width, backbones, health) if address else None
        self.reviews = Reviews(self._worker, self._deadline)
        # A caller raises this to get more assessments than the policy asks for.
        self.least_lookback = 0
        self.applies_policy = True  # turned off by a caller that runs its own policies on each step
        self.plugins: dict[str, LoadedPlugin] = {}
        self.readers: dict[str, LoadedPlugin] = {}
        self.reviewers: dict[str, LoadedPlugin] = {}
        self.followers: dict[str, int] = {}  # the number of latest texts that each assesses
        classes = [registry.detectors[name] for name in self.settings.detectors]
        for cls in classes:
            settings = config.settings_for(cls)
            plugin = self.plugins[cls.name] = LoadedPlugin(f"detector {cls.name}", cls, settings)
            if review and (latest := cls.follows(settings)):
                self.followers[cls.name] = latest
            else:
                (self.reviewers if review and cls.reviews else self.readers)[cls.name] = plugin
        if research and not self.readers:
            self.followers |= dict.fromkeys(self.reviewers, WHOLE_HISTORY)
            self.reviewers = {}
        self._defers_to = {cls.name: cls.defers_to for cls in classes}
        self._reply_readers = {
            cls.name for cls in classes if cls.read_replies is not Detector.read_replies
        }
        self._assessors = [
            cls.name
            for cls in classes
            if cls.name in self.readers and cls.assess is not Detector.assess
        ]
        self.thread_readers = [
            cls.name
            for cls in classes
            if cls.name in self.readers and cls.read_threads is not Detector.read_threads
        ]
        self._thread_reviewers = {
            cls.name for cls in classes if cls.review_threads is not Detector.review_threads
        }
        self._batch_reviewers = {
            cls.name for cls in classes if cls.review_many is not Detector.review_many
        }
        self.context_readers = [
            cls.name
            for cls in classes
            if cls.name in self.readers and cls.can_be_urgent(self.plugins[cls.name].settings)
        ]
        self.research_only = [cls.name for cls in classes if cls.research_only]
        if self._cluster and self.research_only:
            raise InputError(
                f"the detector {self.research_only[0]} does not run on a Ray cluster; remove "
                "engine.ray_address"
            )
        self.first_stages = [
            cls.name
            for cls in classes
            if cls.name in self.readers and cls.urgency is not Detector.urgency
        ]
        # Without a cheap detector, there is no cheap evidence for a review to wait for.
        self._review_floor = self.settings.review_floor if self.readers else 0.0
        self.use_policy(config, registry)

    def use_policy(self, config: Config, registry: Registry) -> None:
        policy = registry.policies[config.engine.policy]
        self._policy = LoadedPlugin(f"policy {policy.name}", policy, config.settings_for(policy))

    def use_output_folder(self, out: Path | None) -> None:
        """Tell research-only detectors where they may keep files. Call it before `start`."""
        for plugin in self.plugins.values():
            plugin.out = out and out.absolute()

    @property
    def usage(self) -> dict[str, dict[str, int]]:
        """What each detector has counted so far, such as requests and tokens."""
        return {name: dict(sorted(p.usage.items())) for name, p in self.plugins.items() if p.usage}

    def split_off_background(self) -> Self:
        """Return an engine for slow work, which has a low-priority process. Call it before `start`.

        This engine then makes no reviews, and marks the steps that need one instead.
        """
        plugins = (*self.plugins.values(), self._policy)
        # Another author's plugin may hold threads or connections, which do not survive a fork.
        can_fork = sys.platform == "linux" and all(self._is_built_in(p.cls) for p in plugins)
        background = copy.copy(self)
        background._worker = ForkedWorker(self._worker) if can_fork else self._fresh_background
        background._cluster, background.width = None, 1
        background.reviews = Reviews(background._worker, self._deadline)
        self._background = background._worker
        return background

    def rest(self) -> None:
        """Free the memory that is cheap to get back. For use after a while without work."""
        self._worker.rest()

    @property
    def text_floor(self) -> float | None:
        """The lowest score at which a message's text is needed after reading, or None if never."""
        return 0.0 if self.followers else self._review_floor if self.reviewers else None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Load every plugin. Raise `InputError` if none of the detectors loads."""
        try:
            plugins = self.plugins.values()
            failures = [(plugin, self._first_worker(plugin).load(plugin)) for plugin in plugins]
            causes = [f"{plugin.key} {failure.reason}" for plugin, failure in failures if failure]
            if len(causes) == len(plugins):
                raise InputError("; ".join(causes))
            self._worker.load(self._policy)
            self.require_use_of_followers(self._policy.key, self._policy.info)
            if self._cluster:
                self._cluster.connect()
        except BaseException:
            self.close()
            raise

    def _first_worker(self, plugin: LoadedPlugin) -> Worker:
        """A costly detector is loaded only where it runs, unless the two processes share it."""
        is_separate = self._background is self._fresh_background
        is_costly = plugin.cls.name not in self.readers
        return self._fresh_background if is_separate and is_costly else self._worker

    def require_use_of_followers(self, policy: str, lookback: int | None) -> None:
        """Raise `InputError` if the policy would ignore all output of the follower detectors."""
        if self.followers and lookback == 0:
            raise InputError(
                f"{policy} takes no assessments, and {', '.join(self.followers)} gives only "
                "assessments with these settings; use a policy such as threshold or historic"
            )

    def close(self) -> None:
        self._worker.close()
        if self._background:
            self._background.close()
        if self._cluster:
            self._cluster.close()

    def fingerprint(self, *names: str) -> str:
        """Return a hash that changes whenever these detectors' readings might change."""
        plugins = [self.plugins[name] for name in sorted(names)]
        own = [(plugin.key, plugin.info, plugin.settings.model_dump_json()) for plugin in plugins]
        parts = __version__, self.settings.int8, own
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]

    def read(
        self, texts: Sequence[str], known: Sequence[Results] | None = None, alone: bool = False
    ) -> list[Results]:
        """Read the texts once with each detector, skipping the results that are already `known`."""
        results = [dict(result) for result in known] if known else [{} for _ in texts]
        wanted = [
            [None if name in own else text for text, own in zip(texts, results, strict=True)]
            for name in self.readers
        ]
        plugins = list(self.readers.values())
        # A single text is retried locally, so the service keeps working if its cluster is down.
        if self._cluster and not alone:
            found = self._cluster.read(plugins, wanted, self._deadline(texts))
        else:
            jobs = ([text for text in row if text is not None] for row in wanted)
            found = [
                self._worker.attempt(plugin, "read", own, self._deadline(own))
                for plugin, own in zip(plugins, jobs, strict=True)
            ]
        for name, some in zip(self.readers, found, strict=True):
            unread = [(t, own) for t, own in zip(texts, results, strict=True) if name not in own]
            for (text, own), result in zip(unread, some, strict=True):
                own[name] = result
                if len(text) > LONG_CHARS and not is_urgent_or_failed(result):
                    own[name] = self.urgent_excerpt(name, text) or result
        return results

    def urgency(self, texts: list[str]) -> list[float]:
        """Return each text's highest first-stage score, or 0 if no detector gives one."""
        rows = [self._urgency(name, texts) for name in self.first_stages]
        return [max((row[n] or 0.0 for row in rows), default=0.0) for n in range(len(texts))]

    def _urgency(self, detector: str, texts: list[str]) -> list[float | None]:
        found = self._worker.attempt(
            self.readers[detector], "urgency", texts, self._deadline(texts)
        )
        return [None if isinstance(score, Failure) else score for score in found]

    def urgent_excerpt(self, detector: str, text: str) -> Reading | None:
        """Read the passages that the first stage scores highest, and return an urgent reading.

        This finds a crisis in a long text without waiting for all of it to be read. `read` counts
        the result too, so an alert that comes from it is one that replay also raises.
        """
        if detector not in self.first_stages:
            return None
        passages = list(dict.fromkeys(pieces(text)))
        scored = zip(self._urgency(detector, passages), passages, strict=True)
        best = heapq.nlargest(EXCERPTS, (pair for pair in scored if (pair[0] or 0) >= SUSPECT))
        excerpts = [passage for _, passage in best]
        found = self._worker.attempt(self.readers[detector], "read", excerpts, self._deadline())
        urgent = [reading for reading in found if isinstance(reading, Reading) and reading.urgent]
        return max(urgent, key=lambda reading: reading.score, default=None)

    def read_fully(
        self, texts: Sequence[str], known: Sequence[Results] | None = None
    ) -> list[Results]:
        """Read the texts as a batch, then retry each failed text on its own."""
        return list(map(self.retry, texts, self.read(texts, known)))

    def retry(self, text: str, results: Results) -> Results:
        """Read a text again on its own if its batch failed, so that only a bad text fails."""
        kept: Results = {name: r for name, r in results.items() if not isinstance(r, Failure)}
        return results if len(kept) == len(results) else self.read([text], [kept], alone=True)[0]

    def read_replies(self, detector: str, replies: list[Reply]) -> list[Reading | Failure | None]:
        """Read the replies as a batch. If that fails, read them one by one."""
        if detector not in self._reply_readers:
            return [None] * len(replies)
        deadline = self._deadline([reply.question + reply.answer for reply in replies])
        return self._worker.run(self.readers[detector], "read_replies", replies, deadline)

    def read_threads(self, detector: str, threads: list[Thread]) -> list[Reading | Failure | None]:
        """Read the threads as a batch. If that fails, read them one by one."""
        deadline = self._deadline(threads)
        return self._worker.run(self.readers[detector], "read_threads", threads, deadline)

    def preferred_detectors(self, detector: str) -> list[str]:
        """Return the running detectors that this one defers to, directly or indirectly."""
        chain = [detector]
        while (name := self._defers_to[chain[-1]]) in self.readers and name not in chain:
            chain.append(name)
        return chain[1:]

    def mark(self, detector: str, text: str) -> list[Span]:
        """Return the spans that the detector marks as important, or [] if it marks none."""
        plugin = self.readers[detector]
        (spans,) = self._worker.attempt(plugin, "mark", [text], self._deadline([text]))
        return [] if isinstance(spans, Failure) else list(spans)

    def urgent(self, found: Mapping[str, Reading], messages: tuple[int, ...]) -> Decision | None:
        """Return an urgent decision if these readings of the messages are urgent, or else None.

        This calls no plugin, so a plugin that hangs or a pending review cannot delay it.
        """
        raised = [
            reading
            for name, reading in found.items()
            if reading.urgent and self._defers_to.get(name) not in found
        ]
        if not raised or not self.raises_urgent:
            return None
        ordered = (*raised, *found.values())
        indicators = dict.fromkeys(name for reading in ordered for name in reading.indicators)
        score = max(reading.score for reading in raised)
        return Decision(Level.URGENT, score, messages, tuple(indicators))

    def _deadline(self, texts: Sequence[str | Thread] = ()) -> float:
        chars = sum(len(text if isinstance(text, str) else text.whole_text) for text in texts)
        size = max(1, chars / BATCH_CHARS, len(texts) / BATCH_MESSAGES)
        return self.settings.deadline_seconds * size
