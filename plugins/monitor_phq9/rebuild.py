"""Rebuilds the shipped model: python -m monitor_phq9.rebuild DATA"""

import argparse
import random
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from monitor import LANGUAGES
from monitor.learn.backbones import Backbones
from monitor.learn.classifier import Classifier
from monitor.learn.corpora import PublicData, written
from monitor.learn.encoder import Encoder
from monitor.learn.files import PREFILTER_FILE, load_model, save_model
from monitor.learn.fitting import (
    Example,
    encode_for_training,
    fit_adapted_in_rounds,
    fit_prefilter,
    fit_quick,
    fit_token_head,
    hardest,
    report,
)
from monitor.learn.histories import Period, TrainingPart, compose, pools
from monitor.learn.prefilter import Prefilter, set_threshold
from monitor.text import pieces
from monitor_phq9.corpus import NEUTRAL, set_operating_point
from monitor_phq9.detector import INDICATORS_FILE, SHIPPED
from monitor_phq9.indicators import OUTPUTS
from monitor_phq9.material import NO_SIGN, ROUNDS, Material, Passage, gather
from monitor_phq9.sign import SignLayer
from monitor_phq9.training import read_logits, save_history_model

# Of the ordinary pieces: how many with the prefilter's highest scores, and how many others.
HARDEST, OTHERS = 12_000, 10_000
# In each round: the highest-scoring complaints and ordinary pieces, and any of either.
MINED_STRESS, MINED, RANDOM = 1200, 1500, 1200
REVISED = 0.3  # the share of the examples already learned that a round repeats
LOOK_ALIKE = 0.1  # the prefilter's target for a written or labelled piece that shows nothing
LOST = 0.015  # the share of held-out pieces with a sign that the prefilter may stop
# Of a sign, in the scaled score. Chosen with the default policy on composed training members.
PRIOR_ODDS = 1 / 2
COMPOSED = 150  # histories for the perceptron, of each kind and language


def trained_prefilter(encoder: Encoder, material: Material, rng: random.Random) -> Prefilter:
    labelled = [*material.labelled.fit, *chain(*material.by_round)]
    harmless = material.ordinary + [passage.text for passage in material.stress]
    texts = [passage.text for passage in labelled] + harmless
    needed = [1.0 if np.nanmax(passage.targets) else LOOK_ALIKE for passage in labelled]
    prefilter = Prefilter(encoder)
    prefilter.learn_vocabulary(texts)
    fit_prefilter(prefilter, texts, needed + [0.0] * len(harmless), rng)
    return prefilter


def encoded(encoder: Encoder, passages: Sequence[Passage]) -> list[Example]:
    found = encode_for_training(encoder, [passage.text for passage in passages])
    return [Example(own[:1], p.targets, p.weight) for own, p in zip(found, passages, strict=True)]


def fit_classifier(prefilter: Prefilter, material: Material, rng: random.Random) -> Classifier:
    encoder, order = prefilter.encoder, prefilter.logits(material.ordinary).argsort(descending=True)
    ranked = [material.ordinary[index] for index in order.tolist()]
    hard = encoded(encoder, [Passage(text, NO_SIGN) for text in ranked[:HARDEST]])
    easy = encoded(encoder, [Passage(t, NEUTRAL) for t in rng.sample(ranked[HARDEST:], OTHERS)])
    labelled, stress = encoded(encoder, material.labelled.fit), encoded(encoder, material.stress)
    by_round = [encoded(encoder, passages) for passages in material.by_round]
    everything = [*labelled, *labelled, *chain(*by_round), *stress, *hard, *easy]
    bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
    model = Classifier(encoder, OUTPUTS, token_head=True)
    assert model.token_head
    fit_quick(model, everything, 5, rng)
    fit_token_head(model.token_head, everything, 4, rng, bfloat16)
    mined = hardest(model, stress, MINED_STRESS) + hardest(model, hard, MINED)

    def examples_for(number: int) -> list[Example]:
        return labelled + by_round[number] + mined + rng.sample(stress + hard + easy, RANDOM)

    fit_adapted_in_rounds(model, ROUNDS, examples_for, rng, report, bfloat16, REVISED)
    set_operating_point(model)
    return model


