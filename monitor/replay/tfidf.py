"""A baseline that a trained detector should beat: logistic regression on TF-IDF."""

from array import array
from collections.abc import Mapping

import numpy as np

from monitor.plugin_api.readers import Histories
from monitor.replay.folds import Folds
from monitor.replay.run import Outcome

MAX_TRAINING_MESSAGES = 100_000  # the most messages to train on
# Smooths the running mean, as if each user had first written this many neutral messages.
PRIOR_MESSAGES = 3


def tfidf_risks(users: Histories, at_risk: Mapping[str, bool], folds: Folds) -> dict[str, Outcome]:
    """Score each fold with a model trained on the others. Risk is from the running mean logit."""
    # These take a second to import, and only a comparison needs them.
    from scipy.special import expit
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
    from sklearn.linear_model import LogisticRegression

    sizes = np.array([len(rows) for rows in users.values()])
    texts = (row.text for rows in users.values() for row in rows)
    counts = HashingVectorizer(n_features=2**16, alternate_sign=False, norm=None).transform(texts)
    labels = np.repeat([at_risk[user] for user in users], sizes)
    logits = np.zeros(len(labels))
    for fold in folds:
        held_out = np.repeat([user in fold for user in users], sizes)
        training_rows = np.flatnonzero(~held_out)
        training_rows = np.concatenate(
            [
                part[:: len(part) * 2 // MAX_TRAINING_MESSAGES + 1]
                for part in (
                    training_rows[labels[training_rows]],
                    training_rows[~labels[training_rows]],
                )
            ]
        )
        weighting = TfidfTransformer(sublinear_tf=True).fit(counts[training_rows])
        model = LogisticRegression(class_weight="balanced", solver="liblinear", random_state=0)
        model.fit(weighting.transform(counts[training_rows]), labels[training_rows])
        logits[held_out] = model.decision_function(weighting.transform(counts[held_out]))
    outcomes = {}
    for user, own in zip(users, np.split(logits, sizes.cumsum()[:-1]), strict=True):
        risks = array(
            "d", expit(own.cumsum() / (np.arange(len(own)) + 1 + PRIOR_MESSAGES)).round(6)
        )
        times, signs = [row.time for row in users[user]], array("d", expit(own))
        outcomes[user] = Outcome(user, times, signs, risks, risks, readings={"tfidf": signs})
    return outcomes
