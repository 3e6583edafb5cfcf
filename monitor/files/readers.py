"""The kind of plugin that reads a file of messages for replay."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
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
    users: Histories = {}
    for count, row in enumerate(rows, 1):
        if count > MAX_MESSAGES:
            raise InputError(
                f"more than the limit of {MAX_MESSAGES:,} messages; split them by user"
            )
        users.setdefault(row.user, []).append(row)
    for user, history in users.items():
        if all(row.time for row in history):
            history.sort(key=lambda row: row.time.timestamp() if row.time else 0)
        else:
            users[user] = [Row(user, None, row.text) for row in history]
    return users
