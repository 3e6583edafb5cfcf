"""A member's window of messages, and how it moves."""

import hashlib
import re
from bisect import insort
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from monitor.engine.conversation import ContextReading
from monitor.plugin_api.communities import Community
from monitor.plugin_api.results import Entry, Review
from monitor.text import normalise

REVIEW_MESSAGES = 16  # the length of the risky-post queue in Zhang et al. 2022
TextKey = tuple[int, str]


@dataclass(frozen=True)
class LastReview:
    key: str = ""  # of the reviewers and the texts; empty if one of them failed
    reviews: Mapping[str, Review] = field(default_factory=dict)
    # The cheap evidence was enough. While it stays so, another review would only cost seconds for
    # each further message of someone who writes a great deal.
    settled: bool = False


@dataclass
class History:
    """One member: the entries already decided on, and the arrivals to step through in order."""

    entries: Sequence[Entry]  # oldest first
    arrivals: Sequence[Entry]
    texts: dict[TextKey, str] = field(default_factory=dict)  # only reviews need them
    community: Community = field(default_factory=Community)
    reviewed: LastReview = field(default_factory=LastReview)  # the engine updates it
    # The arrivals that are urgent in context, by id. Policies never see these readings.
    contexts: Mapping[int, ContextReading] = field(default_factory=dict)


def text_key(entry: Entry) -> TextKey:
    """An edit keeps the id, and a later message may say the same in other spelling."""
    return entry.id, entry.digest


def digest(text: str) -> str:
    """Equal for texts that differ only in case, punctuation, emoji, mentions or links."""
    plain = normalise(text)
    words = " ".join(re.findall(r"\w+", plain)) or plain
    return hashlib.blake2b(words.encode(), digest_size=8).hexdigest()


def advance(
    entries: Sequence[Entry], arrival: Entry, messages: int, age: timedelta
) -> tuple[Entry, ...]:
    """The window after an arrival, which may be late or an edit."""
    window = [entry for entry in entries if entry.id != arrival.id]
    insort(window, arrival, key=lambda entry: (entry.time, entry.id) if entry.time else (entry.id,))
    return tuple(younger(window[-messages:], age))


def younger(entries: Sequence[Entry], age: timedelta) -> Sequence[Entry]:
    """The entries within `age` of the newest. Without times, nothing ages."""
    clock = entries[-1].time
    for place, entry in enumerate(entries):
        if clock is None or entry.time is None or clock - entry.time <= age:
            return entries[place:]
    return entries


def telling(entries: Sequence[Entry], floor: float) -> list[Entry]:
    """The distinct entries that score highest, oldest first; the newer wins a tie."""
    distinct = {e.digest: (e.score, place) for place, e in enumerate(entries) if e.score >= floor}
    best = sorted(distinct.values())[-REVIEW_MESSAGES:]
    return [entries[place] for place in sorted(place for _, place in best)]
