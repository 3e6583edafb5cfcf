"""The Longformer encoder, split into frozen lower layers and adaptable top layers.

The split lets training run the frozen layers only once for each text.
"""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn
from transformers import LongformerModel

from monitor import normalise
from monitor.learn.adapters import padded
from monitor.learn.encoder import Encoder, Piece, by_length
from monitor.learn.recent import encode_recent
from monitor.text import pieces
from monitor_longformer.attention import through
from monitor_longformer.convert import MAX_TOKENS, as_longformer

# About the length of one post. A long text is scored in overlapping spans, because a single mean
# over the whole text would dilute one post.
SPAN_TOKENS = 160
LONGEST_TOKEN_CHARS = 20
MAX_PIECES = 160  # the newest pieces of a history that are encoded; about 4,096 tokens or more


@dataclass(frozen=True)
class Encoded:
    """The output of the frozen layers for one text."""

    hidden: Tensor  # a vector for each token
    middle: Tensor  # for each span, the mean of its vectors at the middle layer
    post: slice | None = None  # in a composed history, the tokens of the labelled post


def spans(length: int) -> list[slice]:
    """Return spans that cover `length` tokens, each overlapping the next by at least half."""
    room = max(length - SPAN_TOKENS, 0)
    steps = math.ceil(2 * room / SPAN_TOKENS)
    starts = (room * step // max(steps, 1) for step in range(steps + 1))
    return [slice(start, min(start + SPAN_TOKENS, length)) for start in starts]


def span_means(vectors: Tensor) -> Tensor:
    return torch.stack([vectors[span].mean(0) for span in spans(len(vectors))])


class Body:
    """The Longformer encoder. The first token has global attention, and the others local."""

    def __init__(self, encoder: Encoder, top: int) -> None:
        config, weights = as_longformer(encoder)
        self._encoder, self._tokenizer = encoder, encoder.tokenizer
        self.width = encoder.width
        with torch.device("meta"):
            self._frozen: Any = LongformerModel(config, add_pooling_layer=False)
        self._frozen.load_state_dict(weights, assign=True)
        self._frozen.train(False).requires_grad_(False)
        positions = config.max_position_embeddings - config.pad_token_id - 1
        self.max_tokens: int = min(MAX_TOKENS, positions)
        layers = self._frozen.encoder.layer
        below = max(len(layers) - top, 0)
        self._middle = min(len(layers) // 2, below)
        self._top, self._frozen.encoder.layer = layers[below:], layers[:below]

    def top_layers(self) -> nn.ModuleList:
        """Return a copy of the top layers to fine-tune.

        Each parameter is cloned separately, because local and global attention start with shared
        weights.
        """
        layers: nn.ModuleList = copy.deepcopy(self._top)
        for parameter in layers.parameters():
            parameter.data = parameter.data.clone()
        return layers

    def tokens(self, text: str) -> list[int]:
        """Return the ids of the newest tokens that fit, between the start and end tokens."""
        newest = normalise(text)[-LONGEST_TOKEN_CHARS * self.max_tokens :]
        ids: list[int] = self._tokenizer(newest, verbose=False)["input_ids"]
        return [ids[0], *ids[1:][1 - self.max_tokens :]]

    def size(self, text: str) -> int:
        """Count the tokens, without start and end. It is at least 1, so filling always ends."""
        return max(len(self.tokens(text)) - 2, 1)

    @torch.no_grad()
    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        """Run the frozen layers on the texts."""
        rows = [self.tokens(text) for text in texts]
        encoded: dict[int, Encoded] = {}
        for batch in by_length([len(row) for row in rows]):
            some = {"input_ids": [rows[index] for index in batch]}
            inputs = self._tokenizer.pad(some, return_tensors="pt", verbose=False)
            ids = inputs["input_ids"].to(self._frozen.device)
            lengths = [len(rows[index]) for index in batch]
            embedded = self._frozen.embeddings(ids, torch.zeros_like(ids))
            layers = self._frozen.encoder.layer
            halfway = through(layers[: self._middle], embedded, lengths)
            last = through(layers[self._middle :], halfway, lengths)
            for position, index in enumerate(batch):
                middle, hidden = (v[position, : len(rows[index])].cpu() for v in (halfway, last))
                encoded[index] = Encoded(hidden.half(), span_means(middle))
        return [encoded[index] for index in range(len(texts))]

    def encode_histories(self, histories: Sequence[Sequence[str]]) -> list[Encoded]:
        """As `encode`, but the frozen layers see each piece of each message on its own.

        Their output can then be reused from one review to the next. Only the top layers attend
        across messages. This needs a backbone that is not itself a Longformer.
        """
        split = [
            [piece for message in messages for piece in pieces(message)] for messages in histories
        ]
        split = [own[-MAX_PIECES:] for own in split]
        found = encode_recent(self._encoder, list(chain(*split)), len(self._top))
        return [self._joined([part for piece in own for part in found[piece]]) for own in split]

    def _joined(self, parts: Sequence[Piece]) -> Encoded:
        hidden = torch.cat([part.inner for part in parts])
        middle = torch.cat([p.pooled[: self.width].expand(len(p.inner), -1) for p in parts])
        return Encoded(hidden[-self.max_tokens :], span_means(middle[-self.max_tokens :]))

    def run_top_layers(
        self, layers: nn.ModuleList, texts: Sequence[Encoded], device: torch.device
    ) -> Tensor:
        """Run the top layers, and return a padded row of token vectors for each text."""
        hidden, _ = padded([text.hidden for text in texts])
        return through(layers, hidden.to(device), [len(text.hidden) for text in texts])
