"""Rebuilds the shipped model: python -m monitor_crisis.rebuild DATA"""

import argparse
import random
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import torch
from torch import Tensor

from monitor import LANGUAGES
from monitor.learn.backbones import Backbones
from monitor.learn.classifier import Classifier
from monitor.learn.corpora import PublicData
from monitor.learn.encoder import Encoder
from monitor.learn.files import PREFILTER_FILE, load_model, save_model
from monitor.learn.fitting import Example, encode_for_training, fit_adapted_in_rounds, fit_quick
from monitor.learn.prefilter import Prefilter, fit_prefilter, set_threshold
from monitor_crisis.detector import MODEL_FILE, SHIPPED
from monitor_crisis.material import ROUNDS, Material, Passage, gather, written_lines
from monitor_crisis.passages import passages

ALERTS = {"en": 2 / 10_000, "es": 6 / 10_000}  # the budget on held-out personal talk
LOST = 0.002  # the share of held-out urgent passages that the prefilter may stop
GATE = -5.5
BLEND = (0.15, 0.25, 0.6)
REVISED = 0.15
CANDIDATES = 14_000  # of the ordinary passages, those that the full model reads after each round
MINED, DRAWN = 3500, 2000  # in each round: its worst false alarms, and other candidates at random


def encoded(encoder: Encoder, passages: Sequence[Passage]) -> list[Example]:
    found = encode_for_training(encoder, [passage.text for passage in passages])
    return [Example(own[:1], [float(p.target)], p.weight) for own, p in zip(found, passages, strict=True)]


def _highest_first(examples: Sequence[Example], logits: Tensor) -> list[Example]:
    return [examples[index] for index in logits[:, 0].argsort(descending=True).tolist()]


def fit(encoder: Encoder, material: Material, rng: random.Random) -> Classifier:
    labelled, ordinary = encoded(encoder, material.labelled), encoded(encoder, material.ordinary)
    by_round = [encoded(encoder, passages) for passages in material.by_round]
    model = Classifier(encoder, outputs=1)
    fit_quick(model, labelled * 2 + [e for own in by_round for e in own] + ordinary, 3, rng)
    model.gate[:], model.blend[:] = GATE, torch.tensor(BLEND)
    # The adapted layers meet only what the quick head doubts, so that is where to look.
    quick = model.quick_logits([example.pieces[0] for example in ordinary])
    candidates = _highest_first(ordinary, quick)[:CANDIDATES]

    def examples_for(number: int) -> list[Example]:
        ranked = candidates
        if number:
            ranked = _highest_first(candidates, model.logits([e.pieces for e in candidates]))
        return labelled + by_round[number] + ranked[:MINED] + rng.sample(ranked[MINED:], DRAWN)

    bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
    fit_adapted_in_rounds(model, ROUNDS, examples_for, rng, print, bfloat16, REVISED)
    return model


def highest_logits(model: Classifier, texts: Sequence[str]) -> Tensor:
    """For each text, as the detector would read it."""
    groups = [passages(text) for text in texts]
    starts = range(0, len(groups), 500)
    return torch.cat([model.read_groups(groups[start : start + 500])[:, 0] for start in starts])


def set_operating_point(model: Classifier, data: PublicData) -> None:
    """Move 0.5 to where held-out personal talk keeps within the budget in both languages."""
    cuts = []
    for language, budget in ALERTS.items():
        logits = highest_logits(model, data.everyday(language).tune)
        cuts.append(float(logits.quantile(1 - budget)))
    print(f"the lowest logit that keeps each budget: {cuts}")
    model.shift[:] = -max(cuts)


def distil_prefilter(
    model: Classifier, material: Material, data: PublicData, rng: random.Random
) -> Prefilter:
    """Teach the prefilter to pass what is labelled a crisis, or what the model finds near one."""
    every = [*material.labelled, *material.ordinary, *chain(*material.by_round)]
    prefilter = Prefilter(model.encoder)
    prefilter.learn_vocabulary(material.familiar)
    fit_prefilter(prefilter, [p.text for p in every], [float(p.target) for p in every], rng)
    held = [
        line for language in LANGUAGES for lines in written_lines(language) for line in lines.tune
    ]
    for name in ("suicide_es", "suicide_pt", "cssrs", "teens_reddit_en"):
        held += [text for text, _ in data.labelled(name).tune]
    found = sorted({passage for text in held for passage in passages(text)})
    logits = highest_logits(model, found).tolist()
    set_threshold(
        prefilter, [p for p, logit in zip(found, logits, strict=True) if logit >= 0], LOST
    )
    return prefilter


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuilds the crisis model.")
    parser.add_argument("data", type=Path, help="the folder of public data; see docs/data.md")
    parser.add_argument("--out", type=Path, default=SHIPPED, help="by default, the shipped model")
    arguments = parser.parse_args()
    data, backbones, rng = PublicData(arguments.data), Backbones(int8=True), random.Random(0)
    torch.manual_seed(0)
    encoder, material, path = backbones.get(), gather(data, rng), arguments.out / MODEL_FILE
    save_model(path, fit(encoder, material, rng).tensors(), encoder)
    # What follows must fit the rounded weights that ship.
    model = load_model(path).classifier(backbones, outputs=1)
    set_operating_point(model, data)
    save_model(path, model.tensors(), encoder, replies=True)
    prefilter = distil_prefilter(model, material, data, rng)
    save_model(arguments.out / PREFILTER_FILE, prefilter.state_dict(), encoder)


if __name__ == "__main__":
    main()
