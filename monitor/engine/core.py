"""The engine: it reads messages, assesses members, runs costly reviews and applies the policy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from monitor.engine.child import Failure
from monitor.engine.conversation import ContextReading
from monitor.engine.history import (
    History,
    LastReview,
    advance,
    entries_to_review,
    text_key,
    within_age,
)
from monitor.engine.reading import ReadingEngine
from monitor.engine.reviews import Texts
from monitor.engine.worker import LoadedPlugin
from monitor.plugin_api.results import (
    Assessment,
    Decision,
    Entry,
    Level,
    Reading,
    Review,
    Window,
)

STEPS_PER_CALL = 200


@dataclass
class Step:
    """The outcome of processing one new message."""

    entry: Entry
    window: tuple[Entry, ...]
    assessments: dict[str, tuple[Assessment, ...]] = field(default_factory=dict)
    reviews: Mapping[str, Review] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # the reason, by plugin key
    urgent: Decision | None = None
    # Set if the message is urgent only when it is read in context.
    context: ContextReading | None = None
    risk: float = 0.0  # the policy's own score, which an urgent message does not change
    decision: Decision = field(default_factory=lambda: Decision(Level.NONE, 0.0))
    effects: Mapping[str, float] = field(default_factory=dict)  # the policy's `Decision.effects`
    awaits_review: bool = False  # it is incomplete, and the background engine must repeat it

    @property
    def opinions(self) -> dict[str, Assessment]:
        """The reviews that did not abstain."""
        return {name: r for name, r in self.reviews.items() if isinstance(r, Assessment)}

    @property
    def weighed(self) -> dict[str, Review]:
        """The reviews, and the readers' assessments whose effect the policy reported."""
        latest = {name: own[-1] for name, own in self.assessments.items() if name in self.effects}
        return {**latest, **self.reviews}

    def add_assessment(self, plugin: LoadedPlugin, result: Review | Failure) -> None:
        """Add a detector's next assessment. After a failure, all of its assessments are dropped."""
        name = plugin.cls.name
        if isinstance(result, Failure):
            self.failures[plugin.key] = result.reason
            self.assessments.pop(name, None)
        elif isinstance(result, Assessment) and plugin.key not in self.failures:
            self.assessments[name] = (*self.assessments.get(name, ()), result)


