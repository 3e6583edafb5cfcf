"""Rebuilds the shipped model: python -m monitor_symptoms.rebuild DATA"""

import random
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from monitor import INDICATORS, LANGUAGES
from monitor.files.table import read_table
from monitor.learn.backbones import Backbones
from monitor.learn.corpora import PublicData, row_hash, written
from monitor.learn.files import save_model
from monitor.learn.supervised import training_device
from monitor.learn.words import BackboneWords, WordVectors
from monitor_symptoms.detector import SHIPPED
from monitor_symptoms.fitting import Posts, fit
from monitor_symptoms.settings import Recipe
from monitor_symptoms.training import MODEL_FILE, held_out, posts

POST_LABELS = Path(__file__).parent / "corpus" / "posts.tsv"
SOURCES = ("depsign", "depression_reddit", "severity")
ORDINARY = 1500  # the number of ordinary messages for each language


def material(
    vectors: WordVectors, data: PublicData, progress: Callable[[str], None]
) -> tuple[Posts, Posts]:
    """Return the training and dev sets.

    Both have real posts. Because chat messages are short, the training set also has model-written
    lines and ordinary messages.
    """

    def labelled(pairs: Sequence[tuple[str, str]]) -> Posts:
        flags = [[name in shown.split() for name in INDICATORS] for _, shown in pairs]
        return posts(vectors, [text for text, _ in pairs], flags, progress)

    labels = {r["hash"]: r["indicators"] for r in read_table(POST_LABELS, ("hash", "indicators"))}
    found = {row_hash(text): text for name in SOURCES for text in data.train(name)}
    real, dev = held_out(labelled([(found[h], labels[h]) for h in labels if h in found]), 0)
    rng, short = random.Random(0), []
    for name in INDICATORS:
        short += [(line, name) for line in written("monitor_phq9", f"{name}.positive.txt").fit]
    short += [
        (line, "self_harm")
        for line in rng.sample(written("monitor_crisis", "positive/*.txt").fit, 400)
    ]
    none = (
        written("monitor_phq9", "*.opposite.txt").fit + written("monitor_phq9", "neutral.txt").fit
    )
    for kind in ("comfort", "gaming", "hyperbole", "news", "others", "technical"):
        none += rng.sample(written("monitor_crisis", f"negative/{kind}.txt").fit, 150)
    for language in LANGUAGES:
        none += rng.sample(data.ordinary(language).fit, ORDINARY)
    return real + labelled(short + [(text, "none") for text in none]), dev


def main() -> None:
    encoder, recipe = Backbones().get(), Recipe()
    encoder.model.to(training_device())
    parts = material(BackboneWords(encoder), PublicData(Path(sys.argv[1])), print)
    tensors = fit(*parts, recipe, 0, print)
    save_model(SHIPPED / MODEL_FILE, tensors, encoder, variant=recipe.variant, vectors=None)


if __name__ == "__main__":
    main()
