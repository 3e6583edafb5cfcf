"""Decides what a member wrote in a Telegram message, for the live source and for file readers.

A message is the Bot API's JSON. This module imports no Telegram library, so that a reader loads
it quickly, and so that a field which the library cannot parse still counts.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

Json = Mapping[str, Any]

# Anonymous admins, people posting as a channel, and a linked channel: many people under one id.
SHARED_SENDERS = {1087968824, 136817688, 777000}
# Entities and rich-text blocks. Desktop exports use the last two names.
QUOTATIONS = {"blockquote", "expandable_blockquote", "pullquote", "quote", "embed_post"}
_BLOCKS_WITHOUT_WORDS = {
    *("anchor", "animation", "audio", "buttons", "collage", "divider", "document", "map"),
    *("mathematical_expression", "photo", "slideshow", "video", "voice_note"),
}
COMMANDS = ("talk", "help", "start", "privacy", "report", "language", "mydata", "forget")
_COMMANDS = {f"/{name}" for name in (*COMMANDS, "stop")}
_INLINE_PARTS = ("text", "summary")
_NESTED_PARTS = ("blocks", "items", "rows", "cells", "caption")


def is_passed_on(message: Json) -> bool:
    """Return whether the whole message is someone else's: a forward, or an inline bot's output."""
    return "forward_origin" in message or "via_bot" in message


def own_words(message: Json, unknown_blocks: Counter[str] | None = None) -> str:
    """Return the sender's text, caption, rich text, poll or checklist, without quotations.

    Rich-text blocks of an unknown type are counted in `unknown_blocks`.
    """
    if is_passed_on(message):
        return ""
    poll = message.get("poll") or {}
    checklist = message.get("checklist") or {}
    # An option or a task that is added later arrives as a message from the person who added it.
    options = [
        option
        for option in poll.get("options", ())
        if not option.keys() & {"added_by_user", "added_by_chat"}
    ]
    added_tasks = (message.get("checklist_tasks_added") or {}).get("tasks", ())
    blocks = (message.get("rich_message") or {}).get("blocks", [])
    lines = [
        _unquoted(message.get("text"), message.get("entities")),
        _field(message, "caption"),
        *_block_lines(blocks, Counter() if unknown_blocks is None else unknown_blocks),
        _field(poll, "description"),
        _field(poll, "question"),
        _field(checklist, "title"),
        *(_field(item, "text") for item in (*options, *checklist.get("tasks", ()), *added_tasks)),
        _field(poll, "explanation"),
        _field(message.get("poll_option_added") or {}, "option_text"),
    ]
    return "\n".join(filter(None, map(str.strip, lines)))


def is_only_command(text: str) -> bool:
    """Return whether a group's message is one of the bot's commands, without words to read.

    "/help I want to die" is still the member's own words. A report is about someone else.
    """
    first, argument = [*text.split(maxsplit=1), "", ""][:2]
    name = first.lower().partition("@")[0]
    return name == "/report" or (name in _COMMANDS and not argument)


def others_can_edit(message: Json) -> bool:
    """Return whether an edit may hold other people's words. A task does not name its writer."""
    return bool((message.get("checklist") or {}).get("others_can_add_tasks"))


def unread(message: Json) -> Literal["voice", "image"] | None:
    """Return the kind of the member's own attachment, if it is one that is only counted."""
    if is_passed_on(message):
        return None
    if message.keys() & {"voice", "video_note", "audio"}:
        return "voice"
    return "image" if message.keys() & {"photo", "live_photo", "video", "paid_media"} else None


def _field(part: Json, name: str) -> str:
    return _unquoted(part.get(name), part.get(f"{name}_entities"))


def _unquoted(text: str | None, entities: Sequence[Json] | None) -> str:
    # Offsets count UTF-16 units, of two bytes each.
    units = (text or "").encode("utf-16-le", "surrogatepass")
    quoted = ((e["offset"], e["length"]) for e in entities or () if e.get("type") in QUOTATIONS)
    kept, start = [], 0
    for offset, length in sorted(quoted):
        kept.append(units[start : 2 * offset])
        start = max(start, 2 * (offset + length))
    parts = (part.decode("utf-16-le", "replace").strip() for part in [*kept, units[start:]])
    return "\n".join(filter(None, parts))


def _block_lines(block: Any, unknown: Counter[str]) -> Iterator[str]:
    if isinstance(block, list):
        for item in block:
            yield from _block_lines(item, unknown)
    elif not isinstance(block, Mapping):
        yield _inline(block)
    elif (kind := block.get("type")) not in QUOTATIONS:
        has_parts = block.keys() & {*_INLINE_PARTS, *_NESTED_PARTS}
        if kind and not has_parts and kind not in _BLOCKS_WITHOUT_WORDS:
            unknown[str(kind)] += 1
        yield from (_inline(block.get(part)) for part in _INLINE_PARTS)
        yield from _block_lines([block[part] for part in _NESTED_PARTS if part in block], unknown)


def _inline(text: Any) -> str:
    if isinstance(text, list):
        return "".join(map(_inline, text))
    if isinstance(text, Mapping):
        return _inline(text.get("text"))
    return text if isinstance(text, str) else ""
