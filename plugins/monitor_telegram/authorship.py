"""Extracts a message's author and text. Only a person's own words are ever read."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal

from telegram import Message, User

# Anonymous admins, people posting as a channel, and a linked channel: many people under one id.
SHARED_SENDERS = {1087968824, 136817688, 777000}
QUOTATIONS = {"blockquote", "expandable_blockquote", "pullquote"}
_BLOCKS_WITHOUT_WORDS = {
    *("anchor", "animation", "audio", "buttons", "collage", "divider", "document", "map"),
    *("mathematical_expression", "photo", "slideshow", "video", "voice_note"),
}
_PARTS = ("summary", "blocks", "items", "cells", "caption")


def person(user: User | None) -> User | None:
    return None if user is None or user.is_bot or user.id in SHARED_SENDERS else user


def author(message: Message) -> User | None:
    return (
        None if message.sender_chat or message.is_automatic_forward else person(message.from_user)
    )


def own_words(message: Message, unknown_blocks: Counter[str]) -> str:
    """Return the text, caption or rich text, without forwards, quotes and inline bots' output."""
    if message.forward_origin or message.via_bot:
        return ""
    if rich := message.api_kwargs.get("rich_message"):
        return "\n".join(filter(None, _lines(rich.get("blocks"), unknown_blocks)))
    # Offsets count UTF-16 units, of two bytes each.
    units = (message.text or message.caption or "").encode("utf-16-le", "surrogatepass")
    kept, start = [], 0
    for entity in sorted(message.entities or message.caption_entities, key=lambda e: e.offset):
        if entity.type in QUOTATIONS:
            kept.append(units[start : 2 * entity.offset])
            start = max(start, 2 * (entity.offset + entity.length))
    parts = (part.decode("utf-16-le", "replace").strip() for part in [*kept, units[start:]])
    return "\n".join(filter(None, parts))


def replied_to(message: Message) -> int | None:
    """Return the id of the message in the same chat that the member chose to reply to.

    A reply to another chat or topic comes as `external_reply`, and is left out.
    """
    parent = message.reply_to_message
    if parent is None or parent.chat.id != message.chat.id:
        return None
    # In a forum, a message that replies to nothing "replies" to the one that opened its topic.
    opens_topic = message.is_topic_message and parent.message_id == message.message_thread_id
    return None if opens_topic or parent.forum_topic_created else parent.message_id


def _lines(block: Any, unknown: Counter[str]) -> list[str]:
    if isinstance(block, list):
        return [line for item in block for line in _lines(item, unknown)]
    if not isinstance(block, Mapping):
        return [_inline(block)]
    kind = block.get("type")
    if kind in QUOTATIONS:
        return []
    if not block.keys() & {"text", *_PARTS} and kind and kind not in _BLOCKS_WITHOUT_WORDS:
        unknown[str(kind)] += 1
    lines = [_inline(block.get("text")), _inline(block.get("summary"))]
    return lines + [line for part in _PARTS[1:] for line in _lines(block.get(part), unknown)]


def _inline(text: Any) -> str:
    if isinstance(text, list):
        return "".join(map(_inline, text))
    if isinstance(text, Mapping):
        return _inline(text.get("text"))
    return text if isinstance(text, str) else ""


def command(message: Message, bot: str) -> tuple[str, str]:
    """Return the command meant for this bot and its argument, or two empty strings."""
    first, argument = [*(message.text or "").split(maxsplit=1), "", ""][:2]
    name, _, addressee = first.lower().partition("@")
    ours = name.startswith("/") and addressee in ("", bot.lower())
    return (name[1:], argument.strip()) if ours else ("", "")


def unread(message: Message) -> Literal["voice", "image"] | None:
    """Return the kind of the member's own attachment, if it is one that is only counted."""
    if message.forward_origin or message.via_bot:
        return None
    if message.voice or message.video_note or message.audio:
        return "voice"
    return "image" if message.photo or message.video else None
