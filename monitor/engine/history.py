"""A member's window of recent messages, and the functions that update it."""

import hashlib
import re
from bisect import insort
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from monitor.engine.conversation import ContextReading
from monitor.plugin_api.communities import Community
from monitor.plugin_api.results import Entry, Review
from monitor.plugin_api.threads import Thread
from monitor.text import normalise

REVIEW_MESSAGES = 16  # the length of the risky-post queue in Zhang et al. 2022
TextKey = tuple[int, str]


@dataclass(frozen=True)
class LastReview:
    """A member's latest reviews, kept so that the same texts are not reviewed again."""

    key: str = ""  # a hash of the reviewers and the texts; empty if a reviewer failed
    reviews: Mapping[str, Review] = field(default_factory=dict)
    # True if a level was raised both without these reviews and with them. While the cheap evidence
    # stays enough, no new review is made, which would cost time for every sign of an active member.
    settled: bool = False


@dataclass
class History:
    """One member's decided entries, and the new ones ("arrivals") to process in order."""

    entries: Sequence[Entry]  # oldest first
    arrivals: Sequence[Entry]
    texts: dict[TextKey, str] = field(default_factory=dict)  # needed only for reviews
    community: Community = field(default_factory=Community)
    reviewed: LastReview = field(default_factory=LastReview)  # updated by the engine
    # The new messages that are urgent in context, by id. Policies never see these readings.
    contexts: Mapping[int, ContextReading] = field(default_factory=dict)
    # Set by an engine that leaves reviews to its background engine, once a step has needed one.
    awaits_review: bool = False
    threads: dict[int, Thread] = field(default_factory=dict)  # by id, for the texts that have one


def text_key(entry: Entry) -> TextKey:
    """Return the key of an entry's text.

    It needs both parts: an edit keeps the id, and another message may have the same digest.
    """
    return entry.id, entry.digest


def digest(text: str) -> str:
    """Hash a text, ignoring case, punctuation, emoji, mentions and links."""
    plain = normalise(text)
    words = " ".join(re.findall(r"\w+", plain)) or plain
    return hashlib.blake2b(words.encode(), digest_size=8).hexdigest()


def advance(
    entries: Sequence[Entry], arrival: Entry, messages: int, age: timedelta
) -> tuple[Entry, ...]:
    """Return the window after a new message, which may be late or an edit."""
    window = [entry for entry in entries if entry.id != arrival.id]
    insort(window, arrival, key=lambda entry: (entry.time, entry.id) if entry.time else (entry.id,))
    return tuple(within_age(window[-messages:], age))


def within_age(entries: Sequence[Entry], age: timedelta) -> Sequence[Entry]:
    """Return the entries within `age` of the newest one. Entries without a time never expire."""
    newest = entries[-1].time
    for index, entry in enumerate(entries):
        if newest is None or entry.time is None or newest - entry.time <= age:
            return entries[index:]
    return entries


def entries_to_review(entries: Sequence[Entry], floor: float) -> list[Entry]:
    """Choose the entries to review: the distinct ones with the highest scores, oldest first.

    Of two entries with the same score, the newer is preferred.
    """
    distinct = {e.digest: (e.score, index) for index, e in enumerate(entries) if e.score >= floor}
    best = sorted(distinct.values())[-REVIEW_MESSAGES:]
    return [entries[index] for index in sorted(index for _, index in best)]
