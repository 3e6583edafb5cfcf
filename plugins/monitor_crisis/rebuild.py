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
from monitor.learn.fitting import (
    Example,
    encode_for_training,
    fit_adapted_in_rounds,
    fit_quick,
    fit_token_head,
    report,
)
from monitor_crisis.calibration import BLEND, GATE, REPLY_BLEND, calibrate, calibrate_prefilter
from monitor_crisis.clauses import RELAPSES, clause_examples, low_mood_passages
from monitor_crisis.detector import MODEL_FILE, SHIPPED
from monitor_crisis.material import ROUNDS, Material, Passage, gather
from monitor_crisis.screening import trained_prefilter, worth_learning

MINING_GATE = -6.0
ORDINARY_WEIGHT = 2.0  # nearly all messages are ordinary, so a mistake on one weighs more
MINING_BLEND = (0.1, 0.25, 0.4, 0.25)  # favours the adapted layers, whose mistakes are wanted
CANDIDATES = 16_000  # of the ordinary passages, those that the full model reads after each round
# In each round: its worst false alarms, other candidates, and any ordinary passages.
MINED, DRAWN, RANDOM = 5000, 2000, 1500
REVISED = 0.15  # the share of the examples already learned that a round repeats
REPEATED = 20_000  # in the last round of the cheap heads: ordinary passages, and as many others


def encoded(encoder: Encoder, passages: Sequence[Passage]) -> list[Example]:
    found = encode_for_training(encoder, [passage.text for passage in passages])
    pairs = zip(found, passages, strict=True)
    return [Example(own[:1], [float(p.target)], p.weight) for own, p in pairs]


def _highest_first(examples: Sequence[Example], logits: Tensor) -> list[Example]:
    return [examples[index] for index in logits[:, 0].argsort(descending=True).tolist()]


def fit(encoder: Encoder, material: Material, chosen: list[str], rng: random.Random) -> Classifier:
    """`chosen` is the part of the ordinary passages to learn from."""
    labelled = encoded(encoder, material.labelled)
    harmless = [Passage(text, 0, ORDINARY_WEIGHT) for text in chosen + material.support]
    ordinary = encoded(encoder, harmless)
    by_round = [encoded(encoder, passages) for passages in material.by_round]
    everything = [*labelled, *labelled, *chain(*by_round), *ordinary]
    bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
    model = Classifier(encoder, outputs=1, token_head=True)
    assert model.token_head
    report("fitting the cheap heads")
    fit_quick(model, everything, 3, rng)
    fit_token_head(model.token_head, everything, 2, rng, bfloat16)
    model.gate[:], model.blend[:] = MINING_GATE, torch.tensor(MINING_BLEND)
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

    fit_adapted_in_rounds(model, ROUNDS, examples_for, rng, report, bfloat16, REVISED)
    return model


def train(folder: Path, encoder: Encoder, material: Material, rng: random.Random) -> None:
    torch.manual_seed(0)
    report(f"fitting the prefilter, with {len(material.ordinary):,} ordinary passages")
    prefilter = trained_prefilter(encoder, material, rng)
    chosen = worth_learning(prefilter, material.ordinary, rng)
    report("encoding")
    model = fit(encoder, material, chosen, rng)
    save_model(folder / MODEL_FILE, model.tensors(), encoder)
    save_model(folder / PREFILTER_FILE, prefilter.state_dict(), encoder)


def refine_cheap_heads(folder: Path, backbones: Backbones, material: Material) -> None:
    """Give the cheap heads a last, short round, on two kinds that are too rare in the first.

    They know "years clean" mostly from recovery, and so miss an unnamed relapse. They know
    emptiness and worthlessness mostly from crises, and so fail to speak against an alert.
    """
    rng = random.Random(0)
    torch.manual_seed(0)
    model = load_model(folder / MODEL_FILE).classifier(backbones, 1)
    prefilter = load_model(folder / PREFILTER_FILE).prefilter(backbones)
    harmless = worth_learning(prefilter, material.ordinary, rng) + material.support
    passages = [Passage(text, 0, ORDINARY_WEIGHT) for text in rng.sample(harmless, REPEATED)]
    passages += rng.sample(
        [*material.labelled, *material.labelled, *chain(*material.by_round)], REPEATED
    )
    for language in LANGUAGES:
        passages += [Passage(*pair) for pair in clause_examples(RELAPSES, language, rng)]
        passages += [Passage(text, 0) for text in low_mood_passages(language, rng)]
    examples = encoded(model.encoder, passages)
    assert model.token_head
    fit_quick(model, examples, 1, rng, resume=True)
    fit_token_head(model.token_head, examples, 1, rng, bfloat16=False, resume=True)
    save_model(folder / MODEL_FILE, model.tensors(), model.encoder)


def set_thresholds(folder: Path, backbones: Backbones, data: PublicData) -> None:
    """They are set on the saved weights, which are rounded."""
    model = load_model(folder / MODEL_FILE).classifier(backbones, 1)
    prefilter = load_model(folder / PREFILTER_FILE).prefilter(backbones)
    model.shift[:], model.gate[:], model.blend[:] = 0, GATE, torch.tensor(BLEND)
    calibrate_prefilter(prefilter, model, data)
    model.prefilter = prefilter
    reply_shift = calibrate(model, data, random.Random(0))
    replies = {"reply_shift": reply_shift, "reply_blend": REPLY_BLEND}
    save_model(folder / MODEL_FILE, model.tensors(), model.encoder, **replies)
    save_model(folder / PREFILTER_FILE, prefilter.state_dict(), model.encoder)


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuilds the crisis model.")
    parser.add_argument("data", type=Path, help="the folder of public data; see docs/data.md")
    parser.add_argument("--out", type=Path, default=SHIPPED, help="by default, the shipped model")
    parser.add_argument(
        "--only-thresholds", action="store_true", help="keep the weights, and only set thresholds"
    )
    arguments = parser.parse_args()
    data, backbones = PublicData(arguments.data), Backbones(int8=True)
    if not arguments.only_thresholds:
        rng = random.Random(0)
        material = gather(data, rng)
        train(arguments.out, backbones.get(), material, rng)
        refine_cheap_heads(arguments.out, backbones, material)
    report("setting the thresholds")
    set_thresholds(arguments.out, backbones, data)


if __name__ == "__main__":
    main()
