"""The contexts of a user's problem, such as family or work, which MentalRiskES 2024 asks for."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from monitor.engine.core import Step
from monitor.files.cells import binary
from monitor.files.gold import gold_records
from monitor.plugin_api.errors import InputError
from monitor.replay.metrics import Metrics

Contexts = Mapping[str, Collection[str]]  # by user


class ContextTracker:
    """Collects the contexts that detectors give as signals of the same names."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._found: dict[str, set[str]] = {}
        self._alerted: set[str] = set()
        self.has_signals = False  # whether any detector gives a signal for a context

    def add(self, user: str, step: Step) -> None:
        """Count a message's signals. Like the class, the contexts are final at the first alert."""
        if user in self._alerted:
            return
        for reading in step.entry.readings.values():
            self.has_signals |= any(name in reading.signals for name in self._names)
            self._found.setdefault(user, set()).update(reading.indicators)
        if step.decision.level:
            self._alerted.add(user)

    def of(self, user: str) -> list[str]:
        """Return the user's contexts. A user without an alert has none."""
        found = self._found.get(user, ()) if user in self._alerted else ()
        return [name for name in self._names if name in found]


def joined(contexts: Collection[str]) -> str:
    return "#".join(contexts) or "none"


def parsed(value: str, names: Sequence[str]) -> set[str]:
    given = set() if value == "none" else set(value.split("#"))
    if not given <= set(names):
        raise InputError(f"contexts must be none, or any of {', '.join(names)} joined by #")
    return given


def read_gold_contexts(path: Path, column: str | None, names: Sequence[str]) -> Contexts | None:
    """Read a gold file's 0/1 column for each context, or return None if it has none of them."""
    records = gold_records(path, column)
    missing = [name for name in names if name not in next(iter(records.values())).cells]
    if len(missing) == len(names):
        return None
    for record in records.values():
        if missing := [name for name in names if name not in record.cells]:
            raise record.error(f"no value for the context {missing[0]}")
    return {user: {n for n in names if binary(record, n)} for user, record in records.items()}


def context_metrics(given: Contexts, gold: Contexts, names: Sequence[str]) -> Metrics:
    """Measure the contexts as a multi-label task over all users."""
    from sklearn.metrics import accuracy_score, precision_recall_fscore_support

    truth, found = (
        [[int(name in contexts.get(user, ())) for name in names] for user in gold]
        for contexts in (gold, given)
    )
    metrics: Metrics = {"contexts_accuracy": float(accuracy_score(truth, found))}
    for average in ("macro", "micro"):
        values = precision_recall_fscore_support(truth, found, average=average, zero_division=0)
        for name, value in zip(("precision", "recall", "f1"), values[:3], strict=True):
            metrics[f"contexts_{average}_{name}"] = float(value)
    return metrics
