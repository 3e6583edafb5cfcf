"""Asks costly detectors about several of a member's texts at once, and never twice the same."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import Protocol

from monitor.engine.child import Failure
from monitor.engine.worker import LoadedPlugin, Worker
from monitor.plugin_api.results import Review

MOST_KEPT = 20_000


class ReviewCache(Protocol):
    """Reviews from earlier runs, by detector and a hash of the texts."""

    def review(self, detector: str, key: str) -> Review | None: ...

    def keep_review(self, detector: str, key: str, review: Review) -> None: ...


class Reviews:
    def __init__(self, worker: Worker, deadline: Callable[[Sequence[str]], float]) -> None:
        self._worker = worker
        self._deadline = deadline
        self.memory: ReviewCache | None = None
        # A policy that looks back asks again for what was the present a message ago.
        self._recent: dict[tuple[str, str], Review] = {}

    def of(self, plugin: LoadedPlugin, texts: list[str], again: bool = False) -> Review | Failure:
        """With `again`, the same will soon be asked once more."""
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
        if again:
            self._recent[key] = result
            if len(self._recent) > MOST_KEPT:
                del self._recent[next(iter(self._recent))]
        return result
