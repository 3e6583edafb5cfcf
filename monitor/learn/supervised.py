"""Shared code for training any classifier of whole texts: splits, encoding, early stopping."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import torch
from torch import Tensor

from monitor.files.classes import classes_of
from monitor.files.labelled import Sample
from monitor.files.training import Training
from monitor.learn.encoder import Encoder

T = TypeVar("T")
DEV_SHARE = 0.15
ENCODE_AT_ONCE = 100


@dataclass(frozen=True)
class Part:
    names: list[str]
    texts: list[str]
    labels: list[int]


@dataclass(frozen=True)
class Corpus:
    classes: list[str]  # mildest first
    train: Part
    dev: Part  # for early stopping
    dev_is_apart: bool  # it came from a file of its own


@dataclass(frozen=True)
class Labelled(Generic[T]):
    items: Sequence[T]
    labels: Sequence[int]

    def __add__(self, other: "Labelled[T]") -> "Labelled[T]":
        return Labelled([*self.items, *other.items], [*self.labels, *other.labels])


def read_corpus(training: Training) -> Corpus:
    dev = replace(training, data=training.dev, gold=None).samples() if training.dev else None
    return split(training.samples(), training.mildest, dev, training.seed)


def split(
    samples: Sequence[Sample], mildest: str | None, dev: Sequence[Sample] | None, seed: int
) -> Corpus:
    """Without `dev`, a share of each class is held out."""
    classes = classes_of([sample.labelled for sample in samples], mildest)
    numbers = {key: number for number, key in enumerate(classes)}

    def part(some: Sequence[Sample]) -> Part:
        for sample in some:
            if sample.key not in numbers:
                raise sample.labelled.error("the training data has no such class")
        texts = ["\n".join(sample.texts) for sample in some]
        return Part([s.name for s in some], texts, [numbers[s.key] for s in some])

    names = list(classes.values())
    if dev:
        return Corpus(names, part(samples), part(dev), dev_is_apart=True)
    held: set[int] = set()
    rng = random.Random(seed)
    for key in classes:
        places = [place for place, sample in enumerate(samples) if sample.key == key]
        if len(places) < 2:
            raise samples[places[0]].labelled.error("the only example of its class; is it a typo?")
        held.update(rng.sample(places, max(round(len(places) * DEV_SHARE), 1)))
    train = [sample for place, sample in enumerate(samples) if place not in held]
    return Corpus(names, part(train), part([samples[p] for p in sorted(held)]), dev_is_apart=False)


def encoded(
    encode: Callable[[Sequence[str]], list[T]], progress: Callable[[str], None], *parts: Part
) -> Labelled[T]:
    texts = [text for part in parts for text in part.texts]
    items: list[T] = []
    for start in range(0, len(texts), ENCODE_AT_ONCE):
        items += encode(texts[start : start + ENCODE_AT_ONCE])
        progress(f"encoded {len(items):,} of {len(texts):,} texts")
    return Labelled(items, [label for part in parts for label in part.labels])


def training_encoder(training: Training) -> Encoder:
    encoder = training.backbones.get(training.backbone)
    encoder.model.to(training_device())
    training.progress(f"training on {training_device()}")
    return encoder


def training_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def balancing(labels: Tensor, classes: int) -> Tensor:
    """A weight for each class, so that all count alike and the examples' mean weight is 1."""
    counts = labels.bincount(minlength=classes)
    return len(labels) / (counts > 0).sum() / counts.clamp(min=1)


class EarlyStopping(Generic[T]):
    """Keeps the latest state that is within `tolerance` of the best score."""

    best: T

    def __init__(self, patience: int, tolerance: float = 0.0) -> None:
        self._tolerance = tolerance
        self._patience = patience
        self._score = -torch.inf
        self._worse = 0

    def is_over(self, score: float, state: T) -> bool:
        if score >= self._score - self._tolerance:
            self._score, self.best, self._worse = max(score, self._score), state, 0
        else:
            self._worse += 1
        return self._worse >= self._patience
