"""The paper's second stage: a member's indicator counts, normalised, feed a small perceptron."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from monitor import Reading
from monitor_phq9.indicators import INDICATORS, Array, stances

HIDDEN_LAYERS = (20, 32)
LEARNING_RATE = 0.004


def counts(readings: Sequence[Reading]) -> Array:
    """The paper's counts, and the number of messages: three signs in ten are not three in 200."""
    places = [place for reading in readings for place in stances(reading)]
    counted = np.bincount(places, minlength=2 * len(INDICATORS))
    return np.append(counted, len(readings)).astype(np.float64)


def _normalised(counted: Array, most: Array) -> Array:
    # The paper divides by the highest count. In logs, since an early decision rests on 1, 2 or 3.
    return np.minimum(np.log1p(counted) / np.log1p(most), 1)


@dataclass(frozen=True)
class Perceptron:
    arrays: dict[str, Array]

    def risk(self, readings: Sequence[Reading]) -> float:
        values = _normalised(counts(readings), self.arrays["most"])
        for layer in range(len(HIDDEN_LAYERS) + 1):
            values = expit(values @ self.arrays[f"weight{layer}"] + self.arrays[f"bias{layer}"])
        return float(values[0])

    @classmethod
    def fit(cls, histories: Sequence[Sequence[Reading]], labels: Sequence[bool], seed: int) -> Self:
        """Fits on beginnings of each history too, since it is asked after every message."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier
        from sklearn.utils.class_weight import compute_sample_weight

        rows, targets = [], []
        for history, label in zip(histories, labels, strict=True):
            for quarter in (1, 2, 3, 4):
                counted = counts(history[: -(-len(history) * quarter // 4)])
                # Before their first sign, someone at risk looks like anyone else.
                if quarter == 4 or not label or counted[: len(INDICATORS)].any():
                    rows.append(counted)
                    targets.append(label)
        highest = np.maximum(np.max(rows, axis=0), 1)
        most = np.append(np.full(2 * len(INDICATORS), highest[:-1].max()), highest[-1])
        # Small files get many epochs: logistic layers take hundreds of steps to start learning.
        network = MLPClassifier(
            HIDDEN_LAYERS,
            activation="logistic",
            learning_rate_init=LEARNING_RATE,
            max_iter=max(200, 200_000 // max(len(rows), 200)),
            n_iter_no_change=200,
            random_state=seed,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            weights = compute_sample_weight("balanced", targets)
            network.fit(_normalised(np.array(rows), most), targets, sample_weight=weights)
        arrays = {f"weight{layer}": weight for layer, weight in enumerate(network.coefs_)}
        arrays |= {f"bias{layer}": bias for layer, bias in enumerate(network.intercepts_)}
        return cls(arrays | {"most": most})
