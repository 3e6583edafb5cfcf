"""How the classifier's outputs become readings."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from monitor import INDICATORS, Reading

Array = NDArray[np.float64]

EIGHT = INDICATORS[:-1]  # the paper has none for self-harm
# Any sign of depression; then each indicator; then each indicator's opposite.
OUTPUTS = 1 + 2 * len(INDICATORS)


def to_readings(logits: Array, scores: Array, urgent_threshold: float = 1.0) -> list[Reading]:
    readings = []
    for outputs, score in zip(expit(logits).tolist(), scores.tolist(), strict=True):
        positive = dict(zip(INDICATORS, outputs[1:10], strict=True))
        contrary = zip(INDICATORS, outputs[10:], strict=True)
        opposite = {name: p for name, p in contrary if p >= 0.5 > positive[name]}
        urgent = positive["self_harm"] >= urgent_threshold
        readings.append(Reading(score, positive, urgent, extra=opposite))
    return readings


def stances(reading: Reading) -> list[int]:
    """Which of the 18 counts a message adds to: the positive ones, then the opposite ones."""
    return [
        place if reading.signals[name] >= 0.5 else place + len(INDICATORS)
        for place, name in enumerate(INDICATORS)
        if reading.signals[name] >= 0.5 or name in reading.extra
    ]
