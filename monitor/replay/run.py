"""Feeds each user's history to the engine, one message at a time."""

import math
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from monitor.engine.child import Failure
from monitor.engine.context import Conversation, read_in_context
from monitor.engine.conversation import ContextReading, Utterance, replies_in, reply_of
from monitor.engine.core import Engine, Step
from monitor.engine.history import History, digest, text_key
from monitor.engine.reading import BULK_BATCHES, Results, batches, readings
from monitor.engine.threads import read_threads
from monitor.plugin_api.communities import Community
from monitor.plugin_api.readers import Row
from monitor.plugin_api.results import Assessment, Decision, Entry, Level, Reading
from monitor.replay.cache import Cache
from monitor.replay.ensemble import Weights
from monitor.text.joining import MAX_EARLIER

# A callback that receives the current activity, the amount done, and the total.
Progress = Callable[[str, int, int], None]
CHUNK_MESSAGES = 20_000  # the most messages whose readings are in memory together


def _float_array() -> "array[float]":
    return array("d")  # it takes a quarter of the memory of a list


@dataclass(frozen=True, slots=True)
class Concern:
    """A policy's decision of `concern`, and the detectors' assessments at that time."""

    at_message: int
    decision: Decision
    views: dict[str, Assessment]


@dataclass
class Outcome:
    """What replay decided about one user. Messages are counted from 1, oldest first."""

    user: str
    # For each message: its time, its highest reading, the policy's risk, and the decision's score.
    times: list[datetime | None] = field(default_factory=list)
    signs: "array[float]" = field(default_factory=_float_array)
    risks: "array[float]" = field(default_factory=_float_array)
    scores: "array[float]" = field(default_factory=_float_array)
    # Each rise in level, by message number.
    raised: dict[int, Decision] = field(default_factory=dict)
    urgent: dict[int, float] = field(default_factory=dict)  # urgent scores, by message number
    # The readings of the messages that are urgent only in context, by message number.
    contexts: dict[int, ContextReading] = field(default_factory=dict)
    # Each detector's latest assessment, and its assessment at the time of the first alert.
    views: dict[str, Assessment] = field(default_factory=dict)
    views_at_alert: dict[str, Assessment] = field(default_factory=dict)
    # Each detector's scores for each message. One that it did not give is NaN, or off the end.
    readings: dict[str, "array[float]"] = field(default_factory=dict)
    assessments: dict[str, "array[float]"] = field(default_factory=dict)
    weights: Weights = field(default_factory=dict)  # for averaging the views

    @property
    def read(self) -> int:
        """The number of messages that have been read."""
        return len(self.risks)

    @property
    def score(self) -> float:
        return max(self.scores, default=0.0)

    @property
    def level(self) -> Level:
        return max((decision.level for decision in self.raised.values()), default=Level.NONE)

    @property
    def at_message(self) -> int:
        return min(self.raised, default=self.read)

    def with_concern(self, concern: Concern | None) -> "Outcome":
        """Return a copy with this first concern. The outcome itself must have none."""
        if not concern or min(self.urgent, default=math.inf) <= concern.at_message:
            return self
        raised = {concern.at_message: concern.decision} | self.raised
        return replace(self, raised=raised, views_at_alert=concern.views)

    def with_threshold(self, threshold: float) -> "Outcome":
        """Return a copy whose first concern is where the risk first reaches `threshold`."""
        reached = ((n, risk) for n, risk in enumerate(self.risks, 1) if risk >= threshold)
        concerns = (Concern(n, Decision(Level.CONCERN, risk), {}) for n, risk in reached)
        return self.with_concern(next(concerns, None))

    def add(self, step: Step) -> None:
        self.times.append(step.entry.time)
        self.signs.append(max(step.entry.score, step.context.score if step.context else 0.0))
        self.risks.append(step.risk)
        self.scores.append(step.decision.score)
        views = {name: some[-1] for name, some in step.assessments.items()} | step.opinions
        self.views |= views
        self._add_scores(self.readings, step.entry.readings)
        self._add_scores(self.assessments, views)
        if step.urgent:
            self.urgent[self.read] = step.urgent.score
        if step.context:
            self.contexts[self.read] = step.context
        if step.decision.level and step.decision.level > self.level:
            self.views_at_alert = self.views_at_alert if self.raised else dict(self.views)
            self.raised[self.read] = step.decision

    def _add_scores(
        self, columns: dict[str, "array[float]"], results: Mapping[str, Reading | Assessment]
    ) -> None:
        for name, result in results.items():
            column = columns.get(name) or columns.setdefault(name, _float_array())
            column.extend([math.nan] * (self.read - 1 - len(column)) + [result.score])


