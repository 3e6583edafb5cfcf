"""Rebuilds the shipped model: python -m monitor_pgnlc.rebuild DATA"""

import random
import sys
from functools import partial
from pathlib import Path

from torch import Tensor

from monitor import LANGUAGES
from monitor.learn.backbones import Backbones
from monitor.learn.corpora import PublicData
from monitor.learn.encoder import Encoder
from monitor.learn.files import save_model
from monitor.learn.fitting import report
from monitor.learn.histories import TrainingPart
from monitor.learn.review_samples import review_samples
from monitor.learn.supervised import Labelled, encoded, read_corpus
from monitor_pgnlc.detector import Pgnlc
from monitor_pgnlc.documents import Document, documents, history_documents
from monitor_pgnlc.fitting import fit
from monitor_pgnlc.graph import build
from monitor_pgnlc.settings import Recipe
from monitor_pgnlc.training import MODEL_FILE

# Two layers, as `longformer` has, so that the two share their encodings.
RECIPE = Recipe(layers=2, epochs=4, correct_from=1)
SAMPLES = 250  # see `review_samples`


def histories(encoder: Encoder, source: TrainingPart, count: int) -> Labelled[Document]:
    samples = review_samples(source, count, random.Random(0))
    return Labelled(history_documents(encoder, samples.items, RECIPE.layers), samples.labels)


def fitted(
    encoder: Encoder, train: Labelled[Document], dev: Labelled[Document]
) -> dict[str, Tensor]:
    graph = build([document.words for document in train.items])
    return fit(encoder, train, dev, graph, RECIPE, 0, report).tensors


def main() -> None:
    data, encoder = PublicData(Path(sys.argv[1])), Backbones(int8=True).get()
    corpus = read_corpus(data.training("depression_reddit", Pgnlc.shipped))
    encode = partial(documents, encoder, top=RECIPE.layers)
    train, dev = (encoded(encode, report, part) for part in (corpus.train, corpus.dev))
    train += histories(encoder, TrainingPart(data, "fit"), SAMPLES)
    about = {"classes": corpus.classes, "languages": LANGUAGES, "layers": RECIPE.layers}
    save_model(Pgnlc.shipped / MODEL_FILE, fitted(encoder, train, dev), encoder, **about)


if __name__ == "__main__":
    main()
