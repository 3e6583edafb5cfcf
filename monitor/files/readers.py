"""The kind of plugin that reads a file of messages for replay."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import ClassVar

from monitor.detection import Plugin
from monitor.errors import InputError

MAX_MESSAGES = 10_000_000  # they are held in memory


@dataclass(frozen=True, slots=True)
class Row:
    """A message from a file."""

    user: str
    time: datetime | None  # with a zone
    text: str
    # Optional. A reader gives these, and `histories` replaces them with `question`.
    id: str | None = None  # unique in the corpus; later rows with the same one are its edits
    reply_to: str | None = None  # the `id` of the message that it replies to
    edited: datetime | None = None  # when `text` replaced an earlier text
    # The text of the other user's message that it replies to, as it stood at the time.
    question: str | None = None


Histories = dict[str, list[Row]]


class Reader(Plugin):
    """Reads one format. A file that no reader recognises is read as a plain table."""

    # Asked only after the others, so that a reader made for one kind of JSON gets its files.
    last_resort: ClassVar[bool] = False

    @cached_property
    def skipped(self) -> Counter[str]:
        """Count here, by reason, whatever `read` leaves out."""
        return Counter()

    def recognises(self, path: Path) -> bool:
        raise NotImplementedError

    def read(self, path: Path) -> Iterable[Row]:
        """Yield the messages, or raise `InputError` with file, line and cause."""
        raise NotImplementedError


def histories(rows: Iterable[Row]) -> Histories:
    """Each user's messages, oldest first. If any lacks a time, the user's file order holds."""
    listed = list(islice(rows, MAX_MESSAGES + 1))
    if len(listed) > MAX_MESSAGES:
        raise InputError(f"more than the limit of {MAX_MESSAGES:,} messages; split them by user")
    _attach_questions(listed)
    users: Histories = {}
    for row in listed:
        users.setdefault(row.user, []).append(row)
    for user, history in users.items():
        if all(row.time for row in history):
            history.sort(key=lambda row: row.time.timestamp() if row.time else 0)
        else:
            users[user] = [Row(user, None, row.text, question=row.question) for row in history]
    return users


def _attach_questions(rows: list[Row]) -> None:
    """Works in place, so that the ids of a large corpus are freed as it goes."""
    replied_to = {row.reply_to for row in rows if row.reply_to}
    versions: dict[str, list[tuple[int, Row]]] = {}
    for place, row in enumerate(rows):
        if row.id and row.id in replied_to:
            versions.setdefault(row.id, []).append((place, row))
    for place, row in enumerate(rows):
        if row.id or row.reply_to or row.edited:
            question = _question(versions.get(row.reply_to or "", ()), row, place)
            rows[place] = Row(row.user, row.time, row.text, question=question or row.question)


def _question(versions: Sequence[tuple[int, Row]], answer: Row, place: int) -> str | None:
    """The text that stood when the answer was written. `versions` come with their places."""
    earlier: list[Row] = []
    for own_place, version in versions:
        written = version.edited or version.time
        if not (written and answer.time):
            stood = own_place < place
        elif written == answer.time:  # as in the service, an edit counts if it arrived first
            stood = own_place < place or version is versions[0][1]
        else:
            stood = written < answer.time
        if stood:
            earlier.append(version)
    if all(version.time for version in earlier):
        earlier.sort(key=lambda version: version.time.timestamp() if version.time else 0)
    return earlier[-1].text if earlier and earlier[-1].user != answer.user else None
