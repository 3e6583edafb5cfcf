"""The model-written corpus as training examples."""

import random

from monitor.learn.classifier import Classifier
from monitor.learn.corpora import mistyped, written
from monitor.learn.encoder import Encoder
from monitor.learn.fitting import Example, Progress, examples, fit_adapted, fit_quick
from monitor_phq9.indicators import INDICATORS, OUTPUTS

NEUTRAL = [0.0] * OUTPUTS
# Anyone sleeps badly or skips a meal now and then, so these say less about depression.
BODILY = {"sleep", "energy", "appetite", "concentration", "movement"}
BODILY_SIGN = 0.8


def positive(indicator: str) -> list[float]:
    sign = BODILY_SIGN if indicator in BODILY else 1.0
    return [sign, *(float(name == indicator) for name in INDICATORS), *NEUTRAL[: len(INDICATORS)]]


def opposite(indicator: str) -> list[float]:
    return [*NEUTRAL[: 1 + len(INDICATORS)], *(float(name == indicator) for name in INDICATORS)]


def corpus_examples(encoder: Encoder, rng: random.Random | None = None) -> list[Example]:
    """With `rng`, every line has a typing slip."""
    groups = {"neutral.txt": NEUTRAL}
    for name in INDICATORS:
        groups |= {f"{name}.positive.txt": positive(name), f"{name}.opposite.txt": opposite(name)}
    found = []
    for pattern, targets in groups.items():
        lines = written("monitor_phq9", pattern).fit
        found += examples(
            encoder, [mistyped(line, rng) for line in lines] if rng else lines, targets
        )
    return found


def open_gates(model: Classifier) -> None:
    """Pass on whatever the quick head does not rule out. Opposites matter less."""
    model.gate[: 1 + len(INDICATORS)] = -3.5
    model.gate[1 + len(INDICATORS) :] = -1.5


def fit_indicators(encoder: Encoder, rng: random.Random, progress: Progress) -> Classifier:
    """From the corpus alone, which is all that an installed plugin has."""
    model = Classifier(encoder, OUTPUTS)
    clean, slips = corpus_examples(encoder), corpus_examples(encoder, rng)
    fit_quick(model, clean + slips, 12, rng)
    fit_adapted(model, [clean, slips], rng, progress)
    open_gates(model)
    return model
