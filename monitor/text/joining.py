"""Joins a member's consecutive messages into one text, for the engine and for training alike."""

import re
from collections.abc import Sequence

from monitor.text import PIECE_WORDS

MAX_EARLIER = 4  # the most earlier messages that are joined to a new one
# The new message gets this many of a joined text's PIECE_WORDS, which leaves room for earlier ones.
ARRIVAL_WORDS = 20
# Scripts without spaces and very long words also need a limit in characters.
JOINED_CHARS = 400
ARRIVAL_CHARS = 250

_SENTENCE_END = re.compile(r"[.!?] ")
_FINISHED = re.compile(r"(?:[!?]|(?<!\.)\.)[\"')]*$")  # an ellipsis leaves a sentence open


def joined_parts(texts: Sequence[str]) -> list[str]:
    """Return the part that each text contributes to the joined text, oldest first.

    The list is shorter than `texts` if the older ones do not fit. A blank text contributes "".
    """
    arrival = " ".join(texts[-1].split(None, ARRIVAL_WORDS)[:ARRIVAL_WORDS])[:ARRIVAL_CHARS]
    parts = [arrival.rstrip()]
    words_left, chars_left = PIECE_WORDS - len(arrival.split()), JOINED_CHARS - len(arrival)
    for text in reversed(texts[-MAX_EARLIER - 1 : -1]):
        if words_left <= 0 or chars_left <= 1:
            break
        words = text.rsplit(None, words_left)
        end = " ".join(words[-words_left:])
        if len(words) > words_left or len(end) >= chars_left:
            tail = end[-(chars_left - 1) :].lstrip()
            before = words[0] if tail == end else ""
            parts += filter(None, [_usable_tail(before, tail, is_latest=not any(parts[1:]))])
            break
        parts.append(end)
        words_left, chars_left = words_left - len(words), chars_left - len(end) - 1
    return parts[::-1]


def join(texts: Sequence[str]) -> str:
    """Join a member's consecutive texts, which are given oldest first and end with the new one."""
    return " ".join(filter(None, joined_parts(texts)))


def _usable_tail(before: str, tail: str, is_latest: bool) -> str:
    """What to keep of the end of a message that does not fit whole.

    Without its start, a sentence can change its meaning: "I hope that you do not want to die"
    becomes "want to die". Part of a sentence is therefore kept only if the new message may go on
    with it.
    """
    if before.endswith((".", "!", "?")):
        return tail
    if boundary := _SENTENCE_END.search(tail):
        return tail[boundary.end() :]
    return tail if is_latest and not _FINISHED.search(tail) else ""
