"""`monitor train phq9`: fits the message score and the perceptron to a user's own labels."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from monitor import InputError, Training
from monitor.files.gold import gold_of
from monitor.learn.files import load_model, save_model
from monitor.learn.fitting import Progress
from monitor_phq9.corpus import fit_indicators
from monitor_phq9.detector import HISTORY_FILE, INDICATORS_FILE
from monitor_phq9.history import Perceptron
from monitor_phq9.indicators import Array, to_readings
from monitor_phq9.paper import FirstStage, Specialists, first_stage, is_papers
from monitor_phq9.sign import SignLayer

BATCH_MESSAGES = 256


def train(training: Training, start: Path, paper: bool) -> None:
    """The first stage is kept from `start`, unless another form or backbone needs its own."""
    samples = training.samples()
    gold = gold_of({sample.name: sample.labelled for sample in samples}, training.mildest)
    at_risk = [gold.at_risk[sample.name] for sample in samples]
    if len(set(at_risk)) < 2:
        raise InputError(f"{training.data}: training needs both labels, 0 and 1")
    torch.manual_seed(training.seed)
    kept, backbone = load_model(start / INDICATORS_FILE), training.backbone
    model: FirstStage
    if backbone or paper != is_papers(kept):
        training.progress("fitting the indicators")
        fit = Specialists.fit if paper else fit_indicators
        model = fit(
            training.backbones.get(backbone), random.Random(training.seed), training.progress
        )
    else:
        model, backbone = first_stage(kept, training.backbones), kept.backbone
    histories = read_logits(model, [sample.texts for sample in samples], training.progress)
    training.progress(f"fitting to {len(histories):,} histories")
    sign = SignLayer.fit_histories(histories, at_risk)
    labels = [gold.shares[sample.name] for sample in samples]
    save_history_model(training.out, sign, histories, labels, training.seed, gold.classes, paper)
    encoder = training.backbones.get(backbone)
    save_model(training.out / INDICATORS_FILE, model.tensors(), encoder, paper=paper)


def read_logits(
    model: FirstStage, groups: Sequence[Sequence[str]], progress: Progress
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
    folder: Path,
    sign: SignLayer,
    histories: Sequence[Array],
    labels: Sequence[Sequence[float]],
    seed: int,
    classes: Sequence[str] = ("0", "1"),
    paper: bool = False,
) -> None:
    """Fit the perceptron, and write it with the sign layer."""
    readings = [to_readings(logits, sign.scores(logits)) for logits in histories]
    arrays = Perceptron.fit(readings, labels, seed, paper).arrays
    arrays |= {"sign_weight": sign.weight, "sign_bias": sign.bias}
    save_model(
        folder / HISTORY_FILE,
        {name: torch.tensor(a) for name, a in arrays.items()},
        classes=classes,
    )
