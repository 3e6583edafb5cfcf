"""Rebuilds the shipped model: python -m monitor_crisis.rebuild DATA"""

import argparse
import random
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import torch
from torch import Tensor

from monitor.learn.backbones import Backbones
from monitor.learn.classifier import Classifier
from monitor.learn.corpora import PublicData
from monitor.learn.encoder import Encoder
from monitor.learn.files import PREFILTER_FILE, load_model, save_model
from monitor.learn.fitting import (
    Example,
    encode_for_training,
    fit_adapted_in_rounds,
    fit_quick,
    fit_token_head,
)
from monitor_crisis.calibration import calibrate, calibrate_prefilter, trained_prefilter
from monitor_crisis.detector import MODEL_FILE, SHIPPED
from monitor_crisis.material import ROUNDS, Material, Passage, gather

GATE = -6.0
MINING_BLEND = (0.1, 0.25, 0.4, 0.25)  # favours the adapted layers, whose mistakes are wanted
CANDIDATES = 14_000  # of the ordinary passages, those that the full model reads after each round
# In each round: its worst false alarms, other candidates, and any ordinary passages.
MINED, DRAWN, RANDOM = 4000, 2000, 2000
REVISED = 0.15  # the share of the examples already learned that a round repeats


def encoded(encoder: Encoder, passages: Sequence[Passage]) -> list[Example]:
    found = encode_for_training(encoder, [passage.text for passage in passages])
    pairs = zip(found, passages, strict=True)
    return [Example(own[:1], [float(p.target)], p.weight) for own, p in pairs]


def _highest_first(examples: Sequence[Example], logits: Tensor) -> list[Example]:
    return [examples[index] for index in logits[:, 0].argsort(descending=True).tolist()]


def fit(encoder: Encoder, material: Material, rng: random.Random) -> Classifier:
    labelled, ordinary = encoded(encoder, material.labelled), encoded(encoder, material.ordinary)
    by_round = [encoded(encoder, passages) for passages in material.by_round]
    everything = [*labelled, *labelled, *chain(*by_round), *ordinary]
    bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
    model = Classifier(encoder, outputs=1, token_head=True)
    assert model.token_head
    fit_quick(model, everything, 3, rng)
    fit_token_head(model.token_head, everything, 2, rng, bfloat16)
    model.gate[:], model.blend[:] = GATE, torch.tensor(MINING_BLEND)
    # The adapted layers meet only what the cheaper heads doubt, so that is where to look.
    quick = model.quick_logits([example.pieces[0] for example in ordinary])
    candidates = _highest_first(ordinary, quick)[:CANDIDATES]

    def examples_for(number: int) -> list[Example]:
        ranked = candidates
        if number:
            ranked = _highest_first(candidates, model.logits([e.pieces for e in candidates]))
        negatives = (
            ranked[:MINED] + rng.sample(ranked[MINED:], DRAWN) + rng.sample(ordinary, RANDOM)
        )
        return labelled + by_round[number] + negatives

    fit_adapted_in_rounds(model, ROUNDS, examples_for, rng, print, bfloat16, REVISED)
    return model


def finish(folder: Path, backbones: Backbones, material: Material, data: PublicData) -> None:
    """Fit what depends on the classifier, to the rounded weights that ship."""
    model, rng = load_model(folder / MODEL_FILE).classifier(backbones, 1), random.Random(0)
    reply_shift = calibrate(model, data, rng)
    save_model(folder / MODEL_FILE, model.tensors(), model.encoder, reply_shift=reply_shift)
    prefilter = trained_prefilter(model.encoder, material)
    calibrate_prefilter(prefilter, model, data)
    save_model(folder / PREFILTER_FILE, prefilter.state_dict(), model.encoder)


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuilds the crisis model.")
    parser.add_argument("data", type=Path, help="the folder of public data; see docs/data.md")
    parser.add_argument("--out", type=Path, default=SHIPPED, help="by default, the shipped model")
    arguments = parser.parse_args()
    data, backbones, rng = PublicData(arguments.data), Backbones(int8=True), random.Random(0)
    torch.manual_seed(0)
    encoder, material = backbones.get(), gather(data, rng)
    save_model(arguments.out / MODEL_FILE, fit(encoder, material, rng).tensors(), encoder)
    finish(arguments.out, backbones, material, data)


if __name__ == "__main__":
    main()
