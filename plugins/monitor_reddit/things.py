"""Posts and comments, as Reddit lists them."""

import re
from datetime import UTC, datetime
from typing import Any

from monitor import Message

KEEP_HOURS = 48
GONE = ("[deleted]", "[removed]")
_QUOTED = re.compile(r"^ {0,3}>(?!!).*$", re.MULTILINE)  # `>!` starts a spoiler

Thing = dict[str, Any]


def is_gone(thing: Thing) -> bool:
    """Return whether it was deleted or removed. A moderator's account still gets removed text."""
    body = thing.get("body", thing.get("selftext"))
    flags = (thing.get(name) for name in ("removed", "spam", "removed_by_category"))
    return thing.get("author") in (None, *GONE) or body in GONE or any(flags)


def as_message(community: str, thing: Thing) -> Message:
    if "body" in thing:
        text = _QUOTED.sub("", thing["body"])
        link = f"{thing['link_id'].removeprefix('t3_')}/_/{thing['id']}"
    else:
        text, link = (
            f"{thing['title']}\n{_QUOTED.sub('', thing.get('selftext') or '')}",
            thing["id"],
        )
    return Message(
        community=community,
        id=thing["name"],
        user=thing["author"].lower(),  # a name is never given to another account
        text=text.strip(),
        time=datetime.fromtimestamp(float(thing["created_utc"]), UTC),
        edited=_edited(thing),
        name=f"u/{thing['author']}",
        link=f"https://www.reddit.com/comments/{link}",  # a permalink would quote the title
        unordered=True,
        keep_hours=KEEP_HOURS,
        reply_to=thing.get("parent_id"),  # the `name` of a comment, or of the post
    )


def _edited(thing: Thing) -> datetime | None:
    """Return the time of the edit. Reddit gives false for none, and true for a very old one."""
    edited = thing.get("edited")
    if not edited or isinstance(edited, bool):
        return None
    return datetime.fromtimestamp(float(edited), UTC)
