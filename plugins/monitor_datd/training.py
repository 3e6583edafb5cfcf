"""Implements `monitor train datd`."""

import random
from collections.abc import Sequence

import torch

from monitor import InputError, Training
from monitor.files.cells import binary
from monitor.learn.classifier import Classifier
from monitor.learn.encoder import Encoder
from monitor.learn.files import save_model
from monitor.learn.fitting import (
    Example,
    Progress,
    encode_all,
    fit_adapted,
    fit_quick,
    hardest,
    singly,
)
from monitor.learn.supervised import training_encoder
from monitor_datd.detector import MODEL_FILE

EPOCHS = 2
QUICK_STEPS = 150
GATE = -1.5  # a text with a lower logit from the quick head skips the adapted layers
BLEND = (0.15, 0.15, 0.7)


def labelled(encoder: Encoder, pairs: Sequence[tuple[str, bool]]) -> list[Example]:
    found = encode_all(encoder, [text for text, _ in pairs])
    return [Example(some, [float(label)]) for some, (_, label) in zip(found, pairs, strict=True)]


def fit(
    encoder: Encoder,
    data: Sequence[Example],
    seed: int,
    progress: Progress,
    plain: Sequence[Example] = (),
) -> Classifier:
    """Train the classifier.

    `plain` holds everyday negatives. The quick head trains on all of them, and the adapted layers
    only on those that the quick head finds hardest.
    """
    torch.manual_seed(seed)
    rng, model = random.Random(seed), Classifier(encoder, outputs=1)
    all_examples = [*data, *plain]
    fit_quick(model, all_examples, max(QUICK_STEPS * 256 // max(len(all_examples), 256), 3), rng)
    mined = hardest(model, singly(plain), len(data) // 2) if plain else []
    fit_adapted(model, [[*data, *mined[n::EPOCHS]] for n in range(EPOCHS)], rng, progress)
    model.gate[:], model.blend[:] = GATE, torch.tensor(BLEND)
    return model


def train(training: Training) -> None:
    pairs = [("\n".join(s.texts), binary(s.labelled, "label")) for s in training.samples()]
    if len({label for _, label in pairs}) < 2:
        raise InputError(f"{training.data}: training needs both labels, 0 and 1")
    encoder = training_encoder(training)
    model = fit(encoder, labelled(encoder, pairs), training.seed, training.progress)
    save_model(training.out / MODEL_FILE, model.tensors(), encoder)
