"""Active learning: ask for labels of the rows that a model is least sure of, then refit it."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.stats import entropy
from sklearn.linear_model import LogisticRegression

from monitor.learn.encoder import Piece

Features = NDArray[np.float32]
Answers = Mapping[int, Sequence[str]]  # a class for each column, by row number


def features(pieces: Sequence[Piece]) -> Features:
    """Pool a text's pieces: the mean gives its tone, and the maximum keeps a key sentence."""
    pooled = torch.stack([piece.pooled for piece in pieces])
    return torch.cat([pooled.mean(0), pooled.amax(0)]).numpy()


class Learner:
    """One logistic regression for each column, which is fast enough to refit interactively."""

    def __init__(self, rows: Sequence[Features]) -> None:
        self._mean, self._std = np.mean(rows, 0), np.std(rows, 0) + 1e-6
        self.rows = self.scaled(rows)

    def scaled(self, rows: Sequence[Features]) -> Features:
        return np.asarray((np.array(rows) - self._mean) / self._std / len(self._mean) ** 0.5)

    def fitted(self, answers: Answers) -> list[Any]:
        """Fit and return a model for each column in which at least two classes have been seen."""
        known = self.rows[list(answers)]
        return [
            LogisticRegression(C=10, class_weight="balanced", max_iter=300).fit(known, column)
            for column in zip(*answers.values(), strict=True)
            if len(set(column)) > 1
        ]

    def offers(
        self, answers: Callable[[], Answers], batch: int, seed: int, by_entropy: bool = True
    ) -> Iterator[int]:
        """Yield each unlabelled row once, in random order until a model can be fitted."""
        remaining = random.Random(seed).sample(range(len(self.rows)), len(self.rows))
        while True:
            known = answers()
            if not (remaining := [row for row in remaining if row not in known]):
                return
            if models := self.fitted(known) if by_entropy else []:
                rows = self.rows[remaining]
                uncertainty = sum(entropy(model.predict_proba(rows), axis=1) for model in models)
                remaining = [remaining[index] for index in np.argsort(-uncertainty, kind="stable")]
            yield from remaining[:batch]
            remaining = remaining[batch:]
