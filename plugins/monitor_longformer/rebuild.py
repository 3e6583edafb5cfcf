"""Rebuilds the shipped model: python -m monitor_longformer.rebuild DATA"""

import random
import sys
from pathlib import Path

from monitor import LANGUAGES
from monitor.learn.backbones import Backbones
from monitor.learn.corpora import PublicData
from monitor.learn.files import save_model
from monitor.learn.fitting import report
from monitor.learn.histories import TrainingPart
from monitor.learn.review_samples import review_samples
from monitor.learn.supervised import Labelled, read_corpus
from monitor_longformer.body import Body, Encoded
from monitor_longformer.detector import Longformer
from monitor_longformer.fitting import NO_SIGNS, SOME_SIGNS, fit
from monitor_longformer.settings import Recipe
from monitor_longformer.training import MODEL_FILE, material

RECIPE = Recipe(epochs=0)  # adapters do not raise the dev macro-F1 on this data
SAMPLES = 250  # see `review_samples`


def histories(body: Body, source: TrainingPart, count: int) -> Labelled[Encoded]:
    samples = review_samples(source, count, random.Random(0))
    labels = [SOME_SIGNS if at_risk else NO_SIGNS for at_risk in samples.labels]
    return Labelled(body.encode_histories(samples.items), labels)


def main() -> None:
    data, encoder = PublicData(Path(sys.argv[1])), Backbones(int8=True).get()
    body = Body(encoder, RECIPE.layers)
    corpus = read_corpus(data.training("severity", Longformer.shipped))
    train, dev = material(body, corpus, data.train("everyday_reddit_en"), RECIPE, report)
    train += histories(body, TrainingPart(data, "fit"), SAMPLES)
    save_model(
        Longformer.shipped / MODEL_FILE,
        fit(body, train, dev, RECIPE, 0, report),
        encoder,
        classes=corpus.classes,
        languages=LANGUAGES,
        layers=RECIPE.layers,
        by_message=True,
    )


if __name__ == "__main__":
    main()
