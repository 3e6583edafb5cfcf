"""How fast a model learns from rows picked by entropy and by chance, with gold labels answering."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score

from monitor.files.charts import chart
from monitor.learn.labelling.active import Features, Learner
from monitor.learn.supervised import Labelled

REPEATS = 10
Curves = dict[str, NDArray[np.float64]]  # macro-F1: a row for each repeat, a column for each size


def curves(
    pool: Labelled[Features],
    test: Labelled[Features],
    sizes: range,
    seed: int,
    progress: Callable[[str, int, int], None],
) -> Curves:
    learner = Learner(pool.items)
    unseen = learner.scaled(test.items)

    def scores(by_entropy: bool, repeat: int) -> list[float]:
        answers: dict[int, list[str]] = {}
        offers, found = learner.offers(lambda: answers, sizes.step, seed + repeat, by_entropy), []
        for _ in sizes:
            answers |= {row: [str(pool.labels[row])] for row in islice(offers, sizes.step)}
            models = learner.fitted(answers)
            only = next(iter(answers.values()))  # until a second class has been seen
            called = models[0].predict(unseen) if models else only * len(unseen)
            found.append(f1_score(test.labels, list(map(int, called)), average="macro"))
        progress("by entropy" if by_entropy else "at random", repeat + 1, REPEATS)
        return found

    return {
        name: np.array([scores(name == "entropy", repeat) for repeat in range(REPEATS)])
        for name in ("entropy", "random")
    }


def plotted(sizes: Sequence[int], found: Curves) -> str:
    title = f"Mean and standard deviation of {REPEATS} runs"
    with chart(title, "Rows labelled", "Macro-F1 on held-out rows") as drawn:
        for name, runs in found.items():
            mean, spread = runs.mean(0), runs.std(0, ddof=1)
            drawn.axes.plot(sizes, mean, marker=".", label=f"{name} picks")
            drawn.axes.fill_between(sizes, mean - spread, mean + spread, alpha=0.15)
    return drawn.svg
