"""A multi-label classifier of pieces: a quick head for all, adapted top layers for the few."""

import copy
from collections.abc import Iterable, Sequence, Sized
from typing import Any

import torch
from sklearn.feature_extraction.text import HashingVectorizer
from torch import Tensor, nn

from monitor.learn.adapters import merge, padded, through
from monitor.learn.encoder import Encoder, Piece, by_length
from monitor.learn.int8 import Int8Layers

HIDDEN = 192
BUCKETS = 2**17
PHRASE_WORDS, PHRASE_STEP = 8, 3
# Skimming moves a quick logit by less than this, so the gate is opened so much wider for it.
SKIM_MARGIN = 0.5
NEAR = -3.0  # a skimmed piece that passes, and comes this near to a sign, is read again exactly

# Spelling that the encoder does not know ("kms"). Hashed, so a model file holds no training text.
_HASHED = {"n_features": BUCKETS, "alternate_sign": False, "binary": True}
_LETTERS = HashingVectorizer(analyzer="char_wb", ngram_range=(3, 5), **_HASHED)
_WORDS = HashingVectorizer(token_pattern=r"\w+", ngram_range=(1, 3), **_HASHED)


def ngrams(texts: Iterable[str]) -> Any:
    """A sparse matrix with a row for each text."""
    plain = [text.replace("'", "") for text in texts]
    return _LETTERS.transform(plain) + _WORDS.transform(plain)


def highest(logits: Tensor, groups: Sequence[Sized]) -> Tensor:
    """The highest logits within each group of consecutive rows."""
    if len(logits) == len(groups):
        return logits
    return torch.stack([part.amax(0) for part in torch.split(logits, list(map(len, groups)))])


def _phrases(text: str) -> list[str]:
    words = text.split()
    starts = range(0, max(len(words) - PHRASE_WORDS + PHRASE_STEP, 1), PHRASE_STEP)
    return [" ".join(words[start : start + PHRASE_WORDS]) for start in starts]


class QuickHead(nn.Module):
    """On the frozen encoder's pooled vectors and the piece's spelling. Costs next to nothing."""

    mean: Tensor
    spread: Tensor

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(2 * width))
        self.register_buffer("spread", torch.ones(2 * width))
        self.meaning = nn.Sequential(
            nn.Dropout(0.2),
            nn.Linear(2 * width, HIDDEN),
            nn.GELU(),
            nn.Dropout(0.3),
            nn.Linear(HIDDEN, outputs),
        )
        self.spelling = nn.EmbeddingBag(BUCKETS, outputs, mode="sum", include_last_offset=True)
        nn.init.zeros_(self.spelling.weight)
        self.bias = nn.Parameter(torch.full((outputs,), -3.0))

    def by_meaning(self, pooled: Tensor) -> Tensor:
        logits: Tensor = self.meaning((pooled - self.mean) / self.spread)
        return logits

    def by_spelling(self, rows: Any) -> Tensor:
        columns, starts, values = map(torch.from_numpy, (rows.indices, rows.indptr, rows.data))
        logits: Tensor = self.spelling(columns, starts, values.float()) + self.bias
        return logits


class AdaptedHead(nn.Module):
    """Its own copy of the encoder's top layers, fed from the shared pass's inner layer."""

    def __init__(self, encoder: Encoder, outputs: int) -> None:
        super().__init__()
        self.layers = copy.deepcopy(encoder.top_layers()).cpu()
        self.attention = nn.Linear(encoder.width, 1)
        self.out = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * encoder.width, outputs))
        self._int8: Int8Layers | None = None

    def adapt(self, layers: nn.ModuleList, adapters: dict[str, Tensor]) -> None:
        self.layers, self._int8 = copy.deepcopy(layers).cpu(), None
        merge(self.layers, adapters)

    def forward(self, pieces: Sequence[Piece], skim: bool = False) -> Tensor:
        if skim:
            self._int8 = self._int8 or Int8Layers(self.layers)
            tokens = torch.cat([piece.inner for piece in pieces]).float()
            hidden, padding = padded(self._int8(tokens, [len(p.inner) for p in pieces])[-1])
        else:
            hidden, padding = through(self.layers, pieces, self.attention.weight.device)
        # Attention finds the telling words among many; the mean keeps the tone of the rest.
        weights = torch.stack([self.attention(hidden)[..., 0] + padding, padding], 1).softmax(-1)
        logits: Tensor = self.out((weights @ hidden).flatten(1))
        return logits


