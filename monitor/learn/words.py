"""A vector for each word of a text: from the backbone, or from a file in GloVe's format."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from monitor.learn.encoder import Encoder, Piece
from monitor.plugin_api.errors import InputError
from monitor.text import pieces

MOST_WORDS = 1_200_000  # the largest GloVe file for tweets; a file lists the commonest first


@dataclass(frozen=True)
class Passage:
    """One piece of a text. An empty one has a single empty word."""

    words: Sequence[str]  # normalised
    vectors: Tensor


class WordVectors(Protocol):
    width: int

    def passages(self, texts: Sequence[str]) -> list[list[Passage]]: ...


class BackboneWords:
    """A word is the mean of its tokens, halfway up and at the top."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self.width = 2 * encoder.width

    def passages(self, texts: Sequence[str]) -> list[list[Passage]]:
        return [list(map(self._passage, some)) for some in self._encoder.encode(texts)]

    def _passage(self, piece: Piece) -> Passage:
        assert piece.tokens is not None
        words = list(re.finditer(r"\S+", piece.text))
        starts = [word.start() for word in words]
        real = [place for place, (start, end) in enumerate(piece.spans) if end > start]
        if not real:
            return Passage([""], torch.zeros(1, self.width).half())
        owners = torch.tensor([bisect_right(starts, piece.spans[n][1] - 1) - 1 for n in real])
        found, places, counts = torch.unique(owners, return_inverse=True, return_counts=True)
        tokens = torch.cat([piece.inner[real], piece.tokens[real]], 1)
        sums = torch.zeros(len(found), self.width).index_add_(0, places, tokens)
        return Passage([words[n][0] for n in found.tolist()], (sums / counts[:, None]).half())


class Glove:
    """Each line is a word and its numbers. A word that is not there is all zeros."""

    def __init__(self, path: Path) -> None:
        self._vectors: dict[str, np.ndarray] = {}
        self.width = 0
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            for number, line in zip(range(1, MOST_WORDS + 1), file, strict=False):
                # word2vec's and fastText's text files start with two counts.
                if len(fields := line.split()) > 2 or (fields and self.width):
                    self._add(fields, f"{path}, line {number}")
        if not self._vectors:
            raise InputError(f"{path}: no lines of a word and its numbers")

    def _add(self, fields: list[str], place: str) -> None:
        self.width = self.width or len(fields) - 1
        try:
            vector = np.array(fields[-self.width :], np.float16).reshape(self.width)
        except ValueError:
            vector = np.array(np.nan)
        if not np.isfinite(vector).all():
            raise InputError(f"{place}: not a word and {self.width} numbers")
        self._vectors.setdefault(" ".join(fields[: -self.width]).casefold(), vector)

    def passages(self, texts: Sequence[str]) -> list[list[Passage]]:
        return [[self._passage(piece.split() or [""]) for piece in pieces(t)] for t in texts]

    def _passage(self, words: list[str]) -> Passage:
        rows = np.zeros((len(words), self.width), np.float16)
        for row, word in zip(rows, words, strict=True):
            parts = [word] if word in self._vectors else re.findall(r"\w+", word)
            if known := [self._vectors[part] for part in parts if part in self._vectors]:
                row[:] = np.mean(known, 0)
        return Passage(words, torch.from_numpy(rows))
