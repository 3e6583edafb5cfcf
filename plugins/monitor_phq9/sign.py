"""A message's score: how likely it is a sign of depression."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from monitor_phq9.indicators import Array

TELLING_SHARE = 1 / 3  # of the messages of someone at risk; most of theirs are ordinary too
LIMIT = 8  # a logit beyond this says nothing more


@dataclass(frozen=True)
class SignLayer:
    """A logistic regression on the classifier's logits."""

    weight: Array
    bias: Array

    def scores(self, logits: Array) -> Array:
        return np.asarray(expit(logits.clip(-LIMIT, LIMIT) @ self.weight + self.bias))

    @classmethod
    def fit(cls, signs: Array, others: Array) -> Self:
        from sklearn.linear_model import LogisticRegression

        rows = np.vstack([signs, others]).clip(-LIMIT, LIMIT)
        labels = np.arange(len(rows)) < len(signs)
        fitted = LogisticRegression(class_weight="balanced", max_iter=1000).fit(rows, labels)
        return cls(fitted.coef_[0], fitted.intercept_)

    @classmethod
    def fit_histories(cls, histories: Sequence[Array], labels: Sequence[bool]) -> Self:
        """Only members have labels, so fit to all their messages, then to the highest ones."""
        pairs = list(zip(histories, labels, strict=True))
        others = np.vstack([logits for logits, label in pairs if not label])
        at_risk = [logits for logits, label in pairs if label]
        first = cls.fit(np.vstack(at_risk), others)
        telling = [
            logits[first.scores(logits).argsort()[-max(round(len(logits) * TELLING_SHARE), 1) :]]
            for logits in at_risk
        ]
        return cls.fit(np.vstack(telling), others)
