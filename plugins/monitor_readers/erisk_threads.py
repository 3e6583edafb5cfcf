"""Reads the JSON that eRisk has used since 2025, in which each round is a whole Reddit thread."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from monitor import Reader, Row, Thread, ThreadMessage
from monitor.files.table import Record
from monitor.files.times import read_time
from monitor.text import MAX_TEXT_CHARS
from monitor_readers.parsing import files_in, head, read_json
from monitor_reddit.words import own_words

# The first thread may be so long that its `targetSubject` is far from the start of the file.
_THREAD_KEY = re.compile(r'(?<!\\)"(?:targetSubject|submissionId|commentId)"\s*:')
_THREAD_LIST = re.compile(r'(?<!\\)"(?:targetSubject|comments)"\s*:')


def _as_text(value: object) -> object:
    """Accept a number for a text, and null or NaN for an empty one."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    text = str(value) if isinstance(value, int | float) else value
    # JSON can hold half of an emoji, which cannot be encoded as UTF-8.
    return text.encode("utf-8", "replace").decode() if isinstance(text, str) else text


_Text = Annotated[str, BeforeValidator(_as_text)]


class _Writing(BaseModel):
    author: _Text = ""
    date: _Text = ""
    body: _Text = ""


class _Comment(_Writing):
    id: _Text = Field("", alias="commentId")
    parent: _Text = ""


class _Submission(_Writing):
    id: _Text = Field("", alias="submissionId")
    title: _Text = ""
    number: int | None = None
    user: _Text = Field(alias="targetSubject", min_length=1)
    comments: list[_Comment] | None = None


class EriskThreads(Reader):
    """eRisk's threads, by subject or by round. A thread is one message of its `targetSubject`."""

    name = "erisk_threads"
    last_resort = True

    def recognises(self, path: Path) -> bool:
        # A subject without threads has an empty list, which says nothing about the format.
        starts = (start for start in map(head, _files(path)) if '"' in start)
        start = next(starts, "")
        return start.startswith(("[", "{")) and all(
            pattern.search(start) for pattern in (_THREAD_KEY, _THREAD_LIST)
        )

    def read(self, path: Path) -> Iterator[Row]:
        users: dict[str, dict[tuple[Thread, int | None], None]] = {}  # threads with their rounds
        for file in _files(path):
            content = read_json(file)
            for place, item in enumerate(content if isinstance(content, list) else [content], 1):
                record = Record(file, place, {}, "thread")
                submission = _validated(item, record)
                known = users.setdefault(submission.user, {})
                if (key := (_thread(submission, record), submission.number)) in known:
                    self.skipped["in the files twice"] += 1
                known[key] = None
        for threads in users.values():
            yield from _in_round_order([(self._row(t), number) for t, number in threads])

    def _row(self, thread: Thread) -> Row:
        times = [m.time for m in thread.own or thread.messages[:1] if m.time]
        if len(thread.text) > MAX_TEXT_CHARS:  # refusing it would stop a competition for good
            self.skipped["the start of a user's words in a thread, which were too long"] += 1
        text = thread.text[-MAX_TEXT_CHARS:]
        return Row(thread.user, max(times, default=None), text, thread=thread)


def _files(path: Path) -> list[Path]:
    return files_in(path, "**/*", ".json") if path.is_dir() else [path]


def _validated(item: Any, record: Record) -> _Submission:
    try:
        return _Submission.model_validate(item)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc'])) or 'the thread'}: {first['msg']}"
        raise record.error(f"not laid out as eRisk's threads are: {cause}") from None


def _thread(post: _Submission, record: Record) -> Thread:
    def message(own_id: str, writing: _Writing, text: str, parent: str = "") -> ThreadMessage:
        time = read_time(replace(record, cells={"time": writing.date}))
        return ThreadMessage(_bare(own_id), writing.author, time, text, _bare(parent) or None)

    # The organisers kept the titles of removed posts, so the title and the body are read apart.
    parts = _words(title=post.title), _words(body=post.body)
    opening = message(post.id, post, "\n".join(filter(None, parts)))
    comments = (message(c.id, c, _words(body=c.body), c.parent) for c in post.comments or ())
    return Thread(post.user, tuple(dict.fromkeys([opening, *comments])))


def _words(**part: str) -> str:
    return own_words({"author": "anyone", **part}, escaped=True) or ""


def _bare(item_id: str) -> str:
    return item_id.removeprefix("t1_").removeprefix("t3_")


def _in_round_order(numbered: list[tuple[Row, int | None]]) -> Iterator[Row]:
    """Yield a user's threads by round. Times never go back, since rows are later sorted by them."""
    if all(row.time for row, _ in numbered):
        numbered.sort(key=lambda pair: pair[0].time.timestamp() if pair[0].time else 0)
    if all(number is not None for _, number in numbered):
        numbered.sort(key=lambda pair: pair[1] or 0)
    latest: datetime | None = None
    for row, _ in numbered:
        latest = max(filter(None, (latest, row.time)), default=None)
        yield replace(row, time=latest)
