"""The kind of plugin that reads a file of messages for replay."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from monitor.detection import Plugin


@dataclass(frozen=True, slots=True)
class Row:
    """A message from a file."""

    user: str
    time: datetime | None  # with a zone
    text: str


class Reader(Plugin):
    """Reads one format. A file that no reader recognises is read as a plain table."""

    def recognises(self, path: Path) -> bool:
        raise NotImplementedError

    def read(self, path: Path) -> Iterable[Row]:
        """Yield the messages, or raise `InputError` with file, line and cause."""
        raise NotImplementedError


def histories(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """Each user's messages, oldest first. If any lacks a time, the user's file order holds."""
    users: dict[str, list[Row]] = {}
    for row in rows:
        users.setdefault(row.user, []).append(row)
    for user, history in users.items():
        if all(row.time for row in history):
            history.sort(key=lambda row: row.time.timestamp() if row.time else 0)
        else:
            users[user] = [Row(user, None, row.text) for row in history]
    return users
