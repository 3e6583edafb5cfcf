"""Turns a text into the network's input: a sample of encoded pieces, and all of its words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from monitor import normalise
from monitor.learn.encoder import Encoder, Piece
from monitor.text import pieces

# The pieces are sampled evenly from first to last, which limits the cost of a review. The graph
# still gets every word.
MAX_PIECES = 16
_WORD = re.compile(r"[^\W\d_]{1,40}")


@dataclass(frozen=True)
class Document:
    pieces: Sequence[Piece]
    words: Sequence[str]


def words(text: str) -> list[str]:
    return _WORD.findall(normalise(text).replace("'", ""))


def _sample_pieces(text: str) -> list[str]:
    all_pieces = pieces(text)
    indexes = (
        np.linspace(0, len(all_pieces) - 1, min(len(all_pieces), MAX_PIECES)).round().astype(int)
    )
    return [all_pieces[index] for index in indexes]


def documents(encoder: Encoder, texts: Sequence[str], top: int) -> list[Document]:
    split = [_sample_pieces(text) for text in texts]
    encoded = encoder.encode_pieces(sorted({part for parts in split for part in parts}), top)
    return [
        Document(
            [replace(p, tokens=None, spans=()) for part in parts for p in encoded[part]],
            words(text),
        )
        for text, parts in zip(texts, split, strict=True)
    ]
