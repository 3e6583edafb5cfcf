"""The baseline that a learned detector must beat: a logistic regression on words."""

from array import array
from collections.abc import Mapping

import numpy as np
from scipy.special import expit
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression

from monitor.plugin_api.readers import Histories
from monitor.replay.folds import Folds
from monitor.replay.run import Outcome

MOST_MESSAGES = 100_000  # to fit on
DOUBT = 3  # as if each user had first written this many messages that say nothing


def tfidf_risks(users: Histories, at_risk: Mapping[str, bool], folds: Folds) -> dict[str, Outcome]:
    """After each message, the mean so far of a model that was fitted on the other folds."""
    sizes = np.array([len(rows) for rows in users.values()])
    texts = (row.text for rows in users.values() for row in rows)
    counts = HashingVectorizer(n_features=2**16, alternate_sign=False, norm=None).transform(texts)
    labels = np.repeat([at_risk[user] for user in users], sizes)
    logits = np.zeros(len(labels))
    for fold in folds:
        held = np.repeat([user in fold for user in users], sizes)
        known = np.flatnonzero(~held)
        known = np.concatenate(
            [
                part[:: len(part) * 2 // MOST_MESSAGES + 1]
                for part in (known[labels[known]], known[~labels[known]])
            ]
        )
        weighting = TfidfTransformer(sublinear_tf=True).fit(counts[known])
        model = LogisticRegression(class_weight="balanced", solver="liblinear", random_state=0)
        model.fit(weighting.transform(counts[known]), labels[known])
        logits[held] = model.decision_function(weighting.transform(counts[held]))
    outcomes = {}
    for user, own in zip(users, np.split(logits, sizes.cumsum()[:-1]), strict=True):
        risks = array("d", expit(own.cumsum() / (np.arange(len(own)) + 1 + DOUBT)).round(6))
        outcomes[user] = Outcome(user, signs=array("d", expit(own)), risks=risks, scores=risks)
    return outcomes
