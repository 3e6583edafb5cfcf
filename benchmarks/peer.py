"""The defaults beside pyss3, an outside peer: python benchmarks/peer.py DATA

First: pip install --no-deps pyss3==0.6.5 iterative-stratification cython six
"""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
from pyss3 import SS3

from common import bench, data_argument, heading, row
from monitor import read_gold, read_histories
from monitor.config.editions import DEFAULT_EDITION, built_in
from monitor.learn.corpora import hold_out
from monitor.replay.intervals import lines_of
from monitor.replay.metrics import of_alerts, trivial_predictions
from monitor.replay.predictions import Prediction, prediction_of

SET = "cssrs_en"
EDITION = built_in()[DEFAULT_EDITION]
# The three hyperparameters of pyss3.
GRID = list(product((0.2, 0.45, 0.8), (0.1, 0.5, 1, 2), (0.5, 1, 2)))
MARGINS = (0, 0.25, 0.5, 1, 2, 4, 8, 16)
Texts = Mapping[str, Sequence[str]]


def fitted(users: Texts, gold: Mapping[str, bool]) -> SS3:
    model = SS3()
    model.fit(["\n".join(texts) for texts in users.values()], [str(int(gold[u])) for u in users])
    return model


def leads(model: SS3, users: Texts) -> dict[str, np.ndarray]:
    """After each message, how far the positive class's confidence so far is ahead."""
    sign = np.array([1 if name == "1" else -1 for name in model.get_categories()])
    return {
        user: np.cumsum([sign @ model.classify(text, sort=False) if text else 0 for text in texts])
        for user, texts in users.items()
    }


def calls(ahead: Mapping[str, np.ndarray], margin: float) -> dict[str, Prediction]:
    return {
        u: Prediction(bool((a > margin).any()), int((a > margin).argmax()) + 1)
        for u, a in ahead.items()
    }


def tuned(users: Texts, gold: Mapping[str, bool]) -> tuple[tuple[float, ...], float]:
    """By macro-F1 on a third of the training users."""
    split = hold_out({user: user for user in users}, 1 / 3)
    model, scores = fitted({user: users[user] for user in split.fit}, gold), {}
    truth = np.array([gold[user] for user in split.tune])
    for values in GRID:
        model.set_hyperparameters(*values)
        ahead = leads(model, {user: users[user] for user in split.tune})
        for margin in MARGINS:
            found = of_alerts(
                [*calls(ahead, margin).values()], truth, EDITION, np.ones((1, len(truth)))
            )
            scores[values, margin] = found["macro_f1"][0]
    return max(scores, key=scores.__getitem__)


def main() -> None:
    data = data_argument()
    folder, (test, gold) = data.folder / "streams" / SET / "train", data.stream(SET)
    known, labels = read_histories(folder / "messages.csv"), read_gold(folder / "gold.csv")
    train, unseen = (
        {u: [r.text for r in rows] for u, rows in part.items()} for part in (known, test)
    )
    values, margin = tuned(train, labels)
    model = fitted(train, labels)
    model.set_hyperparameters(*values)
    with bench() as run:
        systems = {"The defaults": {o.user: prediction_of(o) for o in run.replay(test)}}
    systems[f"pyss3 (s, l, p = {values}; margin {margin})"] = calls(leads(model, unseen), margin)
    heading(SET, "Macro-F1", "Minus the defaults'", "ERDE5", "ERDE30", "Minus the defaults'")
    for line in lines_of(systems | trivial_predictions(list(gold)), gold, EDITION, 0):
        f1, *erde = (line.estimates[name].shown() for name in ("macro_f1", "erde5", "erde30"))
        gaps = [
            line.gaps[name].shown("+.3f") if line.gaps else "" for name in ("macro_f1", "erde30")
        ]
        row(line.name, f1, gaps[0], *erde, gaps[1])


if __name__ == "__main__":
    main()
