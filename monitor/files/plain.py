"""Reads the plain table formats: messages as `user,time,text`, and posts as `text,label`."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from monitor.files.cells import checked_label, plain
from monitor.files.readers import histories
from monitor.files.replies import ReplyColumns
from monitor.files.table import Record, read_table
from monitor.files.times import day_comes_first, read_time
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.readers import Histories, Row

MAX_NAMES_SHOWN = 10


def read_histories(path: Path) -> Histories:
    """Read a table of messages, and return each user's messages, oldest first."""
    users = histories(message_rows(lambda: read_table(path, ("user", "text"), optional=("time",))))
    if not users:
        raise InputError(f"{path}: no messages below the header")
    return users


def message_rows(records: Callable[[], Iterable[Record]]) -> Iterator[Row]:
    """Turn records into rows. It calls `records` twice, so that they need not stay in memory."""
    replies = ReplyColumns()
    day_first = day_comes_first(replies.survey(records()))
    for number, record in enumerate(without_look_alikes(records()), 1):
        user, time = sys.intern(record.required("user")), read_time(record, day_first)
        yield Row(user, time, record.text, *replies.link(record, number))
    replies.warn()


def without_look_alikes(records: Iterable[Record]) -> Iterator[Record]:
    """Yield the records, and raise `InputError` for user names such as `Ana` and `ana`.

    They may be one user or two, and a wrong guess would split or merge histories.
    """
    first: dict[str, tuple[str, int]] = {}
    for record in records:
        other, line = first.setdefault(plain(record["user"]), (record["user"], record.line))
        if other != record["user"]:
            raise record.error(
                f"user {record['user']!a} is almost {other!a} of line {line}; "
                "spell them alike, or rename one"
            )
        yield record


def read_posts(path: Path) -> list[tuple[str, str]]:
    """Read a table of posts, and return each text with its label."""
    records = read_table(path, ("text", "label"))
    return [(record.text, checked_label(record)) for record in records]


def check_same_users(
    users: Collection[str], path: Path, gold: Collection[str], gold_path: Path
) -> None:
    """Raise `InputError`, naming the missing users, unless both files have the same users."""
    causes = []
    for have, here, other, there in (
        (users, path, gold, gold_path),
        (gold, gold_path, users, path),
    ):
        if missing := [user for user in have if user not in other]:
            names = ", ".join(map(repr, missing[:MAX_NAMES_SHOWN])) + ", ..." * bool(
                missing[MAX_NAMES_SHOWN:]
            )
            causes.append(f"{there} lacks {len(missing):,} of the users in {here}: {names}")
    if causes:
        raise InputError("; ".join(causes))
