"""The model-written corpus as training examples."""

import random

import torch

from monitor import INDICATORS
from monitor.learn.classifier import Classifier
from monitor.learn.corpora import mistyped, written
from monitor.learn.encoder import Encoder
from monitor.learn.fitting import Example, Progress, examples, fit_adapted, fit_quick
from monitor_phq9.indicators import OUTPUTS

NEUTRAL = [0.0] * OUTPUTS
# Anyone sleeps badly or skips a meal now and then, so these say less about depression.
BODILY = {"sleep", "energy", "appetite", "concentration", "movement"}
BODILY_SIGN = 0.8
GATE = -3.5
# The weights of the heads, without and with a token head. Spelling helps less than in `crisis`.
BLEND, BLEND_WITH_TOKEN_HEAD = (0.2, 0.2, 0.6), (0.15, 0.15, 0.5, 0.2)


def positive(indicator: str) -> list[float]:
    sign = BODILY_SIGN if indicator in BODILY else 1.0
    return [sign, *(float(name == indicator) for name in INDICATORS), *NEUTRAL[: len(INDICATORS)]]


def opposite(indicator: str) -> list[float]:
    return [*NEUTRAL[: 1 + len(INDICATORS)], *(float(name == indicator) for name in INDICATORS)]


GROUPS = {"neutral.txt": NEUTRAL} | {
    f"{name}.{stance.__name__}.txt": stance(name)
    for name in INDICATORS
    for stance in (positive, opposite)
}


def corpus_examples(encoder: Encoder, rng: random.Random | None = None) -> list[Example]:
    """With `rng`, every line gets a typing error."""
    found = []
    for pattern, targets in GROUPS.items():
        lines = written("monitor_phq9", pattern).fit
        found += examples(
            encoder, [mistyped(line, rng) for line in lines] if rng else lines, targets
        )
    return found


def set_operating_point(model: Classifier) -> None:
    """Each stance is rare among the training text, so move 0.5 to where held-out F1 is best."""
    model.gate[:] = GATE
    model.blend[:] = torch.tensor(BLEND_WITH_TOKEN_HEAD if model.token_head else BLEND)
    held = [(line, t) for p, t in GROUPS.items() for line in written("monitor_phq9", p).tune]
    logits, targets = model.read([line for line, _ in held]), torch.tensor([t for _, t in held])
    shifts = torch.arange(0, 2.6, 0.25)  # no further, or text that the gate stopped could count
    for stance in (slice(1, 1 + len(INDICATORS)), slice(1 + len(INDICATORS), None)):
        found, true = logits[:, stance] + shifts[:, None, None] >= 0, targets[:, stance] == 1
        f1 = 2 * (found & true).sum((1, 2)) / (found.sum((1, 2)) + true.sum())
        model.shift[stance] = shifts[f1.argmax()]


def fit_indicators(encoder: Encoder, rng: random.Random, progress: Progress) -> Classifier:
    """Train on the written corpus alone, which is all that an installed plugin has."""
    model = Classifier(encoder, OUTPUTS)
    clean, slips = corpus_examples(encoder), corpus_examples(encoder, rng)
    fit_quick(model, clean + slips, 12, rng)
    fit_adapted(model, [clean, slips], rng, progress)
    set_operating_point(model)
    return model
