"""Implements `monitor train longformer`."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from monitor import Training
from monitor.learn.files import save_model
from monitor.learn.languages import languages_of
from monitor.learn.supervised import Corpus, Labelled, encoded, read_corpus, training_encoder
from monitor_longformer.body import Body, Encoded
from monitor_longformer.composed import histories
from monitor_longformer.fitting import fit
from monitor_longformer.settings import Recipe

MODEL_FILE = "longformer.safetensors"


def material(
    body: Body, corpus: Corpus, talk: Sequence[str], recipe: Recipe, progress: Callable[[str], None]
) -> tuple[Labelled[Encoded], Labelled[Encoded]]:
    """Return the training and dev sets.

    Composed histories are filled with the everyday texts in `talk`, or else with the mildest posts.
    """
    posts = corpus.train
    filler = talk or [text for text, n in zip(posts.texts, posts.labels, strict=True) if n == 0]
    long, places = histories(posts, filler, body.size, body.max_tokens - 2, recipe.composed)
    both = encoded(body.encode, progress, posts, long)
    pairs = zip(both.items, [None] * len(posts.texts) + [*places], strict=True)
    items = [replace(item, post=place) for item, place in pairs]
    return Labelled(items, both.labels), encoded(body.encode, progress, corpus.dev)


def train(training: Training, recipe: Recipe, talk: Sequence[str] = ()) -> None:
    corpus = read_corpus(training)
    encoder = training_encoder(training)
    body = Body(encoder, recipe.layers)
    parts = material(body, corpus, talk, recipe, training.progress)
    save_model(
        training.out / MODEL_FILE,
        fit(body, *parts, recipe, training.seed, training.progress),
        encoder,
        classes=corpus.classes,
        languages=languages_of(corpus.train.texts),
        layers=recipe.layers,
    )
