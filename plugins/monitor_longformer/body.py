"""The Longformer in two parts, so that training runs the frozen one only once for each text."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import LongformerModel

from monitor import normalise
from monitor.learn.encoder import Encoder, by_length
from monitor_longformer.convert import MAX_TOKENS, as_longformer

# About one post. A long text is judged in overlapping spans, since one mean would bury a post.
SPAN_TOKENS = 160
LONGEST_TOKEN_CHARS = 20


@dataclass(frozen=True)
class Encoded:
    """One text after the frozen layers."""

    ids: list[int]
    hidden: Tensor  # a vector for each token
    middle: Tensor  # for each span, the mean of its vectors halfway up
    post: slice | None = None  # in a composed history, the tokens that earned its label


def spans(length: int) -> list[slice]:
    """Spans that cover a text of this many tokens, each overlapping the next by half or more."""
    room = max(length - SPAN_TOKENS, 0)
    steps = math.ceil(2 * room / SPAN_TOKENS)
    starts = (room * step // max(steps, 1) for step in range(steps + 1))
    return [slice(start, min(start + SPAN_TOKENS, length)) for start in starts]


def span_means(vectors: Tensor) -> Tensor:
    return torch.stack([vectors[span].mean(0) for span in spans(len(vectors))])


class Body:
    """The first token attends to all and all to it; the others attend within their window."""

    def __init__(self, encoder: Encoder, top: int) -> None:
        config, weights = as_longformer(encoder)
        self._tokenizer = encoder.tokenizer
        self.width = encoder.width
        with torch.device("meta"):
            self._frozen: Any = LongformerModel(config, add_pooling_layer=False)
        self._frozen.load_state_dict(weights, assign=True)
        self._frozen.train(False).requires_grad_(False)
        self._window: int = max(config.attention_window)
        positions = config.max_position_embeddings - config.pad_token_id - 1
        self.max_tokens: int = min(MAX_TOKENS, positions)
        layers = self._frozen.encoder.layer
        below = max(len(layers) - top, 0)
        self._middle = min(len(layers) // 2, below)
        self._top, self._frozen.encoder.layer = layers[below:], layers[:below]

    def top_layers(self) -> nn.ModuleList:
        """A copy to adapt. One by one, since a local weight and its global twin start as one."""
        layers: nn.ModuleList = copy.deepcopy(self._top)
        for parameter in layers.parameters():
            parameter.data = parameter.data.clone()
        return layers

    def tokens(self, text: str) -> list[int]:
        """The newest tokens that fit, between the marks for start and end."""
        newest = normalise(text)[-LONGEST_TOKEN_CHARS * self.max_tokens :]
        ids: list[int] = self._tokenizer(newest, verbose=False)["input_ids"]
        return [ids[0], *ids[1:][1 - self.max_tokens :]]

    def size(self, text: str) -> int:
        """In tokens, without those marks. At least one, so that filling comes to an end."""
        return max(len(self.tokens(text)) - 2, 1)

    def padded(self, length: int) -> int:
        return math.ceil(length / self._window) * self._window

    @torch.no_grad()
    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        rows = [self.tokens(text) for text in texts]
        encoded: dict[int, Encoded] = {}
        for batch in by_length([self.padded(len(row)) for row in rows]):
            inputs = self._tokenizer.pad(
                {"input_ids": [rows[index] for index in batch]},
                pad_to_multiple_of=self._window,
                return_tensors="pt",
                verbose=False,
            ).to(self._frozen.device)
            first = torch.zeros_like(inputs["input_ids"])
            first[:, 0] = 1
            output = self._frozen(**inputs, global_attention_mask=first, output_hidden_states=True)
            for place, index in enumerate(batch):
                middle, hidden = (
                    output.hidden_states[layer][place, : len(rows[index])].cpu()
                    for layer in (self._middle, -1)
                )
                encoded[index] = Encoded(rows[index], hidden.half(), span_means(middle))
        return [encoded[index] for index in range(len(texts))]

    def finish(self, layers: nn.ModuleList, texts: Sequence[Encoded], on: torch.device) -> Tensor:
        """Run the top layers: a padded row of token vectors for each text."""
        size = self.padded(max(len(text.ids) for text in texts))
        hidden = torch.zeros(len(texts), size, self.width, device=on)
        # As transformers' Longformer has it: below zero is padding, above zero is global.
        mask = torch.full((len(texts), size), torch.finfo(torch.float32).min, device=on)
        for place, text in enumerate(texts):
            hidden[place, : len(text.ids)], mask[place, : len(text.ids)] = text.hidden, 0
        mask[:, 0] = torch.finfo(torch.float32).max
        for layer in layers:
            hidden = layer(hidden, mask, mask < 0, mask > 0, is_global_attn=True)[0]
        return hidden