class Classifier(nn.Module):
    """One logit for each output. A message's is the highest of its pieces'."""

    gate: Tensor
    blend: Tensor
    shift: Tensor

    def __init__(self, encoder: Encoder, outputs: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.quick = QuickHead(encoder.width, outputs)
        self.adapted = AdaptedHead(encoder, outputs)
        self.adapters: dict[str, Tensor] = {}  # low-rank changes, already merged into `adapted`
        # By output: the quick logit from which a piece goes on to the adapted layers.
        self.register_buffer("gate", torch.full((outputs,), torch.inf))
        # Of meaning, spelling and the adapted layers; chosen on held-out text.
        self.register_buffer("blend", torch.tensor([0.2, 0.45, 0.4]))
        self.register_buffer("shift", torch.zeros(outputs))
        self.eval()

    @torch.no_grad()
    def quick_logits(self, pieces: Sequence[Piece]) -> Tensor:
        meaning = self.quick.by_meaning(torch.stack([piece.pooled for piece in pieces]))
        return (meaning + self.quick.by_spelling(ngrams(piece.text for piece in pieces))) / 2

    def _views(self, pieces: Sequence[Piece], skim: bool) -> Tensor:
        """A close look. Spelling goes phrase by phrase here, so that other words dilute nothing."""
        phrases = [_phrases(piece.text) for piece in pieces]
        spelling = self.quick.by_spelling(ngrams(phrase for some in phrases for phrase in some))
        meaning = self.quick.by_meaning(torch.stack([piece.pooled for piece in pieces]))
        return torch.stack([meaning, highest(spelling, phrases), self.adapted(pieces, skim)], -1)

    @torch.no_grad()
    def _judged(self, pieces: Sequence[Piece], skim: bool) -> tuple[Tensor, list[int]]:
        """Each piece's logits, and which pieces passed the gate."""
        logits = self.quick_logits(pieces)
        passed = (logits >= self.gate - skim * SKIM_MARGIN).any(1).nonzero()[:, 0].tolist()
        for batch in by_length([len(pieces[index].inner) for index in passed]):
            rows = [passed[place] for place in batch]
            logits[rows] = self._views([pieces[row] for row in rows], skim) @ self.blend
        return logits + self.shift, passed

    def logits(self, messages: Sequence[Sequence[Piece]]) -> Tensor:
        pieces = [piece for message in messages for piece in message]
        return highest(self._judged(pieces, skim=False)[0], messages)

    def read(self, texts: Sequence[str]) -> Tensor:
        """A row of logits for each text."""
        if not texts:
            return torch.zeros(0, len(self.gate))
        if not self.encoder.skims:
            return self.logits(self.encoder.encode(texts))
        messages = self.encoder.skim(texts)
        pieces = [piece for message in messages for piece in message]
        logits, passed = self._judged(pieces, skim=True)
        if near := [index for index in passed if logits[index].max() >= NEAR]:
            logits[near] = self.logits(self.encoder.exactly([pieces[index] for index in near]))
        return highest(logits, messages)

    def tensors(self) -> dict[str, Tensor]:
        """What was learned, without the backbone's own weights."""
        own = {k: v for k, v in self.state_dict().items() if not k.startswith("adapted.layers.")}
        return own | {f"adapter.{name}": tensor for name, tensor in self.adapters.items()}

    def restore(self, tensors: dict[str, Tensor]) -> None:
        """The inverse of `tensors`."""
        own = {k: v for k, v in tensors.items() if not k.startswith("adapter.")}
        frozen = self.encoder.top_layers().state_dict(prefix="adapted.layers.")
        self.load_state_dict(frozen | own)
        self.adapt({k.removeprefix("adapter."): v for k, v in tensors.items() if k not in own})

    def adapt(self, adapters: dict[str, Tensor]) -> None:
        """Merge LoRA pairs into a fresh copy of the top layers."""
        self.adapters = adapters
        self.adapted.adapt(self.encoder.top_layers(), adapters)
