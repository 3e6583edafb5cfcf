"""Applies the live source's rules to Reddit's posts and comments, whatever file they come in."""

import ast
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from monitor import InputError, Row
from monitor.files.plain import message_rows
from monitor.files.readers import MAX_MESSAGES
from monitor.files.replies import ID_COLUMNS, REPLY_COLUMN
from monitor.files.table import Record, is_missing
from monitor.files.times import read_time
from monitor_reddit.words import is_marker, own_words

DELETED = "[deleted]"
_NO_USER = ("", "None", "nan", "NaN", "NA", "<NA>", "NULL")
# Columns that only Reddit's data has.
_OWN_COLUMNS = frozenset(
    [
        "subreddit",
        "subreddit_id",
        "subreddit_name_prefixed",
        "subreddit.name",
        "selftext",
        "created_utc",
        "link_id",
        "author_fullname",
        "is_self",
        "is_submitter",
        "upvote_ratio",
    ]
)
_FULL_NAME = re.compile(r"t[13]_\w+")
_USER_PREFIX = re.compile(r"^/?u/")
_LINK = re.compile(r"(?:https?://(?:\w+\.)?reddit\.com)?/r/")
# The fields that `own_words` reads, besides the text, and those that link replies.
_SIMPLE_FIELDS = (
    *(
        "id",
        "name",
        "parent_id",
        "link_id",
        "edited",
        "removed_by_category",
        "banned_by",
        "removed_by",
    ),
    *("removed", "spam", "_meta.was_deleted_later"),
)
NESTED_FIELDS = ("poll_data", "gallery_data", "crosspost_parent_list", "_meta")


class Item(NamedTuple):
    """A post or a comment. If it is deleted or removed, its row has no user, text or id."""

    name: str | None  # Reddit's id, with the prefix for its kind
    row: Row


def item_of(fields: Mapping[str, Any], time: datetime | None) -> Item:
    """Read an item that has Reddit's own field names."""
    thing = _thing(fields)
    name = str(thing.get("name") or "")
    if not _FULL_NAME.fullmatch(name):
        name = str(thing.get("id") or "")
        if name and not _FULL_NAME.fullmatch(name):
            name = f"t{1 if 'body' in thing else 3}_{name}"
    meta = thing.get("_meta") or {}
    deleted_later = thing.get("_meta.was_deleted_later") or meta.get("was_deleted_later")
    text = None if deleted_later else own_words(thing, escaped=True)
    if text is None:  # the title of a deleted post is left out too
        return Item(name or None, Row("", time, ""))
    row = Row(thing["author"], time, text, name or None, str(thing.get("parent_id") or "") or None)
    try:
        edited = time_of(thing["edited"]) if thing.get("edited") else None
    except InputError:  # Old dumps say only `true`, so it is unknown which text a reply answered.
        return Item(row.id, replace(row, id=None))
    return Item(row.id, replace(row, edited=edited))


