"""`monitor train phq9`: fits the message score and the perceptron to a user's own labels."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from monitor import InputError, Training, read_labelled
from monitor.learn.classifier import Classifier
from monitor.learn.files import load_model, save_model
from monitor.learn.fitting import Progress
from monitor_phq9.corpus import fit_indicators
from monitor_phq9.detector import HISTORY_FILE, INDICATORS_FILE
from monitor_phq9.history import Perceptron
from monitor_phq9.indicators import OUTPUTS, Array, to_readings
from monitor_phq9.sign import SignLayer

BATCH_MESSAGES = 256


def train(training: Training, start: Path) -> None:
    """The indicator classifier is kept from `start`, unless another backbone needs its own."""
    texts, labels = read_labelled(training.data, training.gold)
    if len(set(labels)) < 2:
        raise InputError(f"{training.data}: training needs both labels, 0 and 1")
    torch.manual_seed(training.seed)
    backbone = training.backbone
    if backbone:
        training.progress(f"fitting the indicators on {backbone}")
        encoder = training.backbones.get(backbone)
        model = fit_indicators(encoder, random.Random(training.seed), training.progress)
    else:
        kept = load_model(start / INDICATORS_FILE)
        model, backbone = kept.classifier(training.backbones, OUTPUTS), kept.backbone
    histories = read_logits(model, texts, training.progress)
    training.progress(f"fitting to {len(histories):,} histories")
    sign = SignLayer.fit_histories(histories, labels)
    save_history_model(training.out, sign, histories, labels, training.seed)
    save_model(training.out / INDICATORS_FILE, model.tensors(), backbone)


def read_logits(
    model: Classifier, groups: Sequence[Sequence[str]], progress: Progress
) -> list[Array]:
    """For each group of texts, a row of logits for each text."""
    distinct = sorted({text for texts in groups for text in texts}, key=lambda t: (len(t), t))
    rows: dict[str, list[float]] = {}
    for start in range(0, len(distinct), BATCH_MESSAGES):
        batch = distinct[start : start + BATCH_MESSAGES]
        rows |= zip(batch, model.read(batch).tolist(), strict=True)
        progress(f"read {len(rows):,} of {len(distinct):,} messages")
    return [np.array([rows[text] for text in texts]) for texts in groups]


def save_history_model(
    folder: Path, sign: SignLayer, histories: Sequence[Array], labels: Sequence[bool], seed: int
) -> None:
    """Fit the perceptron, and write it with the sign layer."""
    readings = [to_readings(logits, sign.scores(logits)) for logits in histories]
    arrays = Perceptron.fit(readings, labels, seed).arrays
    arrays |= {"sign_weight": sign.weight, "sign_bias": sign.bias}
    save_model(folder / HISTORY_FILE, {name: torch.tensor(a) for name, a in arrays.items()})
