"""The indicators, and how the classifier's outputs become a reading."""

from collections.abc import Sequence

from monitor import Reading

INDICATORS = (
    "interest",
    "mood",
    "sleep",
    "energy",
    "appetite",
    "self_worth",
    "concentration",
    "movement",
    "self_harm",
)
# Any sign of depression; then each indicator; then each indicator's opposite.
OUTPUTS = 1 + 2 * len(INDICATORS)


def to_reading(outputs: Sequence[float], urgent_threshold: float = 1.0) -> Reading:
    positive = dict(zip(INDICATORS, outputs[1:10], strict=True))
    opposite = dict(zip(INDICATORS, outputs[10:], strict=True))
    return Reading(
        score=outputs[0],
        signals=positive,
        urgent=positive["self_harm"] >= urgent_threshold,
        extra={name: p for name, p in opposite.items() if p >= 0.5 > positive[name]},
    )


def stances(reading: Reading) -> list[int]:
    """Which of the 18 counts a message adds to: the positive ones, then the opposite ones."""
    return [
        place if reading.signals[name] >= 0.5 else place + len(INDICATORS)
        for place, name in enumerate(INDICATORS)
        if reading.signals[name] >= 0.5 or name in reading.extra
    ]
