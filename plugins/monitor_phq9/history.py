"""The paper's second stage: a member's indicator counts, normalised, feed a small perceptron."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, softmax

from monitor import INDICATORS, Reading
from monitor_phq9.indicators import EIGHT, Array, stances

HIDDEN_LAYERS = (20, 32)
LEARNING_RATE = 0.004
PAPER_EPOCHS = 200


def counts(readings: Sequence[Reading], paper: bool = False) -> Array:
    """Count each stance. Unlike the paper, add the number of messages, to which signs relate."""
    places = [place for reading in readings for place in stances(reading)]
    counted = np.bincount(places, minlength=2 * len(INDICATORS)).astype(np.float64)
    return (
        counted.reshape(2, -1)[:, : len(EIGHT)].ravel()
        if paper
        else np.append(counted, len(readings))
    )


def _normalised(counted: Array, most: Array, paper: bool) -> Array:
    # We use logarithms, because an early decision depends on small counts.
    return counted / most if paper else np.minimum(np.log1p(counted) / np.log1p(most), 1)


@dataclass(frozen=True)
class Perceptron:
    arrays: dict[str, Array]
    paper: bool = False

    def chances(self, readings: Sequence[Reading]) -> list[float]:
        """The probability of each class, mildest first."""
        values = _normalised(counts(readings, self.paper), self.arrays["most"], self.paper)
        for layer in range(len(HIDDEN_LAYERS) + 1):
            logits = values @ self.arrays[f"weight{layer}"] + self.arrays[f"bias{layer}"]
            values = expit(logits)
        return [1 - values[0], values[0]] if len(values) == 1 else list(softmax(logits))

    @classmethod
    def fit(
        cls,
        histories: Sequence[Sequence[Reading]],
        labels: Sequence[Sequence[float]],
        seed: int,
        paper: bool = False,
    ) -> Self:
        """A label is a share for each class.

        Unlike the paper's, ours learns from beginnings too, since it is asked after every message.
        """
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier
        from sklearn.utils.class_weight import compute_sample_weight

        is_soft = not np.isin(labels, (0, 1)).all()
        examples = []
        for history, shares in zip(histories, labels, strict=True):
            for quarter in (4,) if paper else (1, 2, 3, 4):
                counted = counts(history[: -(-len(history) * quarter // 4)], paper)
                # Before their first sign, someone at risk looks like anyone else.
                if quarter == 4 or shares[0] > 0.5 or counted[: len(INDICATORS)].any():
                    examples += [(counted, n, s) for n, s in enumerate(shares) if s or is_soft]
        rows, targets, votes = map(np.array, zip(*examples, strict=True))
        most = np.maximum(rows.max(0), 1)
        alike = slice(None if paper else -1)
        most[alike] = most[alike].max()
        # Small files get many epochs: logistic layers take hundreds of steps to start learning.
        network = MLPClassifier(
            HIDDEN_LAYERS,
            activation="logistic",
            learning_rate_init=LEARNING_RATE,
            max_iter=PAPER_EPOCHS if paper else max(200, 200_000 // max(len(rows), 200)),
            n_iter_no_change=200,
            random_state=seed,
        )
        # Balancing would pull an estimate of the votes away from them.
        weights = votes + 1e-6 if is_soft or paper else compute_sample_weight("balanced", targets)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            network.fit(_normalised(rows, most, paper), targets, sample_weight=weights)
        arrays = {f"weight{layer}": weight for layer, weight in enumerate(network.coefs_)}
        arrays |= {f"bias{layer}": bias for layer, bias in enumerate(network.intercepts_)}
        return cls(arrays | {"most": most}, paper)
