"""Turns a risk into a decision that lists the messages and indicators that support it."""

from collections import Counter
from collections.abc import Sequence

from monitor import Decision, Entry, Level

MAX_MESSAGES = 10


def decision(risk: float, threshold: float, entries: Sequence[Entry]) -> Decision:
    """Build the decision. `entries` are the entries that the risk rests on, oldest first."""
    risk = round(risk, 6)  # compare the same value that is reported
    if risk < threshold or not entries:
        return Decision(Level.NONE, risk)
    highest = max(entry.score for entry in entries)
    supporting = [entry for entry in entries if entry.score >= min(0.5, highest)][-MAX_MESSAGES:]
    counts = Counter(
        name
        for entry in supporting
        for reading in entry.readings.values()
        for name in reading.indicators
    )
    indicators = tuple(name for name, _ in counts.most_common())
    return Decision(Level.CONCERN, risk, tuple(entry.id for entry in supporting), indicators)
