"""Bootstrap confidence intervals over users, with paired differences between systems."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass

import numpy as np

from monitor.config.editions import Edition
from monitor.replay.metrics import Array, of_alerts
from monitor.replay.predictions import Prediction

DRAWS = 1000
MAX_CELLS = 10_000_000  # the limit on draws times users; a large corpus needs fewer draws


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. It is NaN if undefined, such as a delay without any hit."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Array) -> "Estimate":
        """`values[0]` is measured on the real users, and the rest on bootstrap samples."""
        drawn = values[1:][~np.isnan(values[1:])]
        low, high = np.percentile(drawn, [2.5, 97.5]) if len(drawn) else (np.nan, np.nan)
        return cls(float(values[0]), float(low), float(high))

    def shown(self, form: str = ".3f") -> str:
        if np.isnan(self.value):
            return "-"
        return f"{self.value:{form}} ({self.low:{form}} to {self.high:{form}})"


@dataclass(frozen=True)
class Line:
    """One system's row in the table of results."""

    name: str
    estimates: dict[str, Estimate]
    gaps: dict[str, Estimate]  # this system's values minus those of the first system

    def cells(self) -> dict[str, object]:
        cells: dict[str, object] = {"system": self.name}
        for suffix, some in (("", self.estimates), ("_gap", self.gaps)):
            for name, estimate in some.items():
                for part, value in zip(("", "_low", "_high"), astuple(estimate), strict=True):
                    cells[name + suffix + part] = None if np.isnan(value) else value
        return cells


def shown_metrics(edition: Edition) -> list[str]:
    """Return the names of the metrics that the report and `monitor compare` show."""
    erde = (f"erde{deadline}" for deadline in edition.o)
    return ["macro_f1", "precision", "recall", "f1", *erde, "latency_tp", "latency_weighted_f1"]


def lines_of(
    systems: Mapping[str, Mapping[str, Prediction]],
    gold: Mapping[str, bool],
    edition: Edition,
    seed: int,
) -> list[Line]:
    """Measure every system on the same bootstrap samples, and return a row for each."""
    users = sorted(gold)
    truth, size = np.array([gold[user] for user in users]), len(users)
    draws = min(DRAWS, max(MAX_CELLS // size, 100))
    drawn = np.random.default_rng(seed).multinomial(size, np.full(size, 1 / size), draws)
    counts = np.vstack([np.ones(size), drawn])
    names = shown_metrics(edition)
    lines: list[Line] = []
    first = None
    for name, predictions in systems.items():
        found = of_alerts([predictions[user] for user in users], truth, edition, counts)
        first = first or found
        gaps = {n: Estimate.of(found[n] - first[n]) for n in names} if lines else {}
        lines.append(Line(name, {n: Estimate.of(found[n]) for n in names}, gaps))
    return lines
