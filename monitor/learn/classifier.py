"""A multi-label classifier. Cheap heads score each piece, and LoRA layers rescore doubtful ones."""

import copy
from collections.abc import Iterable, Sequence, Sized
from typing import Any

import torch
from sklearn.feature_extraction.text import HashingVectorizer
from torch import Tensor, nn

from monitor.learn.adapters import merge, padded, through
from monitor.learn.encoder import Encoder, Piece, by_length
from monitor.learn.int8 import Int8Layers
from monitor.learn.prefilter import Prefilter
from monitor.learn.token_head import TokenHead
from monitor.text import pieces as pieces_of

HIDDEN = 192
BUCKETS = 2**17
PIECES_AT_ONCE = 256  # bounds the memory for their token vectors
PHRASE_WORDS, PHRASE_STEP = 8, 3
# Running in int8 moves a quick logit by less than this, so the gate is lowered by as much.
SKIM_MARGIN = 0.5
# A piece stops halfway up the encoder if its logits there are this far below the gate.
EXIT_MARGIN = 0.5
BORDERLINE = 0.75  # a piece with an int8 logit this close to zero is scored again in float32
NEGLIGIBLE = -3.0  # below this logit, it does not matter whether a piece passed the gate
RULED_OUT = -8.0  # every logit of a text that the prefilter stops

# Spelling that the encoder does not know ("kms"). Hashed, so a model file holds no training text.
_HASHED = {"n_features": BUCKETS, "alternate_sign": False, "binary": True}
_LETTERS = HashingVectorizer(analyzer="char_wb", ngram_range=(3, 5), **_HASHED)
_WORDS = HashingVectorizer(token_pattern=r"\w+", ngram_range=(1, 3), **_HASHED)
_SPELLING, _ADAPTED = 1, 2  # places in `Classifier.blend`
_NOT_STORED = ("adapted.layers.", "prefilter.")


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
    """Two cheap classifiers: one on the encoder's pooled vectors, and one on n-grams."""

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
    """A fine-tuned copy of the encoder's top layers, which starts from `Piece.inner`."""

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
        return self.pool(hidden, padding)

    def pool(self, hidden: Tensor, padding: Tensor) -> Tensor:
        """The logits for each padded row of the layers' output."""
        # Attention pooling finds a few important words, and mean pooling keeps the overall tone.
        weights = torch.stack([self.attention(hidden)[..., 0] + padding, padding], 1).softmax(-1)
        logits: Tensor = self.out((weights @ hidden).flatten(1))
        return logits