class Engine(ReadingEngine):
    """Adds deciding to reading: from a member's new readings to one step for each."""

    def decide(self, histories: Sequence[History]) -> Iterator[Step]:
        """Yield one step for each new message. The results do not depend on the batching."""
        age = timedelta(days=self.settings.window_days)
        pending: list[tuple[History, Step]] = []
        for history in histories:
            window = history.entries
            for entry in history.arrivals:
                window = advance(window, entry, self.settings.window_messages, age)
                step = Step(entry, window, urgent=self.urgent(entry.readings, (entry.id,)))
                if not step.urgent and (context := history.contexts.get(entry.id)):
                    step.urgent, step.context = context.decision, context
                pending.append((history, step))
                if len(pending) == STEPS_PER_CALL:
                    yield from self._complete_steps(pending)
                    pending = []
        yield from self._complete_steps(pending)

    def _complete_steps(self, pending: list[tuple[History, Step]]) -> list[Step]:
        steps = [step for _, step in pending]
        self._worker.load(self._policy)
        for name, plugin in self.readers.items():
            self._assess(name, plugin, steps, self._lookback)
        for name in self.followers:
            if name in self._batch_reviewers and not self._background:
                wanted = (texts for pair in pending for texts in self._latest_texts(name, *pair))
                self.reviews.prefetch(self.plugins[name], wanted)
            for history, step in pending:
                self._assess_latest_texts(name, history, step)
        self._apply_policy(pending)
        if self.reviewers:
            reviewed = [(history, step) for history, step in pending if self._review(history, step)]
            self._apply_reviews(reviewed)
        return steps

    def _apply_reviews(self, pending: list[tuple[History, Step]]) -> None:
        """Decide again. With reviews, every policy also gets each reader's latest assessment."""
        pending = [(history, step) for history, step in pending if step.opinions]
        for name in () if self._lookback else self._assessors:
            self._assess(name, self.readers[name], [step for _, step in pending], lookback=1)
        self._apply_policy(pending)

    def _apply_policy(self, pending: list[tuple[History, Step]]) -> None:
        for (_, step), decision in zip(pending, self._policy_decisions(pending), strict=True):
            if isinstance(decision, Failure):
                step.failures[self._policy.key] = decision.reason
            elif not all(entry.judged for entry in step.window):
                step.decision, step.risk, step.effects = decision, decision.score, decision.effects
            if urgent := step.urgent:
                score = max(urgent.score, step.risk)
                step.decision = Decision(Level.URGENT, score, urgent.messages, urgent.indicators)

    def _policy_decisions(self, pending: list[tuple[History, Step]]) -> list[Decision | Failure]:
        if not self.applies_policy:
            return [Decision(Level.NONE, 0.0)] * len(pending)
        windows = [
            Window(s.window, s.assessments, s.opinions, h.community.kind, h.community.threshold)
            for h, s in pending
        ]
        return self._worker.run(self._policy, "decide", windows, self._deadline())

    @property
    def _lookback(self) -> int:
        return max(self._policy.info or 0, self.least_lookback)

    def _assess(self, name: str, plugin: LoadedPlugin, steps: list[Step], lookback: int) -> None:
        step_jobs: list[tuple[Step, tuple[int, ...]]] = []
        # Neighbouring steps need mostly the same assessments, so each distinct one is made only
        # once.
        jobs: dict[tuple[int, ...], list[Reading]] = {}
        for step in steps if lookback else ():
            own = [e.readings[name] for e in step.window if name in e.readings and not e.judged]
            reading_ids = tuple(map(id, own))
            for end in range(max(len(own) - lookback, 0) + 1, len(own) + 1):
                step_jobs.append((step, reading_ids[:end]))
                jobs.setdefault(reading_ids[:end], own[:end])
        found = self._worker.run(plugin, "assess", list(jobs.values()), self._deadline())
        results = dict(zip(jobs, found, strict=True))
        for step, job in step_jobs:
            step.add_assessment(plugin, results[job])

    def _assess_latest_texts(self, name: str, history: History, step: Step) -> None:
        if self._background:
            step.awaits_review = True
            return
        for latest in self._latest_texts(name, history, step):
            step.add_assessment(
                self.plugins[name], self.reviews.of(self.plugins[name], latest, remember=True)
            )

    def _latest_texts(self, name: str, history: History, step: Step) -> Iterator[Texts]:
        """Yield the texts for each of the assessments that the policy needs from a follower."""
        texts = self._texts_for(name, history, self._entries_with_text(history, step))
        for end in range(max(len(texts) - self._lookback, 0) + 1, len(texts) + 1):
            yield texts[max(end - self.followers[name], 0) : end]

    def _texts_for(self, name: str, history: History, entries: Sequence[Entry]) -> Texts:
        threads = history.threads if name in self._thread_reviewers else {}
        return [threads.get(entry.id) or history.texts[text_key(entry)] for entry in entries]

    def _entries_with_text(self, history: History, step: Step) -> list[Entry]:
        kept = within_age(step.window, self._text_age)
        return [entry for entry in kept if not entry.judged and text_key(entry) in history.texts]

    def _review(self, history: History, step: Step) -> bool:
        """Add reviews to `step`, which so far holds the decision on cheap evidence alone.

        Return whether the policy has yet to see them.
        """
        if history.awaits_review or step.awaits_review:
            step.awaits_review = True
            return False
        enough = step.decision.level is not Level.NONE
        if self.readers and not enough and step.risk < self.settings.review_risk:
            return False
        if enough and history.reviewed.settled:
            step.reviews = history.reviewed.reviews
            return True
        chosen = entries_to_review(self._entries_with_text(history, step), self._review_floor)
        if not chosen:
            return False
        key = self.fingerprint(*self.reviewers) + "".join(entry.digest for entry in chosen)
        if key == history.reviewed.key:
            step.reviews = history.reviewed.reviews
        elif self._background:
            history.awaits_review = step.awaits_review = True
            return False
        else:
            step.reviews = self._run_reviewers(history, chosen, step)
        whole = len(step.reviews) == len(self.reviewers)
        if enough:
            # Reviews that hold a concern back must be made again when the next sign arrives.
            self._apply_reviews([(history, step)])
        settled = enough and whole and step.decision.level is not Level.NONE
        history.reviewed = LastReview(key if whole else "", step.reviews, settled)
        return not enough

    def _run_reviewers(
        self, history: History, chosen: list[Entry], step: Step
    ) -> dict[str, Review]:
        reviews = {}
        for name, plugin in self.reviewers.items():
            texts = self._texts_for(name, history, chosen)
            if isinstance(result := self.reviews.of(plugin, texts), Failure):
                step.failures[plugin.key] = result.reason
            else:
                reviews[name] = result
        return reviews
