"""Runs costly detectors on a set of a member's texts, and caches the results."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import Protocol

from monitor.engine.child import Failure
from monitor.engine.worker import LoadedPlugin, Worker
from monitor.plugin_api.results import Review

MAX_RECENT_REVIEWS = 20_000


class ReviewCache(Protocol):
    """A cache of reviews from earlier runs, keyed by detector and a hash of the texts."""

    def review(self, detector: str, key: str) -> Review | None: ...

    def keep_review(self, detector: str, key: str, review: Review) -> None: ...


class Reviews:
    def __init__(self, worker: Worker, deadline: Callable[[Sequence[str]], float]) -> None:
        self._worker = worker
        self._deadline = deadline
        self.memory: ReviewCache | None = None
        # A policy with a lookback asks again for the reviews that it was given one message earlier.
        self._recent: dict[tuple[str, str], Review] = {}

    def of(
        self, plugin: LoadedPlugin, texts: list[str], remember: bool = False
    ) -> Review | Failure:
        """Review the texts. With `remember`, keep the result in memory for a repeated request."""
        key = plugin.cls.name, hashlib.sha256(json.dumps(texts).encode()).hexdigest()
        if known := self._recent.get(key) or (self.memory and self.memory.review(*key)):
            return known
        found: list[Review | Failure]
        found = self._worker.attempt(plugin, "review", [texts], self._deadline(texts))
        result = found[0]
        if isinstance(result, Failure):
            return result
        if self.memory:
            self.memory.keep_review(*key, result)
        if remember:
            self._recent[key] = result
            if len(self._recent) > MAX_RECENT_REVIEWS:
                del self._recent[next(iter(self._recent))]
        return result
