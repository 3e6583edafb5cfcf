"""The DATD paper's comparison: python benchmarks/datd.py DATA"""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import precision_recall_fscore_support
from sklearn.svm import SVC

from common import data_argument, heading, row, share
from monitor.learn.backbones import Backbones
from monitor.learn.corpora import PublicData
from monitor.learn.encoder import Encoder
from monitor.learn.supervised import Part, encoded
from monitor_datd.detector import Datd, DatdSettings
from monitor_datd.rebuild import Pairs, datd, rand
from monitor_datd.training import fit, labelled
from papers import Labels, difference, macro_f1, note, sentence_vectors, simple_baselines

# Hashtags, mentions, reserved words, smileys and emoji.
_TWITTER = re.compile(r"[#@]\w+|\b(?:RT|FAV)\b|(?<!\S)[:;=]-?[()DPp](?!\S)|[\u2190-\U0010ffff]")


def preprocessed(text: str) -> str:
    return _TWITTER.sub(" ", text)


def svms(encoder: Encoder, train: Pairs, test: Sequence[str]) -> dict[str, Labels]:
    """A linear SVM with the default settings, as in the paper."""
    found = {}
    steps: dict[str, Callable[[str], str]] = {"": str, ", preprocessed": preprocessed}
    for suffix, step in steps.items():
        known, new = ([step(t).lower() for t in some] for some in ([t for t, _ in train], test))
        words = TfidfVectorizer(token_pattern=r"[#@]?\w+|[^\w\s]")
        kinds: dict[str, Any] = {
            "TF-IDF": (words.fit_transform(known), words.transform(new)),
            "mean embedding": [sentence_vectors(encoder, some) for some in (known, new)],
        }
        for name, (rows, unseen) in kinds.items():
            model = SVC(kernel="linear").fit(rows, [int(label) for _, label in train])
            found[f"SVM, {name}{suffix}"] = model.predict(unseen)
    return found


def main() -> None:
    data, backbones = data_argument(), Backbones()
    public, encoder, detector = PublicData(data.folder), backbones.get(), Datd(DatdSettings())
    detector.load(backbones)
    texts = [text for text, _ in data.posts("datd")]
    gold = np.array([int(label) for _, label in data.posts("datd")])
    shipped = np.array([int(reading.score >= 0.5) for reading in detector.read(texts)])
    systems = {("", "`datd`, as shipped"): shipped, ("", "Always positive"): np.ones_like(gold)}
    tweets = datd(public)
    for name, others in (("DATD", []), ("DATD+Rand", rand(public))):
        systems |= {(name, n): found for n, found in svms(encoder, tweets + others, texts).items()}
        model = fit(encoder, labelled(encoder, tweets + others), 0, note)
        systems[name, "Fine-tuned encoder"] = (model.read(texts)[:, 0] >= 0).long().numpy()
    train = Part([], [text for text, _ in tweets], [int(label) for _, label in tweets])
    both = "Logistic regression, both"
    systems["DATD", both] = simple_baselines(encoder, train, Part([], texts, []))[both][0]
    heading(
        "Trained on",
        "System",
        "Macro-F1",
        "Precision / recall / F1",
        "`datd` minus this (95% interval)",
    )
    for (name, system), found in sorted(systems.items(), key=lambda pair: pair[0][0]):
        positive = precision_recall_fscore_support(gold, found, average="binary")[:3]
        gap = "" if found is shipped else difference(gold, [shipped], [found])
        row(
            name,
            system,
            f"{macro_f1(gold, found):.3f}",
            " / ".join(f"{v:.2f}" for v in positive),
            gap,
        )
    print()
    heading("Everyday text", "Called positive (95% interval)")
    for name in data.names("posts", "everyday_*"):
        everyday = Part([], [text for text, _ in data.posts(name)], [])
        row(name, share([r.score >= 0.5 for r in encoded(detector.read, note, everyday).items]))


if __name__ == "__main__":
    main()
