"""Active learning: ask about the rows that a model, refitted after each batch, is least sure of."""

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
Answers = Mapping[int, Sequence[str]]  # by row: a class for each column


def features(pieces: Sequence[Piece]) -> Features:
    """The mean gives a text's tone; the highest values keep one telling sentence in sight."""
    pooled = torch.stack([piece.pooled for piece in pieces])
    return torch.cat([pooled.mean(0), pooled.amax(0)]).numpy()


class Learner:
    """A logistic regression for each column: quick enough to refit while someone waits."""

    def __init__(self, rows: Sequence[Features]) -> None:
        self._mean, self._spread = np.mean(rows, 0), np.std(rows, 0) + 1e-6
        self.rows = self.scaled(rows)

    def scaled(self, rows: Sequence[Features]) -> Features:
        return np.asarray((np.array(rows) - self._mean) / self._spread / len(self._mean) ** 0.5)

    def fitted(self, answers: Answers) -> list[Any]:
        """A model for each column in which two classes have been seen."""
        known = self.rows[list(answers)]
        return [
            LogisticRegression(C=10, class_weight="balanced", max_iter=300).fit(known, column)
            for column in zip(*answers.values(), strict=True)
            if len(set(column)) > 1
        ]

    def offers(
        self, answers: Callable[[], Answers], batch: int, seed: int, by_entropy: bool = True
    ) -> Iterator[int]:
        """Each unanswered row once. The order is by chance until there is something to learn."""
        waiting = random.Random(seed).sample(range(len(self.rows)), len(self.rows))
        while True:
            known = answers()
            if not (waiting := [row for row in waiting if row not in known]):
                return
            if models := self.fitted(known) if by_entropy else []:
                rows = self.rows[waiting]
                doubt = sum(entropy(model.predict_proba(rows), axis=1) for model in models)
                waiting = [waiting[place] for place in np.argsort(-doubt, kind="stable")]
            yield from waiting[:batch]
            waiting = waiting[batch:]
