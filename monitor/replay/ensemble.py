"""Makes ensembles: a weighted mean of detectors, and several copies of one detector."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from monitor.plugin_api.detection import Detector, Policy
from monitor.plugin_api.results import Decision, Entry, Window

Weights = Mapping[str, float]  # by detector; one that is absent has a weight of 1


def weighted_mean(scores: Mapping[str, float], weights: Weights) -> float:
    """Average the scores of the detectors that gave one. It is 0 if none of them has any weight."""
    total = sum(weights.get(name, 1) for name in scores)
    return sum(weights.get(n, 1) * score for n, score in scores.items()) / total if total else 0.0


def with_weights(policy: type[Policy], weights: Weights) -> type[Policy]:
    """Return the policy, changed to see the weighted mean in place of each detector's score."""

    class Weighted(policy):  # type: ignore[valid-type,misc]
        def __init__(self, settings: Any) -> None:
            super().__init__(settings)
            self._averager = _Averager(weights, self.lookback)

        def decide(self, window: Window) -> Decision:
            decision: Decision = super().decide(self._averager.averaged(window))
            return decision

    return Weighted


def renamed(detector: type[Detector], alias: str) -> type[Detector]:
    """Return the detector under another name, so that a system can run it with two models."""

    class Renamed(detector):  # type: ignore[valid-type,misc]
        name = alias

        def __init__(self, settings: Any) -> None:
            self.name = detector.name  # it may find its model's file by its name
            super().__init__(settings)

    return Renamed


class _Averager:
    def __init__(self, weights: Weights, lookback: int) -> None:
        self._weights, self._lookback = weights, lookback
        # The previous window's entries and their averages, by `id`. The next window shares most.
        self._known: dict[int, tuple[Entry, Entry]] = {}

    def averaged(self, window: Window) -> Window:
        pairs = [self._known.get(id(e)) or (e, self._entry(e)) for e in window.entries]
        self._known = {id(pair[0]): pair for pair in pairs}
        # The engine may pass more assessments than the policy asked for.
        lookback = self._lookback
        assessments = {n: some[-lookback:] for n, some in window.assessments.items() if lookback}
        reviews = {name: review.score for name, review in window.reviews.items()}
        # The mean at each position, counted back from the latest, which is -1.
        means = {
            at: self._mean(
                {n: s[at].score for n, s in assessments.items() if -at <= len(s)} | reviews
            )
            for at in range(-max([1, *map(len, assessments.values())]), 0)
        }
        return replace(
            window,
            entries=tuple(average for _, average in pairs),
            assessments={
                name: tuple(
                    replace(one, score=means[at]) for at, one in enumerate(some, -len(some))
                )
                for name, some in assessments.items()
            },
            reviews={name: replace(one, score=means[-1]) for name, one in window.reviews.items()},
        )

    def _entry(self, entry: Entry) -> Entry:
        mean = self._mean({name: reading.score for name, reading in entry.readings.items()})
        readings = {name: replace(one, score=mean) for name, one in entry.readings.items()}
        return replace(entry, readings=readings)

    def _mean(self, scores: Mapping[str, float]) -> float:
        return round(weighted_mean(scores, self._weights), 6)
