"""The metrics of MentalRiskES and eRisk, as docs/metrics.md defines them."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from monitor.config.editions import Edition
from monitor.files.cells import class_key
from monitor.files.gold import Gold
from monitor.replay.predictions import Prediction

Metrics = dict[str, float | None]
Array = NDArray[np.float64]
Flags = NDArray[np.bool_]
PRECISION_CUTOFFS = (5, 10, 20, 30)


def lower_is_better(metric: str) -> bool:
    return metric.startswith(("erde", "latency_tp", "rmse"))


def measure(predictions: Mapping[str, Prediction], gold: Gold, edition: Edition) -> Metrics:
    """Return every metric that both the predictions and the gold labels support."""
    return alert_metrics(predictions, gold, edition) | task_metrics(predictions, gold, edition)


def alert_metrics(predictions: Mapping[str, Prediction], gold: Gold, edition: Edition) -> Metrics:
    """The metrics that depend only on who was alerted, and when."""
    users = sorted(gold.shares)
    truth, all_users_once = (
        np.array([gold.at_risk[user] for user in users]),
        np.ones((1, len(users))),
    )
    return _numbers(
        of_alerts([predictions[user] for user in users], truth, edition, all_users_once)
    )


def task_metrics(predictions: Mapping[str, Prediction], gold: Gold, edition: Edition) -> Metrics:
    """The metrics for classes, soft labels and rankings, where the predictions have them."""
    users = sorted(gold.shares)  # sorting by name breaks ties in a ranking
    ordered, all_users_once = [predictions[user] for user in users], np.ones((1, len(users)))
    truth, shares = (np.array([by[user] for user in users]) for by in (gold.at_risk, gold.shares))
    metrics: Metrics = {}
    keys = list(map(class_key, gold.classes))
    if gold.kind == "classes" and all(prediction.label for prediction in ordered):
        labels = np.array([class_key(prediction.label or "") for prediction in ordered])
        metrics |= _numbers(
            _multiclass_metrics(np.array(keys)[shares.argmax(1)], labels, all_users_once)
        )
    if gold.kind == "soft" and all(prediction.estimate is not None for prediction in ordered):
        metrics |= _soft_label_metrics(
            shares[:, 1:], np.array([[prediction.estimate] for prediction in ordered])
        )
    if gold.kind == "shares" and all(prediction.shares for prediction in ordered):
        keyed = [
            {class_key(name): p for name, p in prediction.shares.items()} for prediction in ordered
        ]
        metrics |= _soft_label_metrics(
            shares, np.array([[some[key] for key in keys] for some in keyed])
        )
    for count in edition.ranked_after:
        if all(count in prediction.ranks for prediction in ordered):
            ranking = _ranking_metrics(
                truth, np.array([prediction.ranks[count] for prediction in ordered])
            )
            metrics |= {f"{name}_after_{count}": value for name, value in ranking.items()}
    return metrics


def trivial_predictions(users: Sequence[str]) -> dict[str, dict[str, Prediction]]:
    """Return the two trivial systems, which alert on everyone at once and on no one.

    They are always shown, because alerting on everyone can beat real systems on ERDE5.
    """
    return {
        name: dict.fromkeys(users, Prediction(alert, 1))
        for name, alert in (("everyone at once", True), ("no one", False))
    }


def trivial_baselines(gold: Gold, edition: Edition) -> dict[str, Metrics]:
    """Measure the trivial systems. An alerted user gets the commonest at-risk class."""
    counts = np.sum(list(gold.shares.values()), 0)
    labels = {False: gold.classes[0], True: gold.classes[1 + int(counts[1:].argmax())]}
    return {
        name: measure(
            {u: Prediction(c.alert, 1, labels[c.alert]) for u, c in predictions.items()},
            gold,
            edition,
        )
        for name, predictions in trivial_predictions(list(gold.shares)).items()
    }


def of_alerts(
    predictions: Sequence[Prediction], truth: Flags, edition: Edition, counts: Array
) -> dict[str, Array]:
    """Return each alert metric for each row of `counts`, with NaN where it is undefined.

    A row of `counts` is one bootstrap sample, and says how many times each user is drawn.
    """
    alerts, delays = np.array(
        [(prediction.alert, prediction.at_message) for prediction in predictions]
    ).T
    alerts, size = alerts > 0, counts.sum(1)
    found = _multiclass_metrics(truth, alerts, counts)
    found |= zip(("precision", "recall", "f1"), _class_metrics(truth, alerts, counts), strict=True)
    hits = truth & alerts
    missed, false_alarms = counts @ (truth & ~alerts), counts @ (alerts & ~truth)
    for deadline in edition.o:
        late = counts @ (hits * _logistic(delays - deadline))
        found[f"erde{deadline}"] = (late + missed + false_alarms * (counts @ truth) / size) / size
    middle = _middle_values(delays[hits], counts[:, hits])
    found["latency_tp"] = middle.mean(0)
    found["speed"] = np.nan_to_num(1 - (2 * _logistic(edition.p * (middle - 1)) - 1).mean(0))
    found["latency_weighted_f1"] = found["f1"] * found["speed"]
    return found


def _logistic(x: Array) -> Array:
    return np.asarray((1 + np.tanh(x / 2)) / 2)  # unlike exp, tanh cannot overflow


def _middle_values(values: Array, counts: Array) -> Array:
    """For each row of counts, return the two middle values, whose mean is the median."""
    order = values.argsort()
    so_far, size = counts[:, order].cumsum(1), counts.sum(1, keepdims=True)
    places = [(so_far <= place).sum(1) for place in ((size - 1) // 2, size // 2)]
    return np.where(size.T > 0, np.append(values[order], np.nan)[places], np.nan)


def _ratio(part: Array, whole: Array) -> Array:
    return part / np.maximum(whole, 1)


def _class_metrics(truth: Flags, predicted: Flags, counts: Array) -> Array:
    """Return the precision, recall and F1 of one class."""
    hits, true_count, predicted_count = (
        counts @ (truth & predicted),
        counts @ truth,
        counts @ predicted,
    )
    return np.array(
        [
            _ratio(hits, predicted_count),
            _ratio(hits, true_count),
            _ratio(2 * hits, true_count + predicted_count),
        ]
    )


def _multiclass_metrics(
    truth: NDArray[np.generic], predicted: NDArray[np.generic], counts: Array
) -> dict[str, Array]:
    """As in scikit-learn, the macro average covers the classes that either side uses."""
    classes = np.union1d(truth, predicted)
    used = sum(counts @ ((truth == one) | (predicted == one)) > 0 for one in classes)
    macro = (
        np.sum([_class_metrics(truth == one, predicted == one, counts) for one in classes], 0)
        / used
    )
    accuracy = counts @ (truth == predicted) / counts.sum(1)
    names = ("precision", "recall", "f1")
    return (
        {"accuracy": accuracy}
        | {f"macro_{name}": values for name, values in zip(names, macro, strict=True)}
        # With one class per user, every micro average equals the accuracy.
        | {f"micro_{name}": accuracy for name in names}
    )


def _soft_label_metrics(truth: Array, found: Array) -> Metrics:
    """Return the metrics for soft labels, each averaged over the columns."""
    pairs = list(zip(truth.T, found.T, strict=True))
    varied = all(np.ptp(column) for pair in pairs for column in pair)
    metrics: Metrics = {
        "rmse": float(np.sqrt(((truth - found) ** 2).mean(0)).mean()),
        "pearson": float(np.mean([np.corrcoef(*pair)[0, 1] for pair in pairs])) if varied else None,
    }
    exact = np.array([np.isclose(t, f.round(1))[np.argsort(-f, kind="stable")] for t, f in pairs])
    return metrics | {
        f"p_at_{top}": float(exact[:, :top].sum(1).mean() / top) for top in PRECISION_CUTOFFS
    }


def _ranking_metrics(truth: Flags, scores: Array) -> Metrics:
    ranked, best = truth[np.argsort(-scores, kind="stable")], np.sort(truth)[::-1]
    # In eRisk's DCG, the first two ranks have the same weight.
    gains = 1 / np.log2(np.arange(1, len(truth) + 1).clip(2))
    metrics: Metrics = {"p_at_10": float(ranked[:10].sum() / 10)}
    return metrics | {
        f"ndcg_at_{top}": float(_ratio(ranked[:top] @ gains[:top], best[:top] @ gains[:top]))
        for top in (10, 100)
    }


def _numbers(results: Mapping[str, Array]) -> Metrics:
    """Take each metric's first value, with None for NaN."""
    return {name: None if np.isnan(row[0]) else float(row[0]) for name, row in results.items()}