def held_out_signs(data: PublicData, material: Material) -> list[str]:
    lines = written("monitor_phq9", "*.positive.txt").tune
    lines += data.messages("depression_es", at_risk=True).tune
    clear = [passage.text for passage in material.labelled.tune if passage.targets[0] == 1]
    return clear + [piece for line in lines for piece in pieces(line)]


def fit_sign(model: Classifier, signs: Sequence[str], data: PublicData) -> SignLayer:
    """Platt scaling of the first output, on held-out text."""
    others = written("monitor_phq9", "neutral.txt").tune
    for language in LANGUAGES:
        own = pools(TrainingPart(data, "tune"), language)
        others += [*own.complaints, *own.talk[-1000:]]
    fitted = SignLayer.fit(*(rows[:, :1] for rows in read_logits(model, [signs, others], report)))
    return SignLayer(np.pad(fitted.weight, (0, OUTPUTS - 1)), fitted.bias + np.log(PRIOR_ODDS))


def histories(data: PublicData, rng: random.Random) -> list[tuple[list[str], bool]]:
    """Real members, and composed ones who decline, complain or only talk."""
    found = [(texts, True) for texts in data.members("depression_es", at_risk=True).fit]
    for at_risk in (True, False):
        found += [(texts, at_risk) for texts in data.members("cssrs_en", at_risk).tune]
    for language in LANGUAGES:
        own = pools(TrainingPart(data, "tune"), language)
        talk = rng.sample(own.talk, 4000)
        for texts, at_risk in ((own.signs, True), (own.complaints, False), (talk, False)):
            for _ in range(COMPOSED):
                before = Period(rng.choice([0, 0, 10, 40]))
                after = Period(rng.choice([10, 20, 40]), texts, rng.choice([0.1, 0.2, 0.4]))
                rows = compose("", talk, [before, after], rng.choice([2, 5]), rng)
                found.append(([row.text for row in rows], at_risk))
    return found


def finish(folder: Path, backbones: Backbones, data: PublicData, material: Material) -> None:
    """Fit what depends on the classifier, using the rounded weights that ship."""
    model = load_model(folder / INDICATORS_FILE).classifier(backbones, OUTPUTS)
    prefilter = load_model(folder / PREFILTER_FILE).prefilter(backbones)
    signs = held_out_signs(data, material)
    sign = fit_sign(model, signs, data)
    scores = sign.scores(read_logits(model, [signs], report)[0])
    set_threshold(prefilter, [[t] for t, p in zip(signs, scores, strict=True) if p >= 0.5], LOST)
    save_model(folder / PREFILTER_FILE, prefilter.state_dict(), model.encoder)
    model.prefilter = prefilter
    texts, labels = zip(*histories(data, random.Random(0)), strict=True)
    shares = [(not label, label) for label in labels]
    save_history_model(folder, sign, read_logits(model, texts, report), shares, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuilds the phq9 model.")
    parser.add_argument("data", type=Path, help="the folder of public data; see docs/data.md")
    parser.add_argument("--out", type=Path, default=SHIPPED, help="by default, the shipped model")
    parser.add_argument(
        "--keep-classifier", action="store_true", help="fit only what depends on the classifier"
    )
    arguments = parser.parse_args()
    data, backbones, rng = PublicData(arguments.data), Backbones(int8=True), random.Random(0)
    torch.manual_seed(0)
    material = gather(data, rng)
    if not arguments.keep_classifier:
        prefilter = trained_prefilter(backbones.get(), material, rng)
        model = fit_classifier(prefilter, material, rng)
        save_model(arguments.out / INDICATORS_FILE, model.tensors(), model.encoder)
        save_model(arguments.out / PREFILTER_FILE, prefilter.state_dict(), model.encoder)
    finish(arguments.out, backbones, data, material)


if __name__ == "__main__":
    main()
