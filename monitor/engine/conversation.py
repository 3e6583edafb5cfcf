"""The rules for reading a message with the member's earlier ones, or with a question.

They are pure functions, so that the live service, replay and training all apply the same ones.
"""

from collections.abc import Sequence

from monitor.text import PIECE_WORDS

MAX_EARLIER = 4  # messages that are joined to an arrival
ARRIVAL_WORDS = 20  # of the PIECE_WORDS in a joined text, so that earlier messages have room
# Scripts without spaces, and huge words, need a limit in characters too.
JOINED_CHARS = 400
ARRIVAL_CHARS = 250


def joined_parts(texts: Sequence[str]) -> list[str]:
    """What each of the last few texts gives to the joined text, oldest first.

    The list is shorter than `texts` if the older ones do not fit. A blank text gives "".
    """
    arrival = " ".join(texts[-1].split(None, ARRIVAL_WORDS)[:ARRIVAL_WORDS])[:ARRIVAL_CHARS]
    parts = [arrival.rstrip()]
    words_left, chars_left = PIECE_WORDS - len(arrival.split()), JOINED_CHARS - len(arrival)
    for text in reversed(texts[-MAX_EARLIER - 1 : -1]):
        if words_left <= 0 or chars_left <= 1:
            break
        words = text.rsplit(None, words_left)[-words_left:]
        whole = " ".join(words)
        parts.append(whole[-(chars_left - 1) :].lstrip())
        words_left, chars_left = words_left - len(words), chars_left - len(whole) - 1
    return parts[::-1]


def join(texts: Sequence[str]) -> str:
    """The joined text of a member's consecutive texts, oldest first. The last is the arrival."""
    return " ".join(filter(None, joined_parts(texts)))
