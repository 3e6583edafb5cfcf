"""Maps attention weights over normalised words back to spans of the original text."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from monitor import Span, normalise
from monitor.learn.words import Passage

SHARE_OF_LARGEST = 0.2  # a word is marked from this share of the largest weight
MAX_WORDS = 8  # for each indicator


def most_attended(weights: Sequence[float]) -> list[int]:
    """Return the indexes of the words that get the most attention."""
    ranked = sorted(range(len(weights)), key=weights.__getitem__, reverse=True)[:MAX_WORDS]
    return [index for index in ranked if weights[index] >= SHARE_OF_LARGEST * weights[ranked[0]]]


def spans_in_text(text: str, passages: Sequence[Passage], chosen: set[int]) -> list[Span]:
    """Return the spans of the `chosen` words, whose indexes run across all the passages."""
    written = [
        (word, match.span())
        for match in re.finditer(r"\S{1,40}", text)
        for word in normalise(match[0]).split()
    ]
    matcher = SequenceMatcher(b=[word for word, _ in written], autojunk=False)
    spans, first = set(), 0
    for passage in passages:
        wanted = [index for index in range(len(passage.words)) if first + index in chosen]
        first += len(passage.words)
        if wanted:
            matcher.set_seq1(passage.words)
            for passage_start, text_start, size in matcher.get_matching_blocks():
                spans |= {
                    written[text_start + n - passage_start][1]
                    for n in wanted
                    if passage_start <= n < passage_start + size
                }
    return sorted(spans)