class Run:
    """One replay in progress. How the messages are divided between calls changes no decision."""

    def __init__(
        self,
        engine: Engine,
        community: Community,
        cache: Cache | None = None,
        weights: Weights | None = None,
    ) -> None:
        self._engine, self._community, self._cache = engine, community, cache
        self._weights = weights or {}
        self._histories: dict[str, History] = {}
        # The messages that each user's next message may be joined to.
        self._latest: dict[str, list[Utterance]] = {}
        self.by_user: dict[str, Outcome] = {}
        self.failures: Counter[str] = Counter()  # how many messages each cause affected
        self.on_step: Callable[[str, Step], None] = lambda *_: None
        engine.reviews.memory = cache

    @property
    def outcomes(self) -> list[Outcome]:
        return list(self.by_user.values())

    def feed(
        self, users: Mapping[str, Sequence[Row]], progress: Progress = lambda *_: None
    ) -> None:
        """Read and decide on the next messages of these users."""
        every_row = [row for rows in users.values() for row in rows]
        results, floor = self._read(every_row, progress), self._engine.text_floor
        self.failures.update(cause for row in every_row for cause in failures(results(row)))
        digests = {text: digest(text) for text in {row.text for row in every_row}}
        for user, rows in users.items():
            history = self._histories.setdefault(user, History((), (), {}, self._community))
            first = self._outcome(user).read + 1
            history.arrivals = [
                Entry(number, row.time, digests[row.text], readings(results(row)))
                for number, row in enumerate(rows, first)
            ]
            for entry, row in zip(history.arrivals, rows, strict=True):
                if floor is not None and entry.score >= floor:
                    history.texts[text_key(entry)] = row.text
                    if row.thread:
                        history.threads[entry.id] = row.thread
        self._read_in_context(users, results, progress)
        self.decide({user: self._histories[user] for user in users}, progress)

    def _read(self, rows: Sequence[Row], progress: Progress) -> Callable[[Row], Results]:
        """Read the rows, and return a function that gives a row's results."""
        engine, cache = self._engine, self._cache
        threads = {row.thread: row.text for row in rows if row.thread and engine.thread_readers}
        texts = (row.text for row in rows if not (threads and row.thread))
        by_text = read_all(engine, texts, cache, progress)
        by_thread = read_threads(engine, threads, cache, partial(progress, "reading threads"))
        return lambda row: by_thread[row.thread] if threads and row.thread else by_text[row.text]

    def _outcome(self, user: str) -> Outcome:
        return self.by_user.setdefault(user, Outcome(user, weights=self._weights))

    def _read_in_context(
        self,
        users: Mapping[str, Sequence[Row]],
        results: Callable[[Row], Results],
        progress: Progress,
    ) -> None:
        conversations = []
        for user, rows in users.items():
            pairs = zip(self._histories[user].arrivals, rows, strict=True)
            arrivals = [self._utterance(entry, row, results(row)) for entry, row in pairs]
            conversations.append(Conversation(self._latest.get(user, ()), arrivals))
        findings = read_in_context(
            self._engine, conversations, self._cache, partial(progress, "reading in context")
        )
        for user, found in zip(users, findings, strict=True):
            self._histories[user].contexts = found.urgent
            self._latest[user] = found.messages[-MAX_EARLIER:]
            self.failures.update(c for own in found.failures.values() for c in failures(own))

    def _utterance(self, entry: Entry, row: Row, results: Results) -> Utterance:
        urgent = self._engine.urgent(entry.readings, (entry.id,)) is not None
        failed = frozenset(name for name, r in results.items() if isinstance(r, Failure))
        replies = reply_of(row.question, row.text), replies_in(row.thread)
        return Utterance(entry.id, entry.id, row.time, row.text, urgent, failed, *replies)

    def decide(self, members: Mapping[str, History], progress: Progress = lambda *_: None) -> None:
        """Decide on messages that have already been read, and record the outcomes."""
        owners = [user for user, history in members.items() for _ in history.arrivals]
        outcomes = {user: self._outcome(user) for user in members}
        windows = {}
        steps = self._engine.decide(list(members.values()))
        for done, (user, step) in enumerate(zip(owners, steps, strict=True), 1):
            outcomes[user].add(step)
            self.on_step(user, step)
            windows[user] = step.window
            self.failures.update(f"{plugin}: {reason}" for plugin, reason in step.failures.items())
            if done % 100 == 0 or done == len(owners):
                progress("deciding", done, len(owners))
        for user, window in windows.items():
            members[user].entries, members[user].arrivals = window, ()

    def feed_all(
        self, users: Mapping[str, Sequence[Row]], progress: Progress = lambda *_: None
    ) -> "Run":
        """Process whole histories in chunks, so that not all readings are in memory at once."""
        total, before = sum(map(len, users.values())), 0

        def report_overall(activity: str, done: int, whole: int) -> None:
            progress(activity, before + size * done // whole, total)

        for part in _chunks(users):
            size = sum(map(len, part.values()))
            self.feed(part, report_overall)
            before += size
            for user in part:
                if self.by_user[user].read == len(users[user]):
                    del self._histories[user], self._latest[user]
        return self


def _chunks(users: Mapping[str, Sequence[Row]]) -> Iterator[dict[str, Sequence[Row]]]:
    part: dict[str, Sequence[Row]] = {}
    size = 0
    for user, rows in users.items():
        for start in range(0, len(rows), CHUNK_MESSAGES):
            part[user] = rows[start : start + CHUNK_MESSAGES]
            if (size := size + len(part[user])) >= CHUNK_MESSAGES:
                yield part
                part, size = {}, 0
    yield part


@contextmanager
def opened(cache_file: Path | None, engine: Engine) -> Iterator[Cache | None]:
    """Open the cache in `cache_file`, or yield None if there is no file."""
    if cache_file is None:
        yield None
    else:
        with closing(Cache(cache_file, engine)) as cache:
            yield cache


def replay(
    engine: Engine,
    users: Mapping[str, Sequence[Row]],
    community: Community,
    cache_file: Path | None = None,
    progress: Progress = lambda *_: None,
    weights: Weights | None = None,
) -> Run:
    """Run every user's whole history through the engine."""
    with opened(cache_file, engine) as cache:
        return Run(engine, community, cache, weights).feed_all(users, progress)


def read_all(
    engine: Engine,
    texts: Iterable[str],
    cache: Cache | None = None,
    progress: Progress = lambda *_: None,
) -> dict[str, Results]:
    """Read each distinct text once."""
    results = {text: cache.get(text) if cache else {} for text in dict.fromkeys(texts)}
    # Texts of similar length need the least padding.
    unread = sorted((t for t, r in results.items() if len(r) < len(engine.readers)), key=len)
    done, total = 0, sum(map(len, unread)) + len(unread)
    for part in batches(unread, BULK_BATCHES * engine.width):
        batch = unread[part]
        read = engine.read_fully(batch, [results[text] for text in batch])
        results.update(zip(batch, read, strict=True))
        if cache:
            cache.put(dict(zip(batch, read, strict=True)))
        done += sum(map(len, batch)) + len(batch)
        progress("reading", done, total)
    return results


def failures(results: Mapping[str, object]) -> Iterator[str]:
    """Describe each failure among one message's results."""
    return (f"detector {n}: {r.reason}" for n, r in results.items() if isinstance(r, Failure))
