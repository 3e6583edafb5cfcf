"""`monitor train phq9`: fits the perceptron to a user's own histories."""

import random
from collections.abc import Sequence
from pathlib import Path

import torch

from monitor import InputError, Reading, Training, read_labelled
from monitor.learn.classifier import Classifier
from monitor.learn.files import load_model, save_model
from monitor.learn.fitting import Progress
from monitor_phq9.corpus import fit_indicators
from monitor_phq9.detector import HISTORY_FILE, INDICATORS_FILE
from monitor_phq9.history import Perceptron
from monitor_phq9.indicators import OUTPUTS, to_reading

BATCH_MESSAGES = 256


def train(training: Training, start: Path) -> None:
    """The indicator classifier is kept from `start`, unless another backbone needs its own."""
    histories, labels = read_labelled(training.data, training.gold)
    if len(set(labels)) < 2:
        raise InputError(f"{training.data}: training needs both labels, 0 and 1")
    torch.manual_seed(training.seed)
    backbone = training.backbone
    if backbone:
        training.progress(f"fitting the indicators on {backbone}")
        encoder = training.backbones.get(backbone)
        fitted = fit_indicators(encoder, random.Random(training.seed), training.progress)
        tensors = fitted.tensors()
    else:
        kept = load_model(start / INDICATORS_FILE)
        fitted = kept.classifier(training.backbones, OUTPUTS)
        tensors, backbone = kept.tensors, kept.backbone
    readings = read_texts(
        fitted, [text for texts in histories for text in texts], training.progress
    )
    training.progress(f"fitting the perceptron to {len(histories):,} histories")
    read = [[readings[text] for text in texts] for texts in histories]
    save_perceptron(training.out, Perceptron.fit(read, labels, training.seed))
    save_model(training.out / INDICATORS_FILE, tensors, backbone)


def read_texts(model: Classifier, texts: Sequence[str], progress: Progress) -> dict[str, Reading]:
    distinct = sorted(set(texts), key=lambda text: (len(text), text))
    readings: dict[str, Reading] = {}
    for start in range(0, len(distinct), BATCH_MESSAGES):
        batch = distinct[start : start + BATCH_MESSAGES]
        readings |= zip(batch, map(to_reading, model.probabilities(batch)), strict=True)
        progress(f"read {len(readings):,} of {len(distinct):,} messages")
    return readings


def save_perceptron(folder: Path, perceptron: Perceptron) -> None:
    save_model(folder / HISTORY_FILE, {k: torch.tensor(v) for k, v in perceptron.arrays.items()})
