"""The binary metrics of MentalRiskES and eRisk, as docs/replay.md defines them."""

import math
from collections.abc import Mapping
from statistics import fmean, median
from typing import NamedTuple

from sklearn.metrics import precision_recall_fscore_support

from monitor.errors import InputError
from monitor.replay.decisions import Call


class Edition(NamedTuple):
    p: float  # how fast the latency penalty grows
    o: tuple[int, ...] = (5, 30)  # the deadlines of ERDE


EDITIONS = {
    "mentalriskes-2023-1": Edition(0.0411),
    "mentalriskes-2023-2": Edition(0.0326),
    "mentalriskes-2023-3": Edition(0.0308),
    "mentalriskes-2024-1": Edition(0.0314),
    "mentalriskes-2024-2": Edition(0.0314),
    "mentalriskes-2024-3": Edition(0.0199),
    "erisk": Edition(0.0078, (5, 50)),
}
Metrics = dict[str, float | None]


def edition_named(name: str) -> Edition:
    if name.lower() not in EDITIONS:
        raise InputError(f"there is no edition {name!r}; known: {', '.join(EDITIONS)}")
    return EDITIONS[name.lower()]


def _logistic(x: float) -> float:
    return (1 + math.tanh(x / 2)) / 2  # unlike exp, tanh cannot overflow


def measure(calls: Mapping[str, Call], gold: Mapping[str, bool], edition: Edition) -> Metrics:
    """Users are joined by name."""
    truth = [int(label) for label in gold.values()]
    alerts = [int(calls[user].alert) for user in gold]
    metrics: Metrics = {"accuracy": fmean(t == a for t, a in zip(truth, alerts, strict=True))}
    for prefix, average in (("macro_", "macro"), ("micro_", "micro"), ("", "binary")):
        scores = precision_recall_fscore_support(truth, alerts, average=average, zero_division=0)
        for name, score in zip(("precision", "recall", "f1"), scores, strict=False):
            metrics[prefix + name] = float(score)

    delays = [calls[user].at_message for user in gold if gold[user] and calls[user].alert]
    missed, false_alarms = sum(truth) - len(delays), sum(alerts) - len(delays)
    for deadline in edition.o:
        late = sum(_logistic(k - deadline) for k in delays)
        metrics[f"erde{deadline}"] = (late + missed + false_alarms * fmean(truth)) / len(truth)
    penalties = [2 * _logistic(edition.p * (k - 1)) - 1 for k in delays]
    speed = 1 - median(penalties) if delays else 0.0
    metrics["latency_tp"] = float(median(delays)) if delays else None
    metrics["speed"] = speed
    metrics["latency_weighted_f1"] = (metrics["f1"] or 0.0) * speed
    return metrics


def trivial_baselines(gold: Mapping[str, bool], edition: Edition) -> dict[str, Metrics]:
    """Alerting on everyone at once can beat real systems on ERDE5, so it is always shown."""
    return {
        name: measure(dict.fromkeys(gold, Call(alert, 1)), gold, edition)
        for name, alert in (("everyone at once", True), ("no one", False))
    }