def _thing(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return a post or a comment alone. Tools merge the two, and rename `selftext` to `body`."""
    # pandas writes NaN for a missing field. It is the only value that differs from itself.
    thing = {name: value for name, value in fields.items() if value is not None and value == value}
    if not fields.keys() & {"title", "body"}:
        raise KeyError("body")
    title, body, selftext = (str(thing.pop(name, "")) for name in ("title", "body", "selftext"))
    # In a comment's row, the title is that of someone else's post.
    if title and not any(_FULL_NAME.fullmatch(str(thing.get(n))) for n in ("parent_id", "link_id")):
        return thing | {"title": title, "selftext": selftext or body}
    return thing | {"body": body or selftext}


def time_of(value: object) -> datetime | None:
    return read_time(Record(Path(), 0, {"time": str(value)}))


def kept_rows(items: Iterable[Item], skipped: Counter[str]) -> Iterator[Row]:
    """Leave out repeats, AutoModerator, and every copy of an item that was deleted or removed."""
    kept: dict[object, Item] = {}
    deleted = set()
    for number, item in enumerate(items):
        name, row = item
        key = (name, row.user, row.time, row.text) if name or row.time else number
        if not row.user:
            skipped["deleted or removed"] += 1
            if name:
                deleted.add((name, row.time))
        elif _USER_PREFIX.sub("", row.user).lower() == "automoderator":
            skipped["by AutoModerator"] += 1
        elif kept.setdefault(key, item) is not item:
            skipped["in the files twice"] += 1
        elif len(kept) > MAX_MESSAGES:
            raise InputError(f"more than the limit of {MAX_MESSAGES:,} messages; name `subreddits`")
    for name, row in kept.values():
        if (name, row.time) in deleted:
            skipped["deleted or removed"] += 1
        else:
            yield row


def is_from_reddit(records: Iterable[Record], by_text: bool = True) -> bool:
    """Return whether any record has a column, a name, a link or a marker that is Reddit's own.

    Without `by_text`, a marker in the place of a text does not count.
    """
    for record in records:
        cells, user = record.cells, record.cells.get("user", "").strip()
        if (
            not _OWN_COLUMNS.isdisjoint(cells)
            or _USER_PREFIX.match(user)
            or is_marker(user)
            or (by_text and is_marker(record.body))
            or _FULL_NAME.fullmatch(cells.get("parent_id", ""))
            or _LINK.match(cells.get("permalink", ""))
        ):
            return True
    return False


def record_item(record: Record, time: datetime | None = None) -> Item:
    """Read a row of a table, in which every value has been turned into text."""
    fields = {n: _value(record[n]) for n in (*_SIMPLE_FIELDS, *NESTED_FIELDS) if n in record.cells}
    user = record["user"] if "user" in record.cells else "anyone"
    # For a deleted account, PRAW gives None, which a table holds as that word or as nothing.
    is_deleted = user in _NO_USER or is_marker(_USER_PREFIX.sub("", user))
    title = record.cells.get("title", "").strip()
    title, body = ("" if text.lower() == "nan" else text for text in (title, record.body))
    fields |= {"author": DELETED if is_deleted else user, "title": title, "body": body}
    try:
        nested = {name: _nested(fields[name]) for name in NESTED_FIELDS if fields.get(name)}
        return item_of(fields | nested, time)
    except (TypeError, AttributeError, ValueError, SyntaxError, RecursionError, MemoryError):
        raise record.error("a field does not have the form that Reddit gives it") from None


def _value(cell: str) -> str | bool | None:
    if is_missing(cell) or cell == "None":
        return None
    return {"true": True, "false": False, "0": False, "0.0": False}.get(cell.lower(), cell)


def _nested(cell: Any) -> Any:
    with suppress(json.JSONDecodeError):
        return json.loads(cell)
    return ast.literal_eval(cell)  # pandas writes a list or a dict as Python would


def reddit_rows(records: Callable[[], Iterable[Record]], skipped: Counter[str]) -> Iterator[Row]:
    """Read a table or JSON of Reddit's items. Its own `reply_to` is preferred to `parent_id`."""
    items: list[Item] = []
    slim = []  # the records without their many other fields
    for record in records():
        if len(items) == MAX_MESSAGES:
            raise record.error(f"more than the limit of {MAX_MESSAGES:,} messages")
        items.append(item := record_item(record))
        links = {n: record[n] for n in (*ID_COLUMNS, REPLY_COLUMN) if n in record.cells}
        cells = links | {"user": item.row.user or DELETED, "time": record["time"], "text": ""}
        slim.append(replace(record, cells=cells))
    has_own_links = any(REPLY_COLUMN in record.cells for record in slim)

    def completed(item: Item, plain: Row) -> Item:
        links = plain if has_own_links else item.row
        row = replace(item.row, time=plain.time, id=links.id, reply_to=links.reply_to)
        return Item(item.name, row)

    rows = list(message_rows(lambda: slim))
    return kept_rows(map(completed, items, rows), skipped)
