"""Turns a text into the network's input: a sample of encoded pieces, and all of its words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monitor import normalise
from monitor.learn.encoder import Encoder, Piece
from monitor.learn.recent import encode_recent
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


def _sample_pieces(messages: Sequence[str]) -> list[str]:
    # No piece spans two messages, so that the next review can reuse its encoding.
    all_pieces = [piece for message in messages for piece in pieces(message)]
    indexes = (
        np.linspace(0, len(all_pieces) - 1, min(len(all_pieces), MAX_PIECES)).round().astype(int)
    )
    return [all_pieces[index] for index in indexes]


def documents(encoder: Encoder, texts: Sequence[str], top: int) -> list[Document]:
    return history_documents(encoder, [[text] for text in texts], top)


def history_documents(
    encoder: Encoder, histories: Sequence[Sequence[str]], top: int
) -> list[Document]:
    """A document for each member's messages."""
    split = [_sample_pieces(messages) for messages in histories]
    encoded = encode_recent(encoder, [part for parts in split for part in parts], top)
    return [
        Document([piece for part in parts for piece in encoded[part]], words("\n".join(messages)))
        for messages, parts in zip(histories, split, strict=True)
    ]
