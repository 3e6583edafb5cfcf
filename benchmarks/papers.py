"""What the benchmarks of the papers share: data, simple baselines, and comparing with them."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from common import TestData, heading, row
from monitor.files.labelled import read_samples
from monitor.learn.corpora import PublicData
from monitor.learn.encoder import Encoder, by_length
from monitor.learn.supervised import Corpus, Part, read_corpus

SEEDS = (0, 1, 2)
BASELINE_TOKENS = 192
Labels = NDArray[np.int64]


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def splits(data: TestData, name: str) -> tuple[Corpus, Part]:
    """What `monitor train` would learn from, and the test split."""
    corpus = read_corpus(PublicData(data.folder).training(name, Path()))
    samples = read_samples(data.folder / "posts" / name / "test.csv")
    labels = [corpus.classes.index(sample.labelled["label"]) for sample in samples]
    return corpus, Part([s.name for s in samples], [s.texts[0] for s in samples], labels)


def macro_f1(gold: Labels, found: Labels) -> float:
    size = max(gold.max(), found.max()) + 1
    table = np.bincount(gold * size + found, minlength=size**2).reshape(size, size)
    present = table.sum(0) + table.sum(1)
    return float((2 * table.diagonal()[present > 0] / present[present > 0]).mean())


def tf_idf(train: Sequence[str], test: Sequence[str]) -> tuple[Any, Any]:
    vectoriser = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    return vectoriser.fit_transform(train), vectoriser.transform(test)


@torch.no_grad()
def sentence_vectors(encoder: Encoder, texts: Sequence[str]) -> NDArray[np.float32]:
    """The frozen backbone as it is usually used: the unit mean vector of a text's first tokens."""
    ids = encoder.tokenizer(list(texts), truncation=True, max_length=BASELINE_TOKENS)["input_ids"]
    vectors = torch.zeros(len(texts), encoder.width)
    for batch in by_length(list(map(len, ids))):
        inputs = encoder.tokenizer.pad({"input_ids": [ids[i] for i in batch]}, return_tensors="pt")
        hidden = encoder.model(**inputs.to(encoder.model.device)).last_hidden_state
        vectors[batch] = (hidden * inputs["attention_mask"][..., None]).sum(1).cpu()
    return torch.nn.functional.normalize(vectors).numpy()


def simple_baselines(encoder: Encoder, train: Part, test: Part) -> dict[str, list[Labels]]:
    """Class-balanced logistic regressions, which have no seed."""
    words = tf_idf(train.texts, test.texts)
    vectors = [sentence_vectors(encoder, part.texts) for part in (train, test)]
    both = [sparse.hstack(pair).tocsr() for pair in zip(words, vectors, strict=True)]
    model = LogisticRegression(C=5, class_weight="balanced", max_iter=1000)
    kinds = {"TF-IDF": words, "frozen encoder": vectors, "both": both}
    return {
        f"Logistic regression, {name}": [model.fit(known, train.labels).predict(new)]
        for name, (known, new) in kinds.items()
    }


def spread(values: Sequence[float]) -> str:
    return f"{np.mean(values):.3f}" + (f" ± {np.std(values, ddof=1):.3f}" if values[1:] else "")


def mean_f1(gold: Labels, runs: Sequence[Labels]) -> float:
    return float(np.mean([macro_f1(gold, found) for found in runs]))


def difference(gold: Labels, ours: Sequence[Labels], other: Sequence[Labels]) -> str:
    """In mean macro-F1, with a 95% interval from resampling the same test rows for both."""
    draws = np.random.default_rng(0).integers(len(gold), size=(1000, len(gold)))
    gaps = [
        mean_f1(gold[d], [r[d] for r in ours]) - mean_f1(gold[d], [r[d] for r in other])
        for d in draws
    ]
    low, high = np.percentile(gaps, [2.5, 97.5])
    return f"{mean_f1(gold, ours) - mean_f1(gold, other):+.3f} ({low:+.3f} to {high:+.3f})"


def compare(title: str, labels: Sequence[int], systems: Mapping[str, Sequence[Labels]]) -> None:
    """A table of the first system against each other one."""
    gold, (first, ours) = np.array(labels), next(iter(systems.items()))
    print()
    heading(title, "Macro-F1", "Accuracy", f"{first} minus this (95% interval)")
    for name, runs in systems.items():
        f1, accuracy = [macro_f1(gold, r) for r in runs], [(gold == r).mean() for r in runs]
        gap = "" if name == first else difference(gold, ours, runs)
        row(name, spread(f1), f"{np.mean(accuracy):.3f}", gap)
