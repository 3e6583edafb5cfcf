"""Runs Longformer layers with little memory.

transformers' own attention makes several copies of all the windows' scores, which for a long text
take over 200 MB. This takes a block of tokens at a time, and gives the same result up to rounding.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

BLOCK_TOKENS = 128


def through(layers: Iterable[Any], hidden: Tensor, lengths: Sequence[int]) -> Tensor:
    """Run the layers on padded rows, in each of which the first token has global attention."""
    places = torch.arange(hidden.shape[1], device=hidden.device)
    is_token = places < torch.tensor(lengths, device=hidden.device)[:, None]
    for layer in layers:
        attended = _attend(layer.attention.self, hidden, is_token)
        hidden = layer.attention.output(attended, hidden)
        hidden = layer.output(layer.intermediate(hidden), hidden)
    return hidden


def _attend(own: Any, hidden: Tensor, is_token: Tensor) -> Tensor:
    def by_head(vectors: Tensor) -> Tensor:
        return vectors.view(*vectors.shape[:2], own.num_heads, -1).transpose(1, 2)

    def attend(queries: Tensor, keys: Tensor, values: Tensor, allowed: Tensor) -> Tensor:
        dropout = own.dropout if own.training else 0.0
        return scaled_dot_product_attention(queries, keys, values, allowed[:, None], dropout)

    first = by_head(own.query_global(hidden[:, :1]))
    keys, values = by_head(own.key_global(hidden)), by_head(own.value_global(hidden))
    parts = [attend(first, keys, values, is_token[:, None])]
    queries, keys, values = (by_head(linear(hidden)) for linear in (own.query, own.key, own.value))
    places = torch.arange(hidden.shape[1], device=hidden.device)
    reach = own.one_sided_attn_window_size
    for start in range(1, len(places), BLOCK_TOKENS):
        block = places[start : start + BLOCK_TOKENS]
        seen = torch.cat([places[:1], places[max(start - reach, 1) : start + BLOCK_TOKENS + reach]])
        is_near = ((block[:, None] - seen).abs() <= reach) | (seen == 0)
        allowed = is_near & is_token[:, None, seen]
        parts.append(attend(queries[:, :, block], keys[:, :, seen], values[:, :, seen], allowed))
    return torch.cat(parts, 2).transpose(1, 2).flatten(2) * is_token[..., None]
