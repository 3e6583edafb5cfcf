"""Keeps what triage has read until the message's turn comes, so that nothing is read twice."""

import hashlib
from collections.abc import Mapping

from monitor.engine.child import Failure
from monitor.engine.context import Subject
from monitor.engine.reading import Results

MAX_TEXTS = 20_000  # Any further ones are simply read again.


class EarlyReadings:
    """Successful results, by a hash of the text."""

    def __init__(self, room: int = MAX_TEXTS) -> None:
        self._room = room
        self._results: dict[bytes, Results] = {}

    def for_reuse(self) -> "EarlyReadings":
        """Return a view that gives these results, and keeps no new ones."""
        view = EarlyReadings(room=0)
        view._results = self._results
        return view

    def get(self, subject: Subject) -> Results:
        return dict(self._results.get(_key(subject), {})) if self._results else {}

    def put(self, results: Mapping[Subject, Results]) -> None:
        for subject, own in results.items() if len(self._results) < self._room else ():
            kept = {name: r for name, r in own.items() if not isinstance(r, Failure)}
            self._results.setdefault(_key(subject), {}).update(kept)


def _key(subject: Subject) -> bytes:
    return hashlib.blake2b(ascii(subject).encode(), digest_size=16).digest()
