"""A small convolutional network on the frozen encoder's token vectors.

It is much cheaper than the adapted layers. It can therefore be trained on far more ordinary text
than they are, and it makes different mistakes.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from monitor.learn.encoder import Piece

CHANNELS = 128
LAYERS = 2
BATCH = 256


def _with_neighbours(vectors: Tensor, lengths: Tensor) -> Tensor:
    """Each token's vector between those of its two neighbours, for a convolution of width 3.

    The texts are concatenated. A token at the edge of its text gets zeros for the other side.
    """
    owners = torch.repeat_interleave(lengths)
    inside = (owners[1:] == owners[:-1])[:, None]
    before = nn.functional.pad(vectors[:-1] * inside, (0, 0, 1, 0))
    after = nn.functional.pad(vectors[1:] * inside, (0, 0, 0, 1))
    return torch.cat([before, vectors, after], 1)


class TokenHead(nn.Module):
    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, CHANNELS)
        self.layers = nn.ModuleList(nn.Linear(3 * CHANNELS, CHANNELS) for _ in range(LAYERS))
        self.out = nn.Sequential(
            nn.Dropout(0.2),
            nn.Linear(2 * CHANNELS, CHANNELS),
            nn.GELU(),
            nn.Linear(CHANNELS, outputs),
        )

    def in_batches(self, pieces: Sequence[Piece]) -> Tensor:
        starts = range(0, len(pieces), BATCH)
        return torch.cat([self(pieces[start : start + BATCH]) for start in starts])

    def forward(self, pieces: Sequence[Piece]) -> Tensor:
        lengths = torch.tensor([len(piece.inner) for piece in pieces])
        tokens = torch.cat([piece.inner.float() for piece in pieces])
        hidden = nn.functional.gelu(self.project(tokens))
        for layer in self.layers:
            hidden = hidden + nn.functional.gelu(layer(_with_neighbours(hidden, lengths)))
        pooled = [
            torch.segment_reduce(hidden.float(), how, lengths=lengths) for how in ("max", "mean")
        ]
        logits: Tensor = self.out(torch.cat(pooled, 1))
        return logits
