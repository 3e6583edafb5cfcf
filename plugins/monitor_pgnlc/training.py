"""Implements `monitor train pgnlc`."""

from functools import partial
from pathlib import Path

from monitor import Training
from monitor.files.cells import write_table
from monitor.learn.files import save_model
from monitor.learn.languages import languages_of
from monitor.learn.supervised import Corpus, encoded, read_corpus, training_encoder
from monitor_pgnlc.documents import documents
from monitor_pgnlc.fitting import Fitted, fit
from monitor_pgnlc.graph import build
from monitor_pgnlc.settings import Recipe

MODEL_FILE = "pgnlc.safetensors"
SUSPECTS_FILE = "suspects.csv"


def train(training: Training, recipe: Recipe) -> None:
    corpus, encoder = read_corpus(training), training_encoder(training)
    encode = partial(documents, encoder, top=recipe.layers)
    posts, dev = (encoded(encode, training.progress, part) for part in (corpus.train, corpus.dev))
    graph = build([document.words for document in posts.items])
    fitted = fit(encoder, posts, dev, graph, recipe, training.seed, training.progress)
    save_model(
        training.out / MODEL_FILE,
        fitted.tensors,
        encoder,
        classes=corpus.classes,
        languages=languages_of(corpus.train.texts),
        layers=recipe.layers,
    )
    count = _write_suspects(training.out / SUSPECTS_FILE, corpus, fitted, recipe.clean_from)
    training.progress(f"{count:,} rows may be mislabelled: see {training.out / SUSPECTS_FILE}")


def _write_suspects(path: Path, corpus: Corpus, fitted: Fitted, clean_from: float) -> int:
    """Write the rows whose labels seem wrong, most suspicious first, and return their number.

    These are the rows that the mixture marks as noisy and for which the network predicts another
    class.
    """
    parts = [corpus.train] if corpus.dev_is_apart else [corpus.train, corpus.dev]
    names = [name for part in parts for name in part.names]
    labels = [label for part in parts for label in part.labels]
    rows = [
        (names[n], corpus.classes[labels[n]], corpus.classes[fitted.suggested[n]], n)
        for n in fitted.loss[: len(names)].argsort(descending=True).tolist()
        if fitted.clean[n] <= clean_from and fitted.suggested[n] != labels[n]
    ]
    cells = ([*row, float(1 - fitted.clean[n])] for *row, n in rows)
    write_table(path, ("row", "label", "suggested", "suspicion"), cells)
    return len(rows)
