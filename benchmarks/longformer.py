"""The Longformer's tables: python benchmarks/longformer.py DATA"""

import random
from collections.abc import Mapping, Sequence

import numpy as np
from imblearn.over_sampling import SMOTE
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import SVC

from common import data_argument, heading, row
from monitor.learn.backbones import Backbones
from monitor.learn.corpora import PublicData
from monitor.learn.supervised import Part, encoded
from monitor_longformer.body import Body
from monitor_longformer.composed import compose
from monitor_longformer.fitting import fit
from monitor_longformer.network import Network
from monitor_longformer.settings import Recipe
from monitor_longformer.training import material
from papers import SEEDS, Labels, compare, note, simple_baselines, splits, spread

LONG_HISTORIES = 32  # for each position; half hold a post of the mildest class


def paper_baselines(train: Part, test: Part) -> dict[str, list[Labels]]:
    """On TF-IDF without stop words, oversampled with SMOTE."""
    vectoriser = TfidfVectorizer(stop_words="english", min_df=2)
    known, new = vectoriser.fit_transform(train.texts), vectoriser.transform(test.texts)
    found: dict[str, list[Labels]] = {}
    for seed in SEEDS:
        rows, labels = SMOTE(random_state=seed).fit_resample(known, train.labels)
        for name, model in {
            "Naive Bayes": MultinomialNB(),
            "Random forest": RandomForestClassifier(random_state=seed),
            "SVM": SVC(kernel="linear"),
            "Gradient boosting": GradientBoostingClassifier(max_features=0.2, random_state=seed),
        }.items():
            found.setdefault(name, []).append(model.fit(rows, labels).predict(new))
    return found


def by_class(
    classes: Sequence[str], gold: Sequence[int], systems: Mapping[str, list[Labels]]
) -> None:
    tables = [
        np.mean([precision_recall_fscore_support(gold, r, zero_division=0)[:3] for r in runs], 0)
        for runs in systems.values()
    ]
    print()
    heading("Precision / recall / F1", *systems)
    for number, name in enumerate(classes):
        row(name, *(" / ".join(f"{value:.2f}" for value in table[:, number]) for table in tables))


def long_context(body: Body, networks: Sequence[Network], test: Part, talk: list[str]) -> None:
    """The same test posts, alone and in everyday talk that fills the model's 4,096 tokens."""
    rng, room = random.Random(0), body.max_tokens - 2
    posts, gold = [], []
    for grave in (False, True):
        pool = [t for t, n in zip(test.texts, test.labels, strict=True) if bool(n) == grave]
        posts += rng.sample(pool, LONG_HISTORIES // 2)
        gold += [grave] * (LONG_HISTORIES // 2)
    versions = {"Alone": posts} | {
        name: [compose(post, rng.sample(talk, 600), body.size, room, place)[0] for post in posts]
        for name, place in (("At the start", 0), ("In the middle", 0.5), ("At the end", 1))
    }
    print()
    heading("The post", "AUC, graver against minimum", "Graver ones found", "Minimum ones flagged")
    for name, texts in versions.items():
        items = body.encode(texts)
        chances = [network.probabilities(items).numpy() for network in networks]
        flagged = np.array([c.argmax(1) > 0 for c in chances])
        shares = (f"{flagged[:, np.equal(gold, grave)].mean():.0%}" for grave in (True, False))
        row(name, spread([roc_auc_score(gold, 1 - c[:, 0]) for c in chances]), *shares)


def main() -> None:
    data, encoder, recipe = data_argument(), Backbones().get(), Recipe()
    corpus, test = splits(data, "severity")
    body = Body(encoder, recipe.layers)
    parts = material(
        body, corpus, PublicData(data.folder).train("everyday_reddit_en"), recipe, note
    )
    networks = [Network.restored(body, fit(body, *parts, recipe, seed, note)) for seed in SEEDS]
    items = encoded(body.encode, note, test).items
    systems = {"`longformer`": [n.probabilities(items).argmax(1).numpy() for n in networks]}
    systems |= paper_baselines(corpus.train, test)
    compare("severity", test.labels, systems | simple_baselines(encoder, corpus.train, test))
    by_class(corpus.classes, test.labels, systems)
    long_context(body, networks, test, [text for text, _ in data.posts("everyday_reddit_en")])


if __name__ == "__main__":
    main()
