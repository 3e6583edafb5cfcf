"""Groups the rows that a reader yields into each user's history."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from monitor.plugin_api.errors import InputError
from monitor.plugin_api.readers import Histories, Reader, Row

__all__ = ["MAX_MESSAGES", "Histories", "Reader", "Row", "histories"]

MAX_MESSAGES = 10_000_000  # they are held in memory


def histories(rows: Iterable[Row]) -> Histories:
    """Return each user's messages, oldest first, or in file order if any of them has no time."""
    listed = list(islice(rows, MAX_MESSAGES + 1))
    if len(listed) > MAX_MESSAGES:
        raise InputError(f"more than the limit of {MAX_MESSAGES:,} messages; split them by user")
    if listed and not any(row.text.strip() for row in listed):
        raise InputError("no message has any text")
    _attach_questions(listed)
    users: Histories = {}
    for row in listed:
        users.setdefault(row.user, []).append(row)
    for user, history in users.items():
        if all(row.time for row in history):
            history.sort(key=lambda row: row.time.timestamp() if row.time else 0)
        else:
            users[user] = [replace(row, time=None) for row in history]
    return users


def _attach_questions(rows: list[Row]) -> None:
    """Replace reply ids with the questions' texts, in place, to free memory in a large corpus."""
    replied_to = {row.reply_to for row in rows if row.reply_to}
    versions: dict[str, list[tuple[int, Row]]] = {}
    for index, row in enumerate(rows):
        if row.id and row.id in replied_to:
            versions.setdefault(row.id, []).append((index, row))
    for index, row in enumerate(rows):
        if row.id or row.reply_to or row.edited:
            question = _question(versions.get(row.reply_to or "", ()), row, index)
            rows[index] = replace(
                row, id=None, reply_to=None, edited=None, question=question or row.question
            )


def _question(versions: Sequence[tuple[int, Row]], answer: Row, index: int) -> str | None:
    """Return the question's text as it was when the answer was written.

    `versions` pairs each version with its index in the file, and `index` is that of the answer.
    """
    earlier: list[Row] = []
    for version_index, version in versions:
        written = version.edited or version.time
        if not (written and answer.time):
            existed = version_index < index
        elif written == answer.time:  # as in the service, an edit counts if it arrived first
            existed = version_index < index or version is versions[0][1]
        else:
            existed = written < answer.time
        if existed:
            earlier.append(version)
    if all(version.time for version in earlier):
        earlier.sort(key=lambda version: version.time.timestamp() if version.time else 0)
    return earlier[-1].text if earlier and earlier[-1].user != answer.user else None
