"""The engine's three steps: read messages, assess members, and review when it matters."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Self

from monitor import __version__
from monitor.config import Config
from monitor.engine.child import Failure
from monitor.engine.history import History, advance, telling, younger
from monitor.engine.worker import Guest, Worker
from monitor.errors import InputError
from monitor.health import Health
from monitor.registry import Registry
from monitor.results import Assessment, Decision, Entry, Level, Reading, Review, Window

# A batch this size takes a few seconds on two cores, which bounds an urgent message's wait.
BATCH_MESSAGES = 256
BATCH_CHARS = 20_000
STEPS_PER_CALL = 200
# Marks a review made when the cheap evidence was enough. While it stays so, another would only
# cost seconds for each further message of someone who writes a great deal.
SETTLED = "settled "

# What became of one message, by detector. None is an abstention.
Results = dict[str, Reading | Failure | None]


@dataclass
class Step:
    """The outcome of one arrival."""

    entry: Entry
    window: tuple[Entry, ...]
    assessments: dict[str, tuple[Assessment, ...]] = field(default_factory=dict)
    reviews: Mapping[str, Review] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # plugin: reason
    risk: float = 0.0  # the policy's own score, which an urgent message does not change
    decision: Decision = field(default_factory=lambda: Decision(Level.NONE, 0.0))

    @property
    def opinions(self) -> dict[str, Assessment]:
        """The reviews that did not abstain."""
        return {name: r for name, r in self.reviews.items() if isinstance(r, Assessment)}


def readings(results: Mapping[str, Reading | Failure | None]) -> dict[str, Reading]:
    return {name: result for name, result in results.items() if isinstance(result, Reading)}


def batches(texts: Sequence[str]) -> Iterator[slice]:
    """Split texts, in order, into batches for `Engine.read`."""
    start = size = 0
    for end, text in enumerate(texts):
        if end > start and (end - start == BATCH_MESSAGES or size + len(text) > BATCH_CHARS):
            yield slice(start, end)
            start, size = end, 0
        size += len(text)
    if texts:
        yield slice(start, len(texts))


class Engine:
    """Blocks while the worker runs; the service calls it from a thread of its own."""

    def __init__(
        self, config: Config, registry: Registry, health: Health | None = None, review: bool = True
    ) -> None:
        """With `review` off, costly detectors read every message like the others."""
        self.settings = config.engine
        self._text_age = timedelta(days=config.retention.text_days)
        self._worker = Worker(config.backbone_folder, health or Health())
        self.readers: dict[str, Guest] = {}
        self.reviewers: dict[str, Guest] = {}
        self._defers_to: dict[str, str | None] = {}
        for name in self.settings.detectors:
            cls = registry.detectors[name]
            guest = self._worker.add("detector", cls, config.settings_for(cls))
            (self.reviewers if review and cls.reviews else self.readers)[name] = guest
            self._defers_to[name] = cls.defers_to
        # With no cheap detector there is no cheap evidence to wait for.
        self.review_floor = self.settings.review_floor if self.readers else 0.0
        policy = registry.policies[self.settings.policy]
        self._policy = self._worker.add("policy", policy, config.settings_for(policy))

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Load every plugin. Some may fail, but with no detector there is nothing to run."""
        try:
            guests = [*self.readers.values(), *self.reviewers.values()]
            failures = [(guest, self._worker.load(guest)) for guest in guests]
            causes = [f"{guest.key} {failure.reason}" for guest, failure in failures if failure]
            if len(causes) == len(guests):
                raise InputError("; ".join(causes))
            self._worker.load(self._policy)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._worker.close()

    def fingerprint(self, *names: str) -> str:
        """Changes when these detectors' readings might."""
        guests = [(self.readers | self.reviewers)[name] for name in sorted(names)]
        parts = [(__version__, g.key, g.info, g.settings.model_dump_json()) for g in guests]
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]

    def read(self, texts: Sequence[str], known: Sequence[Results] | None = None) -> list[Results]:
        """Give each detector one try at the texts for which its result is not `known`."""
        results = [dict(result) for result in known] if known else [{} for _ in texts]
        for name, guest in self.readers.items():
            places = [place for place, result in enumerate(results) if name not in result]
            jobs = [texts[place] for place in places]
            found = self._worker.attempt(guest, "read", jobs, self._deadline(jobs))
            for place, result in zip(places, found, strict=True):
                results[place][name] = result
        return results

    def read_fully(
        self, texts: Sequence[str], known: Sequence[Results] | None = None
    ) -> list[Results]:
        """`read`, then `retry`."""
        return list(map(self.retry, texts, self.read(texts, known)))

    def retry(self, text: str, results: Results) -> Results:
        """Read a text on its own where its batch failed, so that one bad text fails alone."""
        kept: Results = {name: r for name, r in results.items() if not isinstance(r, Failure)}
        return results if len(kept) == len(results) else self.read([text], [kept])[0]

    def urgent(self, entry: Entry) -> Decision | None:
        """Needs no plugin, so nothing that hangs or waits for a review can delay it."""
        raised = [
            reading
            for name, reading in entry.readings.items()
            if reading.urgent and self._defers_to.get(name) not in entry.readings
        ]
        if not raised:
            return None
        shown = (*raised, *entry.readings.values())
        indicators = dict.fromkeys(name for reading in shown for name in reading.indicators)
        score = max(reading.score for reading in raised)
        return Decision(Level.URGENT, score, (entry.id,), tuple(indicators))

    def decide(self, histories: Sequence[History]) -> Iterator[Step]:
        """Step once per arrival. How arrivals are batched changes no result."""
        age = timedelta(days=self.settings.window_days)
        pending: list[tuple[History, Step]] = []
        for history in histories:
            window = history.entries
            for entry in history.arrivals:
                window = advance(window, entry, self.settings.window_messages, age)
                pending.append((history, Step(entry, window)))
                if len(pending) == STEPS_PER_CALL:
                    yield from self._finish(pending)
                    pending = []
        yield from self._finish(pending)

    def _finish(self, pending: list[tuple[History, Step]]) -> list[Step]:
        steps = [step for _, step in pending]
        self._worker.load(self._policy)
        for name, guest in self.readers.items():
            self._assess(name, guest, steps)
        self._apply_policy(pending)
        if self.reviewers:
            for history, step in pending:
                self._review(history, step)
            self._apply_policy([(history, step) for history, step in pending if step.opinions])
        return steps

    def _apply_policy(self, pending: list[tuple[History, Step]]) -> None:
        windows = [
            Window(s.window, s.assessments, s.opinions, h.community.kind, h.community.threshold)
            for h, s in pending
        ]
        decisions = self._worker.run(self._policy, "decide", windows, self._deadline())
        for (_, step), decision in zip(pending, decisions, strict=True):
            if isinstance(decision, Failure):
                step.failures[self._policy.key] = decision.reason
            elif not all(entry.judged for entry in step.window):
                step.decision, step.risk = decision, decision.score
            if urgent := self.urgent(step.entry):
                score = max(urgent.score, step.risk)
                step.decision = Decision(Level.URGENT, score, urgent.messages, urgent.indicators)

    def _assess(self, name: str, guest: Guest, steps: list[Step]) -> None:
        lookback: int = self._policy.info or 0
        owners, jobs = [], []
        for step in steps if lookback else ():
            own = [e.readings[name] for e in step.window if name in e.readings and not e.judged]
            for end in range(max(len(own) - lookback, 0), len(own)):
                owners.append(step)
                jobs.append(own[: end + 1])
        results = self._worker.run(guest, "assess", jobs, self._deadline())
        for step, result in zip(owners, results, strict=True):
            if isinstance(result, Failure):
                step.failures[guest.key] = result.reason
                step.assessments.pop(name, None)
            elif guest.key not in step.failures:
                step.assessments[name] = (*step.assessments.get(name, ()), result)

    def _review(self, history: History, step: Step) -> None:
        """`step` holds the decision on the cheap evidence alone."""
        enough = step.decision.level is not Level.NONE
        if self.readers and not enough and step.risk < self.settings.review_risk:
            return
        if enough and history.reviewed.startswith(SETTLED):
            step.reviews = history.reviews
            return
        kept = younger(step.window, self._text_age)
        candidates = [e for e in kept if not e.judged and e.digest in history.texts]
        chosen = telling(candidates, self.review_floor)
        if not chosen:
            return
        key = self.fingerprint(*self.reviewers) + "".join(entry.digest for entry in chosen)
        known, history.reviewed = history.reviewed, SETTLED + key if enough else key
        if key != known.removeprefix(SETTLED):
            texts = [history.texts[entry.digest] for entry in chosen]
            reviews = {}
            for name, guest in self.reviewers.items():
                (result,) = self._worker.attempt(guest, "review", [texts], self._deadline(texts))
                if isinstance(result, Failure):
                    step.failures[guest.key] = result.reason
                    history.reviewed = ""
                else:
                    reviews[name] = result
            history.reviews = reviews
        step.reviews = history.reviews

    def _deadline(self, texts: Sequence[str] = ()) -> float:
        return self.settings.deadline_seconds * max(1, sum(map(len, texts)) / BATCH_CHARS)
