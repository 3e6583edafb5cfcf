"""The first stage: a very cheap model that spares the encoder what is plainly ordinary.

It is one convolution over the backbone's embedding table. Text that is not in the languages of its
training text always passes.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, compress
from math import inf

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from monitor.learn.encoder import Encoder
from monitor.learn.int8 import Rows

CHANNELS = 128
PROJECTED = 64
TOKENS_AT_ONCE = 32_768  # bounds the memory for intermediate vectors
REMEMBERED = 30_000  # scores of recent pieces

# Known words are stored as bits of a hash table, so that a model file holds no training text.
VOCABULARY_BITS = 2**21
MIN_WORD_COUNT = 3
# Text is taken for another language from this share of unknown words, or with this many in a row.
UNKNOWN_SHARE = 0.25
UNKNOWN_RUN = 3
UNFAMILIAR_MARGIN = 1.0  # such text ranks above most ordinary text, and below a plain statement

_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-z\u00aa-\u024f]")


def _bit(word: str) -> int:
    return zlib.crc32(word.encode()) % VOCABULARY_BITS


class Prefilter(nn.Module):
    """Decides which normalised pieces need the encoder."""

    threshold: Tensor
    vocabulary: Tensor

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.project = nn.Linear(encoder.width, PROJECTED)
        self.convolve = nn.Linear(3 * PROJECTED, CHANNELS)
        self.out = nn.Sequential(
            nn.Dropout(0.1),
            nn.Linear(CHANNELS + PROJECTED, PROJECTED),
            nn.GELU(),
            nn.Linear(PROJECTED, 1),
        )
        self.register_buffer("threshold", torch.tensor(-torch.inf))
        self.register_buffer("vocabulary", torch.zeros(VOCABULARY_BITS // 8, dtype=torch.uint8))
        self.eval()
        # By a piece's hash. A message is scored on arrival, when it is read, and in joined texts.
        self._recent: dict[int, tuple[float, bool]] = {}

    def keep(self, pieces: Sequence[str]) -> list[str]:
        """The pieces that need the encoder."""
        return list(compress(pieces, (margin >= 0 for margin in self.margins(pieces))))

    def margins(self, pieces: Sequence[str]) -> list[float]:
        """How far each piece's score is above the threshold."""
        if len(self._recent) > REMEMBERED:
            self._recent.clear()
        new = [piece for piece in dict.fromkeys(pieces) if hash(piece) not in self._recent]
        found = zip(self.scores(new).tolist(), self.unfamiliar(new), strict=True)
        self._recent.update(zip(map(hash, new), found, strict=True))
        threshold, known = float(self.threshold), (self._recent[hash(piece)] for piece in pieces)
        return [max(score - threshold, UNFAMILIAR_MARGIN if odd else -inf) for score, odd in known]

    def scores(self, pieces: Sequence[str]) -> Tensor:
        """The log odds that a piece needs the encoder, for each token that encoding it costs."""
        rows = self.tokenize(pieces)
        return self._logits(rows) - torch.tensor([len(row) for row in rows]).log()

    def unfamiliar(self, pieces: Sequence[str]) -> list[bool]:
        """Whether each piece seems to be in a language or script that this model does not know."""
        table = self.vocabulary.numpy().data
        split = [_WORD.findall(piece) for piece in pieces]
        bits = {word: _bit(word) for word in {word for words in split for word in words}}
        unknown = {word for word, bit in bits.items() if not table[bit >> 3] >> (bit & 7) & 1}

        def is_unfamiliar(words: list[str]) -> bool:
            if unknown.isdisjoint(words):
                return False
            flags = bytes(word in unknown for word in words)
            return (
                sum(flags) >= UNKNOWN_SHARE * len(words)
                or b"\1" * UNKNOWN_RUN in flags
                or bool(_OTHER_SCRIPT.search("".join(words)))
            )

        return list(map(is_unfamiliar, split))

    def learn_vocabulary(self, pieces: Iterable[str]) -> None:
        """Give it text in the languages that it may rule on, and in no others."""
        counts = Counter(word for piece in set(pieces) for word in set(_WORD.findall(piece)))
        common = (word for word, count in counts.items() if count >= MIN_WORD_COUNT)
        table = np.zeros(VOCABULARY_BITS, dtype=bool)
        table[[_bit(word) for word in common if not _OTHER_SCRIPT.search(word)]] = True
        self.vocabulary = torch.from_numpy(np.packbits(table, bitorder="little"))

    def tokenize(self, pieces: Sequence[str]) -> list[list[int]]:
        """Token ids, with the start and end tokens. Each distinct word is tokenized only once."""
        tokenizer, split = self.encoder.tokenizer, [piece.split() for piece in pieces]
        words = list({"", *chain.from_iterable(split)})
        plain = {"return_token_type_ids": False, "return_attention_mask": False, "verbose": False}
        found = tokenizer(words, add_special_tokens=False, **plain)["input_ids"]
        ids = dict(zip(words, found, strict=True)).__getitem__
        start, end = tokenizer.cls_token_id, tokenizer.sep_token_id
        return [[start, *chain.from_iterable(map(ids, own)), end] for own in split]

    def logits(self, pieces: Sequence[str]) -> Tensor:
        return self._logits(self.tokenize(pieces))

    @torch.no_grad()
    def _logits(self, rows: Rows) -> Tensor:
        step = max(TOKENS_AT_ONCE * len(rows) // (sum(map(len, rows)) + 1), 1)
        parts = [self(rows[start : start + step]) for start in range(0, len(rows), step)]
        return torch.cat([torch.zeros(0), *parts])

    def forward(self, rows: Rows) -> Tensor:
        lengths = torch.tensor([len(row) for row in rows])
        ids = np.fromiter(chain.from_iterable(rows), np.int64)
        # Tokens repeat a great deal, so each distinct one is projected once.
        distinct, places = map(torch.from_numpy, np.unique(ids, return_inverse=True))
        embedded = self.encoder.model.get_input_embeddings().weight[distinct].cpu()
        projected = self.project(nn.functional.layer_norm(embedded, embedded.shape[1:]))
        # The convolution is linear, so what a token adds as the previous, own or next one is looked
        # up too. A row of zeros stands for the missing neighbour at either end of a piece.
        kernel = self.convolve.weight.view(CHANNELS, 3, PROJECTED).permute(1, 2, 0)
        table = nn.functional.pad((projected @ kernel).flatten(0, 1), (0, 0, 0, 1))
        count, starts = len(distinct), lengths.cumsum(0) - lengths
        windows = torch.stack([places.roll(1), places + count, places.roll(-1) + 2 * count], 1)
        windows[starts, 0] = windows[starts + lengths - 1, 2] = 3 * count
        features = embedding_bag(windows, table, mode="sum")
        strongest = embedding_bag(torch.arange(len(ids)), features, starts, mode="max")
        strongest = (strongest + self.convolve.bias).relu()
        mean = embedding_bag(places, projected, starts, mode="mean")
        logits: Tensor = self.out(torch.cat([strongest, mean], 1))[:, 0]
        return logits


def set_threshold(model: Prefilter, needed: Sequence[Sequence[str]], lost: float) -> None:
    """Let through all but the share `lost` of these held-out texts, each by any of its pieces."""
    familiar = [pieces for pieces in needed if not any(model.unfamiliar(pieces))]
    model.threshold = torch.stack([model.scores(own).max() for own in familiar]).quantile(lost)
