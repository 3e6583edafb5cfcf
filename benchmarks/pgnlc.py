"""PGNLC's tables: python benchmarks/pgnlc.py DATA TABLE

TABLE is depression_reddit, suicide_twitter, depsign, noise or memory.
"""

import random
import sys
import tracemalloc
from dataclasses import replace
from functools import partial
from statistics import fmean

import numpy as np
from sklearn.metrics import precision_score, recall_score, roc_auc_score

from common import TestData, data_argument, heading, row
from monitor.learn.backbones import Backbones
from monitor.learn.supervised import Labelled, encoded
from monitor_pgnlc import graph
from monitor_pgnlc.documents import Document, documents, words
from monitor_pgnlc.fitting import Fitted, fit
from monitor_pgnlc.network import Network
from monitor_pgnlc.settings import Recipe
from papers import SEEDS, Labels, compare, note, simple_baselines, splits

UNCORRECTED = "No correction (BERTGCN)"
VARIANTS = {
    "`pgnlc`": Recipe(),
    UNCORRECTED: Recipe(correct_from=1),
    "Always correcting, as in the paper": Recipe(correct_from=0),
    "No L_p": Recipe(alpha=0),
    "No GCN": Recipe(interpolation=0),
    "Encoder alone": Recipe(interpolation=0, correct_from=1),
}


class Experiment:
    def __init__(self, data: TestData, name: str) -> None:
        self.encoder = Backbones().get()
        self.corpus, self.test = splits(data, name)
        encode = partial(documents, self.encoder, top=Recipe().layers)
        parts = (self.corpus.train, self.corpus.dev, self.test)
        self._train, self._dev, self._test = (encoded(encode, note, part) for part in parts)
        self._graph = graph.build([document.words for document in self._train.items])

    def run(self, recipe: Recipe, seed: int, flipped: float = 0) -> tuple[Labels, Fitted, Labels]:
        """Its predictions for the test rows, the model, and which training labels were flipped."""
        rng = random.Random(seed)
        # A user's dev labels come from the same source, so they are as noisy.
        train, dev = (self._flip(part, flipped, rng) for part in (self._train, self._dev))
        fitted = fit(self.encoder, train, dev, self._graph, recipe, seed, note)
        network = Network.restored(self.encoder, recipe.layers, fitted.tensors)
        called = network.probabilities(self._test.items).argmax(1).numpy()
        return called, fitted, np.not_equal(train.labels, self._train.labels)

    def _flip(
        self, part: Labelled[Document], share: float, rng: random.Random
    ) -> Labelled[Document]:
        labels, classes = list(part.labels), len(self.corpus.classes)
        for place in rng.sample(range(len(labels)), round(share * len(labels))):
            labels[place] = (labels[place] + rng.randrange(1, classes)) % classes
        return replace(part, labels=labels)


def against_baselines(data: TestData, name: str) -> None:
    experiment = Experiment(data, name)
    names = ["`pgnlc`"]
    if name == "depression_reddit":
        names += ["Always correcting, as in the paper", "Encoder alone"]
    systems = {n: [experiment.run(VARIANTS[n], seed)[0] for seed in SEEDS] for n in names}
    systems |= simple_baselines(experiment.encoder, experiment.corpus.train, experiment.test)
    compare(name, experiment.test.labels, systems)


def with_noise(data: TestData) -> None:
    experiment, found = Experiment(data, "depression_reddit"), []
    for share, names in ((0.2, ["No L_p", "No GCN"]), (0.4, [])):
        runs = {
            name: [experiment.run(VARIANTS[name], seed, share) for seed in SEEDS]
            for name in ["`pgnlc`", UNCORRECTED, *names]
        }
        calls = {name: [called for called, _, _ in some] for name, some in runs.items()}
        compare(f"{share:.0%} flipped", experiment.test.labels, calls)
        figures = [_finding(fitted, flips) for _, fitted, flips in runs["`pgnlc`"]]
        found.append([f"{share:.0%}", *(f"{fmean(f):.2f}" for f in zip(*figures, strict=True))])
    print()
    heading("Flipped", "Precision of the mixture", "Recall", "AUC of the loss")
    for cells in found:
        row(*cells)


def _finding(fitted: Fitted, flips: Labels) -> tuple[float, float, float]:
    doubted = (fitted.clean[: len(flips)] <= Recipe().clean_from).numpy()
    auc = roc_auc_score(flips, fitted.loss[: len(flips)])
    return precision_score(flips, doubted), recall_score(flips, doubted), auc


def memory(data: TestData) -> None:
    sets = ("depression_reddit", "suicide_twitter", "depsign", "severity")
    texts = [words(text) for name in sets for text in splits(data, name)[0].train.texts]
    random.Random(0).shuffle(texts)
    heading("Documents", "Words", "Edges", "Graph", "Peak while building", "A dense matrix")
    for count in (1_200, 12_000):
        tracemalloc.start()
        built = graph.build(texts[:count])
        kept, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        size = len(built.vocabulary.hashes)
        counts = (count, size, built.word_word.nnz + built.document_word.nnz)
        sizes = (kept, peak, 4 * (count + size) ** 2)
        row(*(f"{n:,}" for n in counts), *(f"{n / 1e6:,.1f} MB" for n in sizes))


def main() -> None:
    data, table = data_argument("TABLE"), sys.argv[2]
    special = {"noise": with_noise, "memory": memory}
    special.get(table, partial(against_baselines, name=table))(data)


if __name__ == "__main__":
    main()
