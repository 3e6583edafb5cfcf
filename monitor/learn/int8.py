"""A BERT's layers with 8-bit matrix products: about twice as fast on a CPU, and less exact.

Rounding would magnify the slightest difference between two batches. So each token has a scale of
its own and nothing is padded, and a text's vectors are the same to the last bit in any batch.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, groupby
from math import ceil
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

# Seven bits for weights: without VNNI, a processor adds two products within 16 bits.
_WEIGHT_STEPS = 63
_LEAST_STEP = 1e-8
_TRAILER = 8  # bytes after a rounded token: its step and its least value, each a float32
_BATCH_TOKENS = 1024
Rows = Sequence[Sequence[int]]  # of token ids
States = list[Sequence[Tensor]]  # token vectors, by layer and then by text
Batches = Iterator[tuple[list[int], States]]
T = TypeVar("T", bound=Sized)


def suits(model: Any) -> bool:
    return (
        model.config.model_type == "bert"
        and model.device.type == "cpu"
        and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
        # PyTorch does not promise to keep these.
        and hasattr(torch.ops.onednn, "qlinear_pointwise")
        and hasattr(torch.ops.quantized, "embedding_bag_byte_prepack")
    )


class _Linear:
    def __init__(self, *side_by_side: nn.Linear) -> None:
        weight = torch.cat([linear.weight for linear in side_by_side])
        self._bias = torch.cat([linear.bias for linear in side_by_side])
        steps = (weight.abs().amax(1) / _WEIGHT_STEPS).clamp(min=_LEAST_STEP)
        rounded = (weight / steps[:, None]).round()
        self._totals = rounded.sum(1) * steps
        # The weights for each token's trailer are zeros, so the trailer need not be cut off.
        padded = nn.functional.pad(rounded, (0, _TRAILER)).to(torch.int8)
        packed = torch.ops.onednn.qlinear_prepack(padded, None)
        self._weight = packed, steps, torch.zeros(len(steps), dtype=torch.long)

    def __call__(self, tokens: Tensor) -> Tensor:
        # Meant for embedding tables, this rounds each row on a scale of its own in one pass.
        rounded = torch.ops.quantized.embedding_bag_byte_prepack(tokens)
        steps, least = rounded[:, -_TRAILER:].view(torch.float32).split(1, dim=1)
        sums = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, 0, *self._weight, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, sums, steps, out=sums).addcmul_(least, self._totals)


class _Layer:
    def __init__(self, layer: Any) -> None:
        self._layer, own = layer, layer.attention.self
        self._heads: int = own.num_attention_heads
        self._project = _Linear(own.query, own.key, own.value)
        self._mix = _Linear(layer.attention.output.dense)
        self._widen, self._narrow = _Linear(layer.intermediate.dense), _Linear(layer.output.dense)

    def __call__(self, tokens: Tensor, runs: Sequence[tuple[int, int]]) -> Tensor:
        """`runs` gives, for each run of equally long texts, their number and their length."""
        parts = torch.split(self._project(tokens), [count * length for count, length in runs])
        attended = torch.cat([self._attend(p, *run) for p, run in zip(parts, runs, strict=True)])
        tokens = self._layer.attention.output.LayerNorm(self._mix(attended).add_(tokens))
        wide = self._layer.intermediate.intermediate_act_fn(self._widen(tokens))
        result: Tensor = self._layer.output.LayerNorm(self._narrow(wide).add_(tokens))
        return result

    def _attend(self, projected: Tensor, count: int, length: int) -> Tensor:
        by_head = projected.view(count, length, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
        attended = nn.functional.scaled_dot_product_attention(by_head[0], by_head[1], by_head[2])
        return attended.transpose(1, 2).reshape(count * length, -1)


class Int8Layers:
    def __init__(self, layers: Iterable[nn.Module]) -> None:
        self._layers = [_Layer(layer) for layer in layers]

    @torch.no_grad()
    def __call__(self, tokens: Tensor, lengths: list[int]) -> States:
        """The vectors of each concatenated text, before the first layer and after each one."""
        runs = [(len(list(run)), length) for length, run in groupby(lengths)]
        states = accumulate(self._layers, lambda state, layer: layer(state, runs), initial=tokens)
        return [torch.split(state, lengths) for state in states]


class Int8Bert:
    def __init__(self, model: Any) -> None:
        layers, self._embed = model.encoder.layer, model.embeddings
        middle = len(layers) // 2
        self._lower, self._upper = Int8Layers(layers[:middle]), Int8Layers(layers[middle:])
        # A batch for each core is faster than all cores on each small product.
        self._pool = ThreadPoolExecutor(
            torch.get_num_threads(), initializer=torch.set_num_threads, initargs=(1,)
        )

    def whole(self, rows: Rows) -> Batches:
        """Batches: each one's indices into `rows`, and their vectors by layer."""
        return self._in_batches(self._whole_states, rows)

    def lower(self, rows: Rows) -> Batches:
        """As `whole`, for the lower half of the layers."""
        return self._in_batches(self._lower_states, rows)

    def upper(self, vectors: Sequence[Tensor]) -> Batches:
        """As `whole`, for the upper half, from each text's token vectors after the lower half."""
        return self._in_batches(self._upper_states, vectors)

    def _in_batches(self, states: Callable[[list[T]], States], texts: Sequence[T]) -> Batches:
        cores = torch.get_num_threads()
        batches = _evenly([len(text) for text in texts], cores)
        # The background worker has one thread. As a fork, it has none of the pool's threads.
        each = map if cores == 1 else self._pool.map
        found = each(states, [[texts[index] for index in batch] for batch in batches])
        return zip(batches, found, strict=True)

    def _whole_states(self, rows: Rows) -> States:
        lower = self._lower_states(rows)
        return lower + self._upper_states(lower[-1])[1:]

    def _lower_states(self, rows: Rows) -> States:
        lengths = [len(row) for row in rows]
        ids = torch.tensor([[token for row in rows for token in row]])
        places = torch.tensor([[place for length in lengths for place in range(length)]])
        return self._lower(self._embed(ids, torch.zeros_like(ids), places)[0], lengths)

    def _upper_states(self, vectors: Sequence[Tensor]) -> States:
        return self._upper(torch.cat(list(vectors)).float(), [len(own) for own in vectors])


def _evenly(lengths: Sequence[int], cores: int) -> list[list[int]]:
    """Indices in order of length, in batches of like size that leave no core waiting."""
    total, done = sum(lengths), 0
    batches: list[list[int]] = [[] for _ in range(cores * ceil(total / cores / _BATCH_TOKENS))]
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        batches[done * len(batches) // total].append(index)
        done += lengths[index]
    return [batch for batch in batches if batch]
