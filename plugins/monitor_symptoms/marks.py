"""From attention over normalised words back to the words as they were written."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from monitor import Span, normalise
from monitor.learn.words import Passage

SHARE_OF_LARGEST = 0.2  # of the weights, from which a word is marked
MOST_WORDS = 8  # for each indicator


def heeded(weights: Sequence[float]) -> list[int]:
    ranked = sorted(range(len(weights)), key=weights.__getitem__, reverse=True)[:MOST_WORDS]
    return [place for place in ranked if weights[place] >= SHARE_OF_LARGEST * weights[ranked[0]]]


def in_text(text: str, passages: Sequence[Passage], chosen: set[int]) -> list[Span]:
    """`chosen` counts through all the passages' words."""
    written = [
        (word, match.span())
        for match in re.finditer(r"\S{1,40}", text)
        for word in normalise(match[0]).split()
    ]
    matcher = SequenceMatcher(b=[word for word, _ in written], autojunk=False)
    spans, first = set(), 0
    for passage in passages:
        wanted = [place for place in range(len(passage.words)) if first + place in chosen]
        first += len(passage.words)
        if wanted:
            matcher.set_seq1(passage.words)
            for own, theirs, size in matcher.get_matching_blocks():
                spans |= {written[theirs + n - own][1] for n in wanted if own <= n < own + size}
    return sorted(spans)
