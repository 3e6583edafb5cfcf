"""The paper's four networks. Each turns a text's word vectors into a logit for each indicator."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from monitor import INDICATORS
from monitor.learn.words import Passage
from monitor_symptoms.settings import Variant

HIDDEN = 96
DROPOUT = 0.5
Text = Sequence[Passage]


class Network(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, width: int, variant: Variant) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))
        self.dropout = nn.Dropout(DROPOUT)
        self.lstm = self.attention = None
        if variant == "feedforward":
            sizes = (width, 30, 20, 10)
            layers = [m for a, b in pairwise(sizes) for m in (nn.Linear(a, b), nn.ReLU())]
            self.below, states = nn.Sequential(*layers), sizes[-1]
        else:
            bidirectional = variant != "lstm"
            self.below, states = (
                nn.Sequential(nn.Linear(width, 2 * HIDDEN)),
                HIDDEN * (1 + bidirectional),
            )
            self.lstm = nn.LSTM(2 * HIDDEN, HIDDEN, batch_first=True, bidirectional=bidirectional)
        if variant == "attention":
            self.attention = nn.Sequential(
                nn.Linear(states, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, len(INDICATORS), bias=False)
            )
        self.out = nn.Linear(states, len(INDICATORS))
        nn.init.constant_(self.out.bias, -2.0)

    def forward(self, texts: Sequence[Text]) -> tuple[Tensor, list[Tensor]]:
        """Return the logits, and for each text the attention on each word for each indicator."""
        passages = [passage.vectors for text in texts for passage in text]
        sizes = [sum(len(passage.words) for passage in text) for text in texts]
        words = (torch.cat(passages).to(self.mean) - self.mean) / self.spread
        if self.lstm is None:
            means = torch.stack([some.mean(0) for some in torch.split(words, sizes)])
            return self.out(self.below(self.dropout(means))), []
        states = self._states(self.below(self.dropout(words)), list(map(len, passages)))
        scores = self.attention(states) if self.attention else states.new_zeros(len(states), 1)
        # The output layer is linear, so applying it before the weighted mean gives the same result.
        word_logits = self.out(self.dropout(states))
        text_index = (
            torch.arange(len(texts)).repeat_interleave(torch.tensor(sizes)).to(scores.device)
        )
        exponentials = scores.clamp(-30, 30).exp()
        weights = exponentials / _sum_by_text(exponentials, text_index)[text_index]
        return _sum_by_text(weights * word_logits, text_index), list(torch.split(weights, sizes))

    def _states(self, words: Tensor, sizes: list[int]) -> Tensor:
        """Run the LSTM. It restarts at each passage, so a long text takes no more steps."""
        assert self.lstm
        padded = pad_sequence(list(torch.split(words, sizes)), batch_first=True)
        packed = pack_padded_sequence(padded, sizes, batch_first=True, enforce_sorted=False)
        states, lengths = pad_packed_sequence(self.lstm(packed)[0], batch_first=True)
        return states[torch.arange(states.shape[1]) < lengths[:, None]]

    @torch.no_grad()
    def probabilities(self, texts: Sequence[Text]) -> Tensor:
        parts = [self.forward(texts[start : start + 64])[0] for start in range(0, len(texts), 64)]
        return torch.cat(parts).sigmoid().cpu()


def _sum_by_text(rows: Tensor, text_index: Tensor) -> Tensor:
    return rows.new_zeros(int(text_index[-1]) + 1, rows.shape[1]).index_add(0, text_index, rows)
