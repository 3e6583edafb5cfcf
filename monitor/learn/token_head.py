"""A small convolutional network on the frozen encoder's token vectors.

It costs about a fiftieth of the adapted layers. It can therefore be trained on all of the ordinary
text, of which those layers meet only a sample, and it makes different mistakes.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from monitor.learn.encoder import Piece

CHANNELS = 128
LAYERS = 2


class TokenHead(nn.Module):
    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, CHANNELS)
        self.layers = nn.ModuleList(nn.Linear(3 * CHANNELS, CHANNELS) for _ in range(LAYERS))
        self.out = nn.Sequential(
            nn.Dropout(0.2), nn.Linear(2 * CHANNELS, CHANNELS), nn.GELU(), nn.Linear(CHANNELS, outputs)
        )

    def forward(self, pieces: Sequence[Piece]) -> Tensor:
        lengths = torch.tensor([len(piece.inner) for piece in pieces])
        owners = torch.repeat_interleave(lengths)
        # The pieces lie end to end, and a token sees its neighbours only within its own piece.
        inside = (owners[1:] == owners[:-1])[:, None]
        tokens = torch.cat([piece.inner.float() for piece in pieces])
        hidden = nn.functional.gelu(self.project(tokens))
        for layer in self.layers:
            before = nn.functional.pad(hidden[:-1] * inside, (0, 0, 1, 0))
            after = nn.functional.pad(hidden[1:] * inside, (0, 0, 0, 1))
            hidden = hidden + nn.functional.gelu(layer(torch.cat([before, hidden, after], 1)))
        pooled = [
            torch.segment_reduce(hidden.float(), how, lengths=lengths) for how in ("max", "mean")
        ]
        logits: Tensor = self.out(torch.cat(pooled, 1))
        return logits
