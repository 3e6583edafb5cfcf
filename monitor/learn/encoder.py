"""The frozen backbone that detectors share: one pass over a batch serves them all."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import try_to_load_from_cache
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging as transformers_logging

from monitor.learn import int8
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.results import Span
from monitor.text import pieces

MAX_PIECE_TOKENS = 128  # what the default backbone was trained on; the rest becomes a further piece
BATCH_TOKENS = 768  # larger batches are no faster on a CPU, and pad more
FINGERPRINT_VALUES = 4096
FINGERPRINT_TEXT = "How was your day? ¿Qué tal el día?"
# From rows of token ids to batches: each one's indices, and their vectors by layer and then by row.
Forward = Callable[[int8.Rows], Iterable[tuple[list[int], Sequence[Sequence[Tensor]]]]]


@dataclass(frozen=True)
class Piece:
    """The backbone's view of one piece of a message."""

    text: str
    inner: Tensor  # token vectors halfway up, where a detector's own top layers start
    tokens: Tensor | None  # token vectors of the last layer; dropped for training, to save memory
    pooled: Tensor  # the mean of each of the two, joined
    spans: Sequence[Span] = ()  # of each token in the text; empty for the marks of start and end


def by_length(lengths: Sequence[int], budget: int = BATCH_TOKENS) -> Iterator[list[int]]:
    """Group indices into batches of like length, each within `budget` padded tokens."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > budget:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def pretrained(kind: Any, name: str, revision: str | None = None) -> tuple[Any, Any]:
    """A tokenizer and a model of this `AutoModel` kind. Once fetched, they need no network."""
    try:
        files = ("model.safetensors", "tokenizer.json", "vocab.txt")
        weights, *words = (
            Path(name).is_dir()
            or isinstance(try_to_load_from_cache(name, file, revision=revision), str)
            for file in files
        )
        if offline := weights and any(words):
            transformers_logging.disable_progress_bar()
        options: dict[str, Any] = {"revision": revision, "local_files_only": offline}
        model = kind.from_pretrained(name, dtype=torch.float32, **options)
        tokenizer = AutoTokenizer.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the model {name}: {str(error).splitlines()[0]}") from None
    # Many saved tokenizers do not know how much their model takes.
    if tokenizer.model_max_length > (most := getattr(model.config, "max_position_embeddings", 512)):
        tokenizer.model_max_length = most - 2 * ("roberta" in model.config.model_type)
    return tokenizer, model.eval().requires_grad_(False)


class Encoder:
    """A BERT-like model from the hub or a folder."""

    def __init__(self, name: str, revision: str | None = None) -> None:
        self.tokenizer, self.model = pretrained(AutoModel, name, revision)
        self.width: int = self.model.config.hidden_size
        self.depth: int = self.model.config.num_hidden_layers
        self.skims = False
        self.name: str | None = name  # None for the default backbone
        self._latest: dict[Forward, dict[str, list[Piece]]] = {}  # the last batch, by piece

    @cached_property
    def fingerprint(self) -> str:
        """Identifies the weights and the tokenizer, wherever their files are.

        Training changes nearly every weight, so the start of each tensor is enough. The pooler is
        left out, because it is unused, and random if a checkpoint lacks it.
        """
        samples = sorted(
            weight.flatten()[:FINGERPRINT_VALUES].cpu().half().numpy().tobytes()
            for name, weight in self.model.named_parameters()
            if not name.startswith("pooler.")
        )
        tokens = self.tokenizer(FINGERPRINT_TEXT)["input_ids"]
        return hashlib.sha256(b"".join(samples) + str(tokens).encode()).hexdigest()[:32]

    def allow_skimming(self) -> None:
        self.skims = int8.suits(self.model)

    def top_layers(self, top: int | None = None) -> nn.ModuleList:
        """The layers above `Piece.inner`. Copy them before changing them."""
        stack = next(
            module
            for module in self.model.modules()
            if isinstance(module, nn.ModuleList) and len(module) == self.depth
        )
        return nn.ModuleList(list(stack)[self._below(top) :])

    def _below(self, top: int | None) -> int:
        return self.depth // 2 if top is None else max(self.depth - top, 0)

    def encode(self, texts: Sequence[str]) -> list[list[Piece]]:
        """Each text's pieces. They are cached for the next detector that asks for them."""
        return self.encode_groups([pieces(text) for text in texts])

    def skim(self, texts: Sequence[str]) -> list[list[Piece]]:
        """As `encode`, but in int8 where that is allowed, which is faster and less exact."""
        return self.encode_groups([pieces(text) for text in texts], skim=True)

    def encode_groups(
        self, groups: Sequence[Sequence[str]], skim: bool = False
    ) -> list[list[Piece]]:
        """As `encode` or `skim`, for texts that are already normalised and cut into pieces."""
        return self._encode_groups(self._forward(skim), groups)

    def skim_lower(self, texts: Sequence[str]) -> list[list[Piece]]:
        """Run only the lower half of the layers on normalised pieces, in int8. Needs `skims`.

        Until `skim_upper` completes a piece, only its `inner` vectors are final.
        """
        return self._encode_groups(self._int8.lower, [[text] for text in texts])

    def skim_upper(self, lower: Sequence[Piece]) -> list[Piece]:
        done = list(lower)
        for batch, layers in self._int8.upper([piece.inner for piece in lower]):
            for index, last in zip(batch, layers[-1], strict=True):
                pooled = torch.cat([lower[index].pooled[: self.width], last.mean(0)])
                done[index] = replace(lower[index], tokens=last, pooled=pooled)
        return done

    def _forward(self, skim: bool) -> Forward:
        return self._int8.whole if skim and self.skims else self._float32

    def _encode_groups(
        self, forward: Forward, groups: Sequence[Sequence[str]]
    ) -> list[list[Piece]]:
        wanted = {piece for group in groups for piece in group}
        known = self._latest.get(forward, {})
        if missing := sorted(wanted - known.keys()):
            known = {piece: known[piece] for piece in wanted & known.keys()}
            known = self._latest[forward] = known | self._run(forward, missing)
        return [[part for piece in group for part in known[piece]] for group in groups]

    @cached_property
    def _int8(self) -> int8.Int8Bert:
        return int8.Int8Bert(self.model)

    def encode_pieces(
        self, texts: list[str], top: int | None = None, skim: bool = False
    ) -> dict[str, list[Piece]]:
        """Encode distinct, normalised pieces; one of too many tokens comes back as several.

        With `top`, `Piece.inner` lies that many layers below the last, instead of halfway up.
        """
        return self._run(self._forward(skim), texts, top)

    @torch.no_grad()
    def _float32(self, rows: int8.Rows) -> Iterator[tuple[list[int], Any]]:
        for batch in by_length([len(row) for row in rows]):
            some = {"input_ids": [rows[index] for index in batch]}
            padded = self.tokenizer.pad(some, return_tensors="pt").to(self.model.device)
            yield batch, self.model(**padded, output_hidden_states=True).hidden_states

    def _run(
        self, forward: Forward, texts: list[str], top: int | None = None
    ) -> dict[str, list[Piece]]:
        encoded: dict[str, list[Piece]] = {text: [] for text in texts}
        if not texts:
            return encoded
        rows = self.tokenizer(
            texts,
            truncation=True,
            max_length=MAX_PIECE_TOKENS,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        ids = rows["input_ids"]
        for batch, layers in forward(ids):
            for place, index in enumerate(batch):
                text = texts[rows["overflow_to_sample_mapping"][index]]
                inner, middle, last = (
                    layers[layer][place][: len(ids[index])].cpu()
                    for layer in (self._below(top), self.depth // 2, -1)
                )
                pooled = torch.cat([middle.mean(0), last.mean(0)])
                encoded[text].append(
                    Piece(text, inner.half(), last, pooled, rows["offset_mapping"][index])
                )
        return encoded
