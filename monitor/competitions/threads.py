"""The rounds of eRisk since 2025, in which each user's message is a whole thread."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from monitor.plugin_api.readers import Histories, Row
from monitor.plugin_api.threads import Thread, ThreadMessage

READER = "erisk_threads"  # the plugin that parses such rounds, as it does their files


def has_threads(items: Any) -> bool:
    return isinstance(items, list) and any(
        isinstance(item, dict) and "targetSubject" in item for item in items
    )


def thread_item(number: int, place: int, row: Row) -> dict[str, Any]:
    """Build one thread of a round. `number` is the round and `place` the user, both from 1."""
    opening, *comments = (row.thread or _made_up_thread(row, f"{number}-{place}")).messages

    def fields(message: ThreadMessage) -> dict[str, str]:
        date = message.time.isoformat(timespec="milliseconds") if message.time else ""
        return {"author": message.author, "date": date, "body": message.text}

    return {
        "submissionId": opening.id,
        **fields(opening),
        "title": "",
        "number": number - 1,
        "targetSubject": row.user,
        "comments": [{"commentId": c.id, **fields(c), "parent": c.parent or ""} for c in comments],
    }


def _made_up_thread(row: Row, name: str) -> Thread:
    """Make a thread of an ordinary message, below the message that it replies to."""
    if row.question is None:
        return Thread(row.user, (ThreadMessage(name, row.user, row.time, row.text),))
    question = ThreadMessage(name, f"not {row.user}", row.time, row.question)
    return Thread(
        row.user, (question, ThreadMessage(f"{name}-1", row.user, row.time, row.text, name))
    )


class ThreadRounds:
    """Reads rounds one after another, with the same result as reading all their files at once."""

    def __init__(self, read: Callable[[Path], Iterable[Row]]) -> None:
        self._read = read
        self._latest: dict[str, datetime] = {}

    def read(self, file: Path) -> Histories:
        users: Histories = {}
        for row in self._read(file):
            # A user's last comment in one thread may be later than their whole next thread.
            time = max(filter(None, (self._latest.get(row.user), row.time)), default=None)
            if time:
                self._latest[row.user] = time
            users.setdefault(row.user, []).append(replace(row, time=time))
        return users
