"""Turns labelled posts or histories into the examples for fine-tuning."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from monitor import InputError, Training
from monitor.files.gold import gold_of
from monitor.files.labelled import Sample
from monitor.learn.supervised import DEV_SHARE
from monitor_huggingface.settings import Input


@dataclass(frozen=True)
class Labelled:
    """A post, or all of one user's messages."""

    sample: Sample
    shares: tuple[float, ...]  # for each class, mildest first

    @property
    def largest_class(self) -> int:
        return self.shares.index(max(self.shares))


@dataclass(frozen=True)
class Split:
    """A user is in only one part, so the dev loss is measured on writers who are new."""

    classes: tuple[str, ...]  # mildest first
    train: list[Labelled]
    dev: list[Labelled]


def read_split(training: Training) -> Split:
    samples = training.samples()
    dev_samples = replace(training, data=training.dev, gold=None).samples() if training.dev else []
    both = [*samples, *dev_samples]
    keys = {sample.key for sample in both}
    mildest = training.mildest
    if mildest is None and len(keys) > 2 and all(key.isdecimal() for key in keys):
        mildest = min(keys, key=int)  # A mistyped number is still caught below, as a lone example.
    gold = gold_of({str(n): sample.labelled for n, sample in enumerate(both)}, mildest)
    labelled = [Labelled(sample, gold.shares[str(n)]) for n, sample in enumerate(both)]
    train, dev = labelled[: len(samples)], labelled[len(samples) :]
    if len({one.shares for one in train}) < 2:
        raise InputError(f"{training.data}: all the labels are the same")
    if gold.kind in ("binary", "classes"):
        _check_classes(train, dev)
    return Split(gold.classes, *((train, dev) if dev else _hold_out(train, training)))


def _by_class(items: Sequence[Labelled]) -> dict[int, list[Labelled]]:
    groups: dict[int, list[Labelled]] = {}
    for item in items:
        groups.setdefault(item.largest_class, []).append(item)
    return groups


def _check_classes(train: Sequence[Labelled], dev: Sequence[Labelled]) -> None:
    groups = _by_class(train)
    for item in dev:
        if item.largest_class not in groups:
            raise item.sample.labelled.error("the training data has no such class")
    for first, *others in groups.values():
        if not others:
            raise first.sample.labelled.error("the only example of its class; is it a typo?")


def _hold_out(
    items: Sequence[Labelled], training: Training
) -> tuple[list[Labelled], list[Labelled]]:
    train, dev, rng = [], [], random.Random(training.seed)
    for group in _by_class(items).values():
        rng.shuffle(group)
        held = max(round(len(group) * DEV_SHARE), 1) if len(group) > 1 else 0
        dev += group[:held]
        train += group[held:]
    if not dev:
        raise InputError(f"{training.data}: too few examples to hold any out; pass --dev")
    return train, dev


def inputs_of(texts: Sequence[str], kind: Input, prefixes: int) -> Iterator[Sequence[str]]:
    """Yield the lists of texts that the detector would be given, at some points of a history."""
    if kind == "message":
        yield from ([text] for text in texts)
        return
    for end in prefix_lengths(len(texts), prefixes):
        yield texts[0 if kind == "history" else max(end - kind, 0) : end]


def prefix_lengths(messages: int, most: int) -> list[int]:
    """Choose up to `most` lengths, ending with the whole history.

    They grow geometrically, since early detection depends most on the first few messages.
    """
    count = min(messages, most)
    spaced = np.geomspace(messages, 1, count)[::-1]
    # Small lengths would round to the same number, so the nth is at least n.
    return [max(round(length), number) for number, length in enumerate(spaced, 1)]
