"""A text as the network takes it: some encoded pieces, and all of its words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from monitor import normalise
from monitor.learn.encoder import Encoder, Piece
from monitor.text import pieces

# Spread from the first piece to the last. It bounds a review's cost; the graph gets every word.
MAX_PIECES = 16
_WORD = re.compile(r"[^\W\d_]{1,40}")


@dataclass(frozen=True)
class Document:
    pieces: Sequence[Piece]
    words: Sequence[str]


def words(text: str) -> list[str]:
    return _WORD.findall(normalise(text).replace("'", ""))


def _spread(text: str) -> list[str]:
    every = pieces(text)
    places = np.linspace(0, len(every) - 1, min(len(every), MAX_PIECES)).round().astype(int)
    return [every[place] for place in places]


def documents(encoder: Encoder, texts: Sequence[str], top: int) -> list[Document]:
    split = [_spread(text) for text in texts]
    encoded = encoder.encode_pieces(sorted({part for parts in split for part in parts}), top)
    return [
        Document(
            [replace(p, tokens=None, spans=()) for part in parts for p in encoded[part]],
            words(text),
        )
        for text, parts in zip(texts, split, strict=True)
    ]
