"""A system's last word on each user: all that the metrics need."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from monitor.files.cells import class_key
from monitor.plugin_api.results import Assessment
from monitor.replay.run import Outcome


@dataclass(frozen=True)
class Prediction:
    alert: bool
    at_message: int
    label: str | None = None  # a class: the one given at the alert, or else the mildest
    estimate: float | None = None  # how likely they are at risk, after their last message
    shares: Mapping[str, float] = field(default_factory=dict)  # the same, for each class
    ranks: Mapping[int, float] = field(default_factory=dict)  # their score after so many messages


def classes_given(outcomes: Iterable[Outcome]) -> list[str]:
    """Those of the first detector that has any."""
    views = (view for outcome in outcomes for view in outcome.views.values())
    return next((list(view.classes) for view in views if view.classes), [])


def _shares(views: Collection[Assessment], classes: Sequence[str]) -> dict[str, float]:
    """The mean over the detectors that know just these classes, however they spell them."""
    if len(classes) == 2 and views:
        risk = fmean(view.score for view in views)
        return {classes[0]: 1 - risk, classes[1]: risk}
    keyed = [{class_key(name): p for name, p in view.classes.items()} for view in views]
    fitting = [some for some in keyed if some and some.keys() == set(map(class_key, classes))]
    return {name: fmean(s[class_key(name)] for s in fitting) for name in classes if fitting}


def gives(outcomes: Iterable[Outcome], classes: Sequence[str]) -> bool:
    return any(_shares(outcome.views.values(), classes) for outcome in outcomes)


def prediction_of(
    outcome: Outcome, classes: Sequence[str] = (), after: Sequence[int] = ()
) -> Prediction:
    """`classes` start with the mildest. Where no detector has spoken, the user is in that one."""
    alert, views = bool(outcome.level), outcome.views.values()
    label, shares = None, {}
    if classes:
        unknown = {name: float(name == classes[0]) for name in classes}
        then = _shares(outcome.views_at_alert.values(), classes) or unknown
        label = max(classes[1:], key=then.__getitem__) if alert else classes[0]
        shares = {name: round(p, 6) for name, p in (_shares(views, classes) or unknown).items()}
    estimate = round(fmean(view.score for view in views), 6) if views else outcome.risks[-1]
    ranks = {count: max(outcome.scores[:count]) for count in after}
    return Prediction(alert, outcome.at_message, label, estimate, shares, ranks)