class Classifier(nn.Module):
    """Gives one logit for each output. A message gets the highest logit among its pieces."""

    gate: Tensor
    blend: Tensor
    shift: Tensor

    def __init__(self, encoder: Encoder, outputs: int, token_head: bool = False) -> None:
        super().__init__()
        self.encoder = encoder
        self.prefilter: Prefilter | None = None  # stored in a file of its own
        self.quick = QuickHead(encoder.width, outputs)
        self.token_head = TokenHead(encoder.width, outputs) if token_head else None
        self.adapted = AdaptedHead(encoder, outputs)
        self.adapters: dict[str, Tensor] = {}  # low-rank changes, already merged into `adapted`
        # By output: the quick logit from which a piece goes on to the adapted layers.
        self.register_buffer("gate", torch.full((outputs,), torch.inf))
        # The weights of meaning, spelling, the adapted layers and, if there is one, the token head.
        self.register_buffer("blend", torch.tensor([0.2, 0.45, 0.4] + [0.0] * token_head))
        self.register_buffer("shift", torch.zeros(outputs))
        self.eval()

    def quick_logits(self, pieces: Sequence[Piece]) -> Tensor:
        return self._cheap_heads(pieces)[0]

    @torch.no_grad()
    def _cheap_heads(self, pieces: Sequence[Piece]) -> tuple[Tensor, Tensor]:
        """The logits for the gate, and each head's logits in the order of `blend`.

        The columns for the n-grams and the adapted layers are left for `_judged` to fill.
        """
        meaning = self.quick.by_meaning(torch.stack([piece.pooled for piece in pieces]))
        logits = (meaning + self.quick.by_spelling(ngrams(piece.text for piece in pieces))) / 2
        heads = [meaning, torch.zeros_like(meaning), torch.zeros_like(meaning)]
        if self.token_head:
            heads.append(self.token_head.in_batches(pieces))
            logits = (logits + heads[-1]) / 2
        return logits, torch.stack(heads, -1).float()

    def _by_phrase(self, pieces: Sequence[Piece]) -> Tensor:
        """The n-grams' logits for each piece's highest phrase, which other words do not dilute."""
        phrases = [_phrases(piece.text) for piece in pieces]
        spelling = self.quick.by_spelling(ngrams(phrase for some in phrases for phrase in some))
        return highest(spelling, phrases)

    @torch.no_grad()
    def _judged(self, pieces: Sequence[Piece], skim: bool) -> tuple[Tensor, Tensor]:
        """Each piece's logits, and how far its quick logits are above the gate."""
        logits, heads = self._cheap_heads(pieces)
        margins = (logits - self.gate).amax(1)
        passed = (margins >= -skim * SKIM_MARGIN).nonzero()[:, 0].tolist()
        for batch in by_length([len(pieces[index].inner) for index in passed]):
            rows = [passed[place] for place in batch]
            some = [pieces[row] for row in rows]
            heads[rows, :, _SPELLING] = self._by_phrase(some)
            heads[rows, :, _ADAPTED] = self.adapted(some, skim).cpu().float()
            logits[rows] = (heads[rows] * self.blend).sum(-1)
        return logits + self.shift, margins

    def logits(self, messages: Sequence[Sequence[Piece]]) -> Tensor:
        pieces = [piece for message in messages for piece in message]
        return highest(self._judged(pieces, skim=False)[0], messages)

    def read(self, texts: Sequence[str]) -> Tensor:
        """A row of logits for each text."""
        return self.read_groups([pieces_of(text) for text in texts])

    def read_groups(self, groups: Sequence[Sequence[str]]) -> Tensor:
        """The highest logits in each group of normalised pieces. An empty group shows nothing."""
        found = torch.full((len(groups), len(self.gate)), RULED_OUT)
        distinct = list({piece: None for group in groups for piece in group})
        if needed := self.prefilter.keep(distinct) if self.prefilter else distinct:
            starts = range(0, len(needed), PIECES_AT_ONCE)
            parts = [self._read_pieces(needed[start : start + PIECES_AT_ONCE]) for start in starts]
            by_piece = dict(zip(needed, torch.cat(parts), strict=True))
            for row, group in enumerate(groups):
                if own := [by_piece[piece] for piece in group if piece in by_piece]:
                    found[row] = torch.stack(own).amax(0)
        return found

    def _read_pieces(self, texts: Sequence[str]) -> Tensor:
        if not self.encoder.skims:
            return self.logits(self.encoder.encode_groups([[text] for text in texts]))
        # A piece of very many tokens comes back from the encoder in several parts.
        encoded = self.encoder.skim_lower(texts)
        parts = [part for own in encoded for part in own]
        logits = self._halfway_logits(parts)
        doubtful = (logits >= self.gate - EXIT_MARGIN).any(1).nonzero()[:, 0].tolist()
        logits += self.shift
        if doubtful:
            logits[doubtful] = self._skimmed(self.encoder.skim_upper([parts[n] for n in doubtful]))
        return highest(logits, encoded)

    @torch.no_grad()
    def _halfway_logits(self, pieces: Sequence[Piece]) -> Tensor:
        """From the two heads that need no upper layers. Without a token head, no piece stops."""
        if not self.token_head:
            return torch.full((len(pieces), len(self.gate)), torch.inf)
        spelling = self.quick.by_spelling(ngrams(piece.text for piece in pieces))
        return (spelling + self.token_head.in_batches(pieces)) / 2

    def _skimmed(self, pieces: Sequence[Piece]) -> Tensor:
        logits, margins = self._judged(pieces, skim=True)
        # In float32, a piece could fall on the other side of a threshold, or of the gate.
        at_threshold = logits.abs().amin(1) < BORDERLINE
        at_gate = (margins.abs() < SKIM_MARGIN) & (logits.amax(1) >= NEGLIGIBLE)
        if near := (at_threshold | at_gate).nonzero()[:, 0].tolist():
            exact = self.encoder.encode_groups([[pieces[index].text] for index in near])
            logits[near] = self.logits(exact)
        return logits

    def with_blend(self, blend: Sequence[float], shift: float) -> "Classifier":
        """A classifier that shares these heads, weighs them otherwise, and adds to `shift`."""
        other = copy.copy(self)
        other._buffers = self._buffers | {"blend": torch.tensor(blend), "shift": self.shift + shift}
        return other

    def tensors(self) -> dict[str, Tensor]:
        """What was learned, without the backbone's own weights."""
        own = {k: v for k, v in self.state_dict().items() if not k.startswith(_NOT_STORED)}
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
