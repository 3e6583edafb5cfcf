"""A system's final prediction for each user, which is all that the metrics need."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from monitor.files.cells import class_key
from monitor.plugin_api.results import Assessment
from monitor.replay.ensemble import Weights, weighted_mean
from monitor.replay.run import Outcome


@dataclass(frozen=True)
class Prediction:
    alert: bool
    at_message: int
    label: str | None = None  # the class at the first alert, or the mildest without one
    estimate: float | None = None  # the probability of being at risk, after the last message
    shares: Mapping[str, float] = field(default_factory=dict)  # the same probability, by class
    ranks: Mapping[int, float] = field(default_factory=dict)  # the score after this many messages


def classes_given(outcomes: Iterable[Outcome]) -> list[str]:
    """Return the class names of the first detector that has any."""
    views = (view for outcome in outcomes for view in outcome.views.values())
    return next((list(view.classes) for view in views if view.classes), [])


def _estimate(views: Mapping[str, Assessment], weights: Weights) -> float:
    return weighted_mean({detector: view.score for detector, view in views.items()}, weights)


def _shares(
    views: Mapping[str, Assessment], weights: Weights, classes: Sequence[str]
) -> dict[str, float]:
    """Average the probabilities of the detectors that have these classes, in any spelling."""
    if len(classes) == 2 and views:
        risk = _estimate(views, weights)
        return {classes[0]: 1 - risk, classes[1]: risk}
    keyed = {d: {class_key(name): p for name, p in v.classes.items()} for d, v in views.items()}
    keys = set(map(class_key, classes))
    matching = {d: s for d, s in keyed.items() if s and s.keys() == keys and weights.get(d, 1)}
    return {
        name: weighted_mean({d: some[class_key(name)] for d, some in matching.items()}, weights)
        for name in classes
        if matching
    }


def gives_classes(outcomes: Iterable[Outcome], classes: Sequence[str]) -> bool:
    """Return whether any detector gives probabilities for these classes."""
    return any(_shares(outcome.views, outcome.weights, classes) for outcome in outcomes)


def prediction_of(
    outcome: Outcome, classes: Sequence[str] = (), after: Sequence[int] = ()
) -> Prediction:
    """Turn a user's outcome into a prediction.

    `classes` starts with the mildest class, which a user gets if no detector has assessed them.
    `after` lists the message counts at which the score is recorded for rankings.
    """
    alert, views, weights = bool(outcome.level), outcome.views, outcome.weights
    label, shares = None, {}
    if classes:
        default = {name: float(name == classes[0]) for name in classes}
        at_alert = _shares(outcome.views_at_alert, weights, classes) or default
        label = max(classes[1:], key=at_alert.__getitem__) if alert else classes[0]
        last = _shares(views, weights, classes) or default
        shares = {name: round(p, 6) for name, p in last.items()}
    estimate = round(_estimate(views, weights), 6) if views else outcome.risks[-1]
    ranks = {count: max(outcome.scores[:count]) for count in after}
    return Prediction(alert, outcome.at_message, label, estimate, shares, ranks)
