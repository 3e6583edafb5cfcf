"""Fits texts into a limit on the size of one request."""

from collections.abc import Sequence

QUOTING_CHARS = 4  # the quotation marks, comma and space around each message


def size(texts: Sequence[str]) -> int:
    return sum(len(text) + QUOTING_CHARS for text in texts)


def newest(texts: Sequence[str], limit: int) -> list[str]:
    """Return as much of the end of a history as fits. Its first message may lose its start."""
    kept = []
    for text in reversed(texts):
        if (limit := limit - QUOTING_CHARS) <= 0:
            break
        kept.append(text[-limit:])
        limit -= len(text)
    return kept[::-1]


def parts(text: str, limit: int) -> list[str]:
    """Split a text into parts that fit, and that overlap by an eighth."""
    length = limit - QUOTING_CHARS
    overlap = length // 8
    starts = range(0, max(len(text) - overlap, 1), length - overlap)
    return [text[start : start + length] for start in starts]
