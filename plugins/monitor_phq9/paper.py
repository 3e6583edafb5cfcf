"""The paper's first stage as published: a fine-tuned model for each of eight indicators."""

import copy
import random
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from monitor import INDICATORS
from monitor.learn.backbones import Backbones
from monitor.learn.classifier import Classifier, highest
from monitor.learn.corpora import written
from monitor.learn.encoder import MAX_PIECE_TOKENS, Encoder, by_length
from monitor.learn.files import ModelFile, under
from monitor.learn.fitting import Progress, descend
from monitor.learn.supervised import training_device
from monitor.text import normalise, pieces
from monitor_phq9.indicators import EIGHT, OUTPUTS

EPOCHS, BATCH, RATE = 3, 16, 8e-5
NEUTRAL_LINES = 300
NEVER = -20.0  # the logit of the ninth indicator


class Specialist(nn.Module):
    """Positive, opposite or neutral, for one indicator."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self._tokenizer = encoder.tokenizer
        # The table of words is most of a multilingual model, so the eight share it, unchanged.
        table = encoder.model.get_input_embeddings().weight
        self.body: Any = copy.deepcopy(encoder.model, {id(table): table})
        self.out = nn.Sequential(nn.Dropout(0.1), nn.Linear(encoder.width, 3))
        self.own = {name: p for name, p in self.named_parameters() if p is not table}

    def forward(self, texts: Sequence[str]) -> Tensor:
        inputs = self._tokenizer(
            list(texts),
            truncation=True,
            max_length=MAX_PIECE_TOKENS,
            padding=True,
            return_tensors="pt",
        )
        logits: Tensor = self.out(self.body(**inputs.to(self.body.device)).last_hidden_state[:, 0])
        return logits


def _examples(indicator: str, rng: random.Random) -> list[tuple[str, int]]:
    positive, opposite = (
        written("monitor_phq9", f"{indicator}.{stance}.txt").fit
        for stance in ("positive", "opposite")
    )
    others = sorted(set(written("monitor_phq9", "*.txt").fit) - {*positive, *opposite})
    groups = (positive, opposite, rng.sample(others, NEUTRAL_LINES))
    return [(normalise(line), stance) for stance, lines in enumerate(groups) for line in lines]


def _fitted(encoder: Encoder, indicator: str, rng: random.Random, progress: Progress) -> Specialist:
    encoder.model.to(training_device())
    model, data = Specialist(encoder).to(training_device()), _examples(indicator, rng)
    order = [example for _ in range(EPOCHS) for example in rng.sample(data, len(data))]
    steps = [order[start : start + BATCH] for start in range(0, len(order), BATCH)]

    def loss(batch: list[tuple[str, int]]) -> Tensor:
        texts, stances = zip(*batch, strict=True)
        return nn.functional.cross_entropy(model(texts).cpu(), torch.tensor(stances))

    weights = [parameter.requires_grad_() for parameter in model.own.values()]
    model.out.train()
    descend(torch.optim.AdamW(weights, RATE), steps, loss, lambda t: progress(f"{indicator}: {t}"))
    return model.eval()


class Specialists:
    """Gives logits in the same order as the usual classifier."""

    def __init__(self, models: dict[str, Specialist]) -> None:
        self._models = models

    @classmethod
    def fit(cls, encoder: Encoder, rng: random.Random, progress: Progress) -> "Specialists":
        return cls({name: _fitted(encoder, name, rng, progress) for name in EIGHT})

    @classmethod
    def restored(cls, encoder: Encoder, tensors: dict[str, Tensor]) -> "Specialists":
        models = {name: Specialist(encoder).eval() for name in EIGHT}
        for name, model in models.items():
            saved = under(f"{name}.", tensors)
            for key, parameter in model.own.items():
                parameter.data.copy_(saved[key])
        return cls(models)

    def tensors(self) -> dict[str, Tensor]:
        return {f"{n}.{key}": p.data for n, m in self._models.items() for key, p in m.own.items()}

    @torch.no_grad()
    def read(self, texts: Sequence[str]) -> Tensor:
        split = [pieces(text) for text in texts]
        flat = [piece for some in split for piece in some]
        logits = torch.full((len(flat), 2, len(INDICATORS)), NEVER)
        for batch in by_length([len(piece) // 3 + 2 for piece in flat]):
            for place, model in enumerate(self._models.values()):
                found = model([flat[index] for index in batch]).cpu()
                # Above zero just where that stance is the likeliest, as the paper counts.
                logits[batch, 0, place] = found[:, 0] - found[:, 1:].amax(1)
                logits[batch, 1, place] = found[:, 1] - found[:, ::2].amax(1)
        return highest(torch.cat([logits[:, 0].amax(1, True), logits.flatten(1)], 1), split)


FirstStage = Classifier | Specialists


def is_papers(file: ModelFile) -> bool:
    return bool(file.about.get("paper"))


def first_stage(file: ModelFile, backbones: Backbones) -> FirstStage:
    if not is_papers(file):
        return file.classifier(backbones, OUTPUTS)
    with file.fitting():
        return Specialists.restored(file.encoder(backbones), file.tensors)
