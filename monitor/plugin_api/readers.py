"""The kind of plugin that reads a file of messages for replay."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from monitor.plugin_api.detection import Plugin
from monitor.plugin_api.threads import Thread


@dataclass(frozen=True, slots=True)
class Row:
    """A message from a file."""

    user: str
    time: datetime | None  # With a time zone.
    text: str
    # Optional. A reader gives these, and `histories` replaces them with `question`.
    id: str | None = None  # Unique in the corpus. Later rows with the same id are its edits.
    reply_to: str | None = None  # The `id` of the message that it replies to.
    edited: datetime | None = None  # When `text` replaced an earlier text.
    # The text of the other user's message that it replies to, as it stood at the time.
    question: str | None = None
    # The thread in which the user wrote `text`, with what other people wrote there.
    thread: Thread | None = None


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

    def row_texts(self, path: Path) -> Sequence[str | None] | None:
        """For `monitor score`, return the writer's words in each row of a table in this format.

        None in the list leaves that row unscored. Return None for a table in any other format.
        """
        return None
