"""Cross-validates the reviewers' recipes on training data: python benchmarks/recipes.py DATA

Each is scored on the held-out posts of its own set, and on composed members in both languages.
"""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

import monitor_longformer.rebuild as longformer
import monitor_pgnlc.rebuild as pgnlc
from common import data_argument, heading, row
from monitor.learn.backbones import Backbones
from monitor.learn.corpora import PublicData
from monitor.learn.encoder import Encoder
from monitor.learn.histories import TrainingPart
from monitor.learn.supervised import Labelled, encoded, read_corpus
from monitor_longformer.body import Body
from monitor_longformer.fitting import SOME_SIGNS, fit
from monitor_longformer.network import Network as LongformerNetwork
from monitor_longformer.training import material
from monitor_pgnlc.documents import documents
from monitor_pgnlc.network import Network as PgnlcNetwork
from papers import macro_f1, note, spread

FOLDS = 3
HELD_OUT = 100  # see `review_samples`
Trainer = Callable[[Labelled[Any]], Any]  # from training posts to a network


def cross_validate(
    posts: Labelled[Any], trainers: Mapping[str, Trainer], members: Labelled[Any]
) -> None:
    def part(rows: Any) -> Labelled[Any]:
        return Labelled([posts.items[n] for n in rows], [posts.labels[n] for n in rows])

    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    splits = [tuple(map(part, rows)) for rows in folds.split(posts.labels, posts.labels)]
    at_risk = np.isin(members.labels, (1, SOME_SIGNS))
    for name, trainer in trainers.items():
        scores, areas = [], []
        for known, held in splits:
            network = trainer(known)
            found = network.probabilities(held.items).argmax(1).numpy()
            scores.append(macro_f1(np.array(held.labels), found))
            areas.append(roc_auc_score(at_risk, 1 - network.probabilities(members.items)[:, 0]))
        row(name, spread(scores), spread(areas))


def longformer_recipes(data: PublicData, encoder: Encoder) -> None:
    body, corpus = (
        Body(encoder, longformer.RECIPE.layers),
        read_corpus(data.training("severity", Path())),
    )
    train, dev = material(body, corpus, data.train("everyday_reddit_en"), longformer.RECIPE, note)
    size = len(corpus.train.texts)
    posts = Labelled(train.items[:size], train.labels[:size])
    histories = longformer.histories(body, TrainingPart(data, "fit"), longformer.SAMPLES)

    def trained(extra: Labelled[Any], known: Labelled[Any]) -> LongformerNetwork:
        tensors = fit(body, known + extra, dev, longformer.RECIPE, 0, note)
        return LongformerNetwork.restored(body, tensors)

    trainers = {
        "`longformer`, posts": partial(trained, Labelled([], [])),
        "`longformer`, posts and members": partial(trained, histories),
    }
    cross_validate(
        posts, trainers, longformer.histories(body, TrainingPart(data, "tune"), HELD_OUT)
    )


def pgnlc_recipes(data: PublicData, encoder: Encoder) -> None:
    corpus, top = read_corpus(data.training("depression_reddit", Path())), pgnlc.RECIPE.layers
    encode = partial(documents, encoder, top=top)
    posts, dev = (encoded(encode, note, part) for part in (corpus.train, corpus.dev))
    histories = pgnlc.histories(encoder, TrainingPart(data, "fit"), pgnlc.SAMPLES)

    def trained(extra: Labelled[Any], known: Labelled[Any]) -> PgnlcNetwork:
        return PgnlcNetwork.restored(encoder, top, pgnlc.fitted(encoder, known + extra, dev))

    trainers = {
        "`pgnlc`, posts": partial(trained, Labelled([], [])),
        "`pgnlc`, posts and members": partial(trained, histories),
    }
    cross_validate(posts, trainers, pgnlc.histories(encoder, TrainingPart(data, "tune"), HELD_OUT))


def main() -> None:
    data, encoder = PublicData(data_argument().folder), Backbones(int8=True).get()
    heading("Trained on", "Macro-F1 on held-out posts", "AUC on held-out members")
    longformer_recipes(data, encoder)
    pgnlc_recipes(data, encoder)


if __name__ == "__main__":
    main()
