"""The attention paper's tables: python benchmarks/symptoms.py DATA"""

import random
import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import get_args

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score, roc_auc_score

from common import TestData, data_argument, heading, row
from monitor import INDICATORS, Span
from monitor.cli.label import THRESHOLD, WIDEN
from monitor.files.table import read_table
from monitor.learn.backbones import Backbones
from monitor.learn.corpora import PublicData, row_hash
from monitor.learn.fitting import encode_all
from monitor.learn.labelling import agreement
from monitor.learn.labelling.weak import SEEDS, Lexicon, widened
from monitor.learn.labelling.wordnet import WordNet
from monitor.learn.supervised import Part, encoded
from monitor.learn.words import BackboneWords
from monitor_symptoms.detector import Symptoms
from monitor_symptoms.fitting import fit
from monitor_symptoms.network import Network
from monitor_symptoms.rebuild import SOURCES, material
from monitor_symptoms.settings import Recipe, SymptomsSettings, Variant
from papers import note

LABELS = Path(__file__).with_name("symptoms_test.tsv")
LABELLERS = ("first", "second", "third")
REMOVALS = 100  # posts
Array = NDArray[np.float64]


def test_posts(data: TestData) -> tuple[list[str], Array]:
    """Their labels are the majority of three model labellers."""
    texts = {row_hash(text): text for name in SOURCES for text, _ in data.posts(name)}
    records = [r for r in read_table(LABELS, ("hash", *LABELLERS)) if r["hash"] in texts]
    votes = np.array(
        [[[name in r[who].split() for who in LABELLERS] for name in INDICATORS] for r in records]
    )
    kappas = [agreement.fleiss_kappa(votes[:, n].astype(str).tolist()) or 0 for n in range(9)]
    print(f"{len(records)} posts; the labellers' Fleiss kappa is {min(kappas):.2f} or more\n")
    return [texts[record["hash"]] for record in records], votes.mean(2).round()


def aucs(gold: Array, scores: Array) -> list[float]:
    pairs = zip(gold.T, scores.T, strict=True)
    return [roc_auc_score(truth, found) if truth.any() else np.nan for truth, found in pairs]


def table(gold: Array, systems: dict[str, Array]) -> None:
    heading("ROC-AUC", "Mean (95% interval)", *(f"`{name}`" for name in INDICATORS))
    row("Posts that show it", "", *gold.sum(0).astype(int))
    draws = np.random.default_rng(0).integers(len(gold), size=(300, len(gold)))
    for name, scores in systems.items():
        low, high = np.percentile(
            [np.nanmean(aucs(gold[d], scores[d])) for d in draws], [2.5, 97.5]
        )
        each = aucs(gold, scores)
        row(name, f"{np.nanmean(each):.3f} ({low:.2f} to {high:.2f})", *(f"{v:.2f}" for v in each))


def without(text: str, spans: Sequence[Span]) -> str:
    return " ".join(m[0] for m in re.finditer(r"\S{1,40}", text) if m.span() not in spans)


def removal(detector: Symptoms, texts: Sequence[str], scores: Array) -> None:
    rng, drops, sizes = random.Random(0), [], []
    found = [(text, own.max()) for text, own in zip(texts, scores, strict=True) if own.max() >= 0.5]
    for text, score in found[:REMOVALS]:
        marks, words = detector.mark(text) or [], [m.span() for m in re.finditer(r"\S{1,40}", text)]
        rest = [without(text, spans) for spans in (marks, rng.sample(words, len(marks)))]
        drops.append([score - reading.score for reading in detector.read(rest)])
        sizes.append(len(marks) / len(words))
    marked, chance = np.array(drops).T
    print()
    heading(
        "Posts",
        "Words marked",
        "Fall without them",
        "Without as many others",
        "Marked fall further",
    )
    row(
        len(drops),
        f"{fmean(sizes):.0%}",
        f"{marked.mean():.3f}",
        f"{chance.mean():.3f}",
        f"{(marked > chance).mean():.0%}",
    )


def main() -> None:
    data, backbones = data_argument(), Backbones()
    texts, gold = test_posts(data)
    encoder, detector = backbones.get(), Symptoms(SymptomsSettings())
    detector.load(backbones)
    shipped = np.array(
        [list(r.signals.values()) for r in encoded(detector.read, note, Part([], texts, [])).items]
    )
    systems, vectors = {"`symptoms`: BiLSTM with attention": shipped}, BackboneWords(encoder)
    parts = material(vectors, PublicData(data.folder), note)
    passages = encoded(vectors.passages, note, Part([], texts, [])).items
    for variant in get_args(Variant)[1:]:
        network = Network(vectors.width, variant).eval()
        network.load_state_dict(fit(*parts, Recipe(variant=variant), 0, note))
        systems[f"`{variant}`"] = network.probabilities(passages).numpy()
    pieces = encode_all(encoder, texts)
    for name, terms in (
        ("seeds alone", SEEDS),
        ("widened", widened(encoder, SEEDS, WordNet(), WIDEN)),
    ):
        systems[f"Similarity, {name}"] = np.array(
            list(map(Lexicon(encoder, terms).similarities, pieces))
        )
    table(gold, systems)
    for name, flags in (
        ("the shipped model", shipped >= 0.5),
        ("weak labels", systems["Similarity, widened"] >= THRESHOLD),
    ):
        print(f"\nMicro-F1 of {name}: {f1_score(gold, flags, average='micro'):.2f}")
    removal(detector, texts, shipped)


if __name__ == "__main__":
    main()
