"""The Longformer's adapted top layers, and the head that turns their output into classes."""

import math
from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn

from monitor.learn.adapters import extract, merge
from monitor.learn.encoder import by_length
from monitor.learn.files import under
from monitor_longformer.body import Body, Encoded, span_means, spans

PATTERNS = 64
PATTERN_FLOOR = 2.0  # about the highest response of a pattern to a random span


class Head(nn.Module):
    """Classifies each span twice: by its mean vector (`tone`) and its strongest tokens (`words`).

    The attribute names are the tensor names in model files, so they must not change.
    """

    mean: Tensor
    spread: Tensor
    prior: Tensor
    length: Tensor

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        # For standardising: row 0 is for the span means, and row 1 for the token vectors.
        self.register_buffer("mean", torch.zeros(2, 2 * width))
        self.register_buffer("spread", torch.ones(2, 2 * width))
        self.register_buffer("prior", torch.zeros(classes))
        self.tone = nn.Sequential(nn.Dropout(0.5), nn.Linear(2 * width, classes))
        nn.init.zeros_(self.tone[1].weight)  # type: ignore[arg-type]
        self.channels = nn.Dropout(0.2)
        self.patterns = nn.Linear(2 * width, PATTERNS)
        self.words = nn.Sequential(nn.Dropout(0.3), nn.Linear(PATTERNS, classes))
        # A correction for the number of spans. Some saved models have a non-zero one, so it is
        # still applied. Training leaves it at zero, because it hides a single post in a long text.
        self.register_buffer("length", torch.zeros(classes))

    @staticmethod
    def features(text: Encoded, top: Tensor) -> tuple[Tensor, Tensor]:
        """Return the features of each span, and those of each token."""
        tones = torch.cat([text.middle.to(top), span_means(top)], 1)
        return tones, torch.cat([text.hidden.to(top), top], 1)

    def forward(self, text: Encoded, top: Tensor) -> Tensor:
        """Return two sets of logits per span. Each has its own loss, so their errors differ."""
        tones, tokens = self.features(text, top)
        scale = self.channels(1 / self.spread[1])
        found = self.patterns((tokens - self.mean[1]) * scale)
        best = torch.stack([found[span].amax(0) for span in spans(len(found))]) - PATTERN_FLOOR
        span_logits = torch.stack(
            [self.tone((tones - self.mean[0]) / self.spread[0]), self.words(best)], 1
        )
        return span_logits + self.length * math.log(len(span_logits))


def most_severe_span(span_logits: Tensor) -> Tensor:
    """Return the logits of the span that is least likely to be in the mildest class."""
    return span_logits[span_logits.mean(1).softmax(1)[:, 0].argmin()]


class Network(nn.Module):
    def __init__(self, body: Body, classes: int) -> None:
        super().__init__()
        self.body = body
        self.layers = body.top_layers()
        self.head = Head(body.width, classes)

    def top_outputs(self, texts: Sequence[Encoded]) -> list[Tensor]:
        """Return each text's token vectors after the top layers."""
        found: dict[int, Tensor] = {}
        for batch in by_length([len(text.hidden) for text in texts]):
            rows = self.body.run_top_layers(
                self.layers, [texts[i] for i in batch], self.head.mean.device
            )
            found |= {i: row[: len(texts[i].hidden)] for i, row in zip(batch, rows, strict=True)}
        return [found[index] for index in range(len(texts))]

    def span_logits(self, texts: Sequence[Encoded], top_outputs: Sequence[Tensor]) -> list[Tensor]:
        pairs = zip(texts, top_outputs, strict=True)
        return [self.head(text, top.to(self.head.mean)) for text, top in pairs]

    @torch.no_grad()
    def probabilities(self, texts: Sequence[Encoded]) -> Tensor:
        span_logits = torch.stack(
            [most_severe_span(some) for some in self.span_logits(texts, self.top_outputs(texts))]
        )
        return (span_logits.mean(1) + self.head.prior).softmax(1).cpu()

    def tensors(self) -> dict[str, Tensor]:
        """Return the learned tensors, without the backbone's own weights."""
        own = self.head.state_dict(prefix="head.")
        return {name: tensor.to("cpu", copy=True) for name, tensor in own.items()} | {
            f"adapter.{name}": tensor for name, tensor in extract(self.layers).items()
        }

    @classmethod
    def restored(cls, body: Body, tensors: dict[str, Tensor]) -> Self:
        network = cls(body, len(tensors["head.prior"]))
        network.head.load_state_dict(under("head.", tensors))
        merge(network.layers, under("adapter.", tensors))
        return network.eval()
