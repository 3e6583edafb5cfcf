"""Reads Reddit's data: dumps, which are JSON Lines and usually compressed, and tables."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

from monitor import InputError, Reader, Row, Settings
from monitor.files.table import MissingHeaderError, Record, read_table
from monitor_readers.parsing import HEAD_BYTES, MAX_LINE_BYTES
from monitor_readers.reddit_items import (
    Item,
    is_from_reddit,
    item_of,
    kept_rows,
    record_item,
    reddit_rows,
    time_of,
)

WINDOW_LOG = 31  # the dumps use a 2 GB window, which is above the decoder's default limit
_SHAPE_ERRORS = ValueError, TypeError, LookupError, AttributeError, InputError, RecursionError


class DumpSettings(Settings):
    subreddits: tuple[str, ...] = ()  # all by default


class RedditDump(Reader):
    """Reddit's dumps of posts or comments, streamed."""

    name = "reddit_dump"
    settings_model = DumpSettings
    settings: DumpSettings
    last_resort = True

    def recognises(self, path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            first = file.read(HEAD_BYTES).decode("utf-8-sig", "replace").lstrip().partition("\n")[0]
        keys = ("author", "created_utc", "subreddit")
        is_item = first.startswith("{") and all(f'"{key}"' in first for key in keys)
        has_text = '"body"' in first or '"selftext"' in first
        return path.suffix.lower() == ".zst" or (is_item and has_text)

    def read(self, path: Path) -> Iterator[Row]:
        import pyzstd

        window: dict[int, int] = {pyzstd.DParameter.windowLogMax: WINDOW_LOG}
        compressed = path.suffix.lower() == ".zst"
        try:
            with (
                pyzstd.open(path, level_or_option=window) if compressed else path.open("rb") as file
            ):
                yield from kept_rows(self._items(file), self.skipped)
        except (pyzstd.ZstdError, EOFError):
            raise InputError(f"{path}: damaged, cut short, or not Zstandard") from None

    def _items(self, file: IO[bytes] | Any) -> Iterator[Item]:
        wanted = {name.casefold().removeprefix("r/") for name in self.settings.subreddits}
        for line in _lines(file):
            try:
                fields = json.loads(line)
                if wanted and fields["subreddit"].casefold() not in wanted:
                    self.skipped["in other subreddits"] += 1
                    continue
                item = item_of(fields, time_of(fields["created_utc"]))
            except _SHAPE_ERRORS:
                self.skipped["broken, or too long"] += 1
            else:
                yield item


def _lines(file: IO[bytes] | Any) -> Iterator[bytes]:
    """Yield the lines. A line that is too long is truncated, and so fails to parse."""
    while line := file.readline(MAX_LINE_BYTES):
        if line.strip():
            yield line
        while len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
            line = file.readline(MAX_LINE_BYTES)


class RedditTable(Reader):
    """A table of Reddit's posts or comments, such as a converted dump."""

    name = "reddit_table"
    last_resort = True

    def recognises(self, path: Path) -> bool:
        try:
            return _file(path).is_file() and is_from_reddit(_messages(path))
        except InputError:  # it is then read as a plain table, which reports the cause
            return False

    def read(self, path: Path) -> Iterator[Row]:
        return reddit_rows(partial(_messages, path), self.skipped)

    def row_texts(self, path: Path) -> list[str | None] | None:
        try:
            records = list(read_table(path, ("user", "text")))
        except MissingHeaderError:
            records = list(read_table(path, ("text",)))
        if not is_from_reddit(records, by_text=False):  # one text must not change another's score
            return None
        return [row.text if row.user else None for _, row in map(record_item, records)]


def _file(path: Path) -> Path:
    return path / "messages.csv" if path.is_dir() else path


def _messages(path: Path) -> Iterator[Record]:
    return read_table(_file(path), ("user", "text"), optional=("time",))
