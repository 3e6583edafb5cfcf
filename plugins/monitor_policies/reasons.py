"""Turns a risk into a decision that says what is behind it."""

from collections import Counter
from collections.abc import Sequence

from monitor import Decision, Entry, Level

MOST_MESSAGES = 10


def decision(risk: float, threshold: float, entries: Sequence[Entry]) -> Decision:
    """`entries` are those that the risk rests on, oldest first."""
    risk = round(risk, 6)  # as it is reported
    if risk < threshold or not entries:
        return Decision(Level.NONE, risk)
    highest = max(entry.score for entry in entries)
    behind = [entry for entry in entries if entry.score >= min(0.5, highest)][-MOST_MESSAGES:]
    shown = Counter(
        name
        for entry in behind
        for reading in entry.readings.values()
        for name in reading.indicators
    )
    indicators = tuple(name for name, _ in shown.most_common())
    return Decision(Level.CONCERN, risk, tuple(entry.id for entry in behind), indicators)
