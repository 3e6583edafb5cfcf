"""Runs costly detectors on a set of a member's texts, and caches the results."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from monitor.engine.child import Failure
from monitor.engine.worker import LoadedPlugin, Worker
from monitor.plugin_api.results import Assessment, Review
from monitor.plugin_api.threads import Thread

MAX_RECENT_REVIEWS = 20_000
Texts = list[str | Thread]  # threads are only for a detector that has `review_threads`
_Key = tuple[str, str]  # a detector's name, and a hash of the texts


class ReviewCache(Protocol):
    """A cache of reviews from earlier runs, keyed by detector and a hash of the texts."""

    def review(self, detector: str, key: str) -> Review | None: ...

    def keep_review(self, detector: str, key: str, review: Review) -> None: ...


class Reviews:
    def __init__(self, worker: Worker, deadline: Callable[[Sequence[str | Thread]], float]) -> None:
        self._worker = worker
        self._deadline = deadline
        self.memory: ReviewCache | None = None
        # A policy with a lookback asks again for the reviews that it was given one message earlier.
        self._recent: dict[_Key, Review] = {}

    def of(self, plugin: LoadedPlugin, texts: Texts, remember: bool = False) -> Review | Failure:
        """Review the texts. With `remember`, keep the result in memory for a repeated request."""
        key = _key(plugin, texts)
        if known := self._known(key):
            return known
        found: list[Review | Failure]
        found = self._worker.attempt(plugin, "review", [texts], self._deadline(texts))
        self._keep(key, found[0], remember)
        return found[0]

    def prefetch(self, plugin: LoadedPlugin, histories: Iterable[Texts]) -> None:
        """Review the histories in one call. If that fails, `of` reviews them one by one."""
        wanted = {key: texts for texts in histories if not self._known(key := _key(plugin, texts))}
        jobs = list(wanted.values())
        found = self._worker.attempt(plugin, "review", jobs, sum(map(self._deadline, jobs)))
        for key, result in zip(wanted, found, strict=True):
            self._keep(key, result, remember=True)

    def _known(self, key: _Key) -> Review | None:
        return self._recent.get(key) or (self.memory.review(*key) if self.memory else None)

    def _keep(self, key: _Key, result: Review | Failure, remember: bool) -> None:
        if isinstance(result, Failure):
            return
        # The cache holds no text, and a review from it would have lost its rationale.
        if self.memory and not (isinstance(result, Assessment) and result.rationale):
            self.memory.keep_review(*key, result)
        if remember:
            self._recent[key] = result
            if len(self._recent) > MAX_RECENT_REVIEWS:
                del self._recent[next(iter(self._recent))]


def _key(plugin: LoadedPlugin, texts: Texts) -> _Key:
    return plugin.cls.name, hashlib.sha256(json.dumps(texts, default=repr).encode()).hexdigest()
