"""Rebuilds the shipped model: python -m monitor_phq9.rebuild DATA"""

import random
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from monitor import INDICATORS, LANGUAGES
from monitor.learn.backbones import Backbones
from monitor.learn.classifier import Classifier
from monitor.learn.corpora import PublicData, amid, written
from monitor.learn.encoder import Encoder
from monitor.learn.files import load_model, save_model
from monitor.learn.fitting import (
    UNKNOWN,
    Example,
    examples,
    fit_adapted,
    fit_quick,
    hardest,
    narrowed,
    singly,
)
from monitor_phq9.corpus import NEUTRAL, corpus_examples, positive, set_operating_point
from monitor_phq9.detector import INDICATORS_FILE, SHIPPED
from monitor_phq9.indicators import OUTPUTS
from monitor_phq9.rebuild_prefilter import rebuild_prefilter
from monitor_phq9.sign import SignLayer
from monitor_phq9.training import read_logits, save_history_model

EPOCHS = 3
# No public set has indicator labels, so real text teaches only whether there is a sign at all.
SIGN, NO_SIGN = ([sign, *[UNKNOWN] * (OUTPUTS - 1)] for sign in (1.0, 0.0))
LOOK_ALIKES = (
    "comfort",
    "everyday",
    "fiction",
    "gaming",
    "hyperbole",
    "news",
    "others",
    "technical",
)


def fit_classifier(encoder: Encoder, data: PublicData, rng: random.Random) -> Classifier:
    corpus, slips = corpus_examples(encoder), corpus_examples(encoder, rng)
    borrowed = examples(encoder, written("monitor_crisis", "negative/low_mood.txt").fit, SIGN, 0.5)
    crises = rng.sample(written("monitor_crisis", "positive/*.txt").fit, 400)
    borrowed += examples(encoder, crises, positive("self_harm"))
    for kind in ("denial", "recovery"):
        lines = written("monitor_crisis", f"negative/{kind}.txt").fit
        borrowed += examples(encoder, lines, [*NEUTRAL[:-1], UNKNOWN])
    pool: list[Example] = []
    for kind in LOOK_ALIKES:
        pool += examples(encoder, written("monitor_crisis", f"negative/{kind}.txt").fit, NEUTRAL)
    wrapped: list[Example] = []
    for language in LANGUAGES:
        chat = data.ordinary(language).fit
        pool += examples(encoder, chat, NEUTRAL)
        groups = {f"{name}.positive.txt": positive(name) for name in INDICATORS}
        for pattern, targets in (groups | {"neutral.txt": NEUTRAL}).items():
            lines = written("monitor_phq9", pattern, [language]).fit
            some = [amid(line, chat, rng) for line in rng.sample(lines, len(lines) // 2)]
            wrapped += examples(encoder, some, targets)
    for name in ("depression_reddit", "datd"):
        pool += examples(encoder, data.posts(name, "0".__eq__).fit, NEUTRAL)
    pool = singly(pool)
    supporters = singly(examples(encoder, data.messages("cssrs_en", False).fit, NO_SIGN))
    real = examples(encoder, data.messages("depression_es", True).fit, SIGN, weight=2)
    real += examples(encoder, data.posts("suicide_es", "1".__eq__).fit, SIGN)
    real += examples(encoder, data.posts("depression_reddit", "1".__eq__).fit, SIGN)
    real += examples(encoder, data.posts("cssrs", lambda level: level != "0").fit, SIGN)

    model = Classifier(encoder, OUTPUTS)
    fit_quick(
        model, corpus * 4 + (slips + wrapped + borrowed + real) * 2 + pool + supporters, 3, rng
    )
    # Ordinary people do say that they slept badly, so these must not count against an indicator.
    mined = [replace(example, targets=NO_SIGN) for example in hardest(model, pool, 3000)]
    comforting = hardest(model, supporters, 1200)
    always = corpus + borrowed + narrowed(model, real)
    shares = ((slips, 1000), (wrapped, 550), (mined, 1500), (comforting, 500), (pool, 700))
    epochs = [
        always + [example for source, count in shares for example in rng.sample(source, count)]
        for _ in range(EPOCHS)
    ]
    fit_adapted(model, epochs, rng, print)
    set_operating_point(model)
    return model


def fit_sign(model: Classifier, data: PublicData) -> SignLayer:
    """Platt scaling of the first output, on held-out text."""
    signs = (
        written("monitor_phq9", "*.positive.txt").tune + data.messages("depression_es", True).tune
    )
    others = data.messages("cssrs_en", False).tune + written("monitor_phq9", "neutral.txt").tune
    others += data.posts("everyday_personal_es").tune + data.posts("everyday_reddit_en").tune[:1000]
    first = (logits[:, :1] for logits in read_logits(model, [signs, others], print))
    fitted = SignLayer.fit(*first)
    return SignLayer(np.pad(fitted.weight, (0, OUTPUTS - 1)), fitted.bias)


def histories(data: PublicData, rng: random.Random) -> list[tuple[list[str], bool]]:
    """Real members, and ones composed from posts: ordinary talk, with or without troubled posts."""
    real = [(texts, True) for texts in data.members("depression_es", True).fit]
    real += [(texts, False) for texts in data.members("cssrs_en", False).fit]
    for name in ("ordinary_irc_en", "ordinary_gitter_en"):
        real += [(texts[:200], False) for texts in data.members(name, False).tune]
    troubled = {
        "en": data.posts("depression_reddit", "1".__eq__).tune,
        "es": data.posts("suicide_es", "1".__eq__).tune + data.messages("depression_es", True).fit,
    }
    composed = []
    for language in LANGUAGES:
        talk = data.ordinary(language).tune
        for _ in range(200):
            size = rng.choice([10, 30, 80, 200])
            posts = rng.sample(troubled[language], rng.randint(3 + size // 20, 4 + size // 6))
            mixed = rng.sample(talk, size) + posts
            composed += [(rng.sample(talk, size), False), (rng.sample(mixed, len(mixed)), True)]
    return real + composed


def finish(backbones: Backbones, data: PublicData, rng: random.Random) -> None:
    """Fit what depends on the classifier, using the rounded weights that ship."""
    model = load_model(SHIPPED / INDICATORS_FILE).classifier(backbones, OUTPUTS)
    texts, labels = zip(*histories(data, rng), strict=True)
    shares = [(not label, label) for label in labels]
    save_history_model(SHIPPED, fit_sign(model, data), read_logits(model, texts, print), shares, 0)


def main() -> None:
    data, backbones = PublicData(Path(sys.argv[1])), Backbones()
    torch.manual_seed(0)
    model = fit_classifier(backbones.get(), data, random.Random(0))
    save_model(SHIPPED / INDICATORS_FILE, model.tensors(), model.encoder)
    finish(backbones, data, random.Random(0))
    rebuild_prefilter(data, random.Random(0))


if __name__ == "__main__":
    main()
