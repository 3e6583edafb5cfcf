"""Learning curves for entropy sampling and random sampling, simulated with gold labels."""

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
    """Return the macro-F1 on `test` after each of `sizes` labelled rows, for both strategies."""
    learner = Learner(pool.items)
    unseen = learner.scaled(test.items)

    def scores(by_entropy: bool, repeat: int) -> list[float]:
        answers: dict[int, list[str]] = {}
        offers, found = learner.offers(lambda: answers, sizes.step, seed + repeat, by_entropy), []
        for _ in sizes:
            answers |= {row: [str(pool.labels[row])] for row in islice(offers, sizes.step)}
            models = learner.fitted(answers)
            only = next(iter(answers.values()))  # predicted until a second class has been seen
            predicted = models[0].predict(unseen) if models else only * len(unseen)
            found.append(f1_score(test.labels, list(map(int, predicted)), average="macro"))
        progress("by entropy" if by_entropy else "at random", repeat + 1, REPEATS)
        return found

    return {
        name: np.array([scores(name == "entropy", repeat) for repeat in range(REPEATS)])
        for name in ("entropy", "random")
    }


def plotted(sizes: Sequence[int], found: Curves) -> str:
    """Return the curves as an SVG chart."""
    title = f"Mean and standard deviation of {REPEATS} runs"
    with chart(title, "Rows labelled", "Macro-F1 on held-out rows") as drawn:
        for name, runs in found.items():
            mean, std = runs.mean(0), runs.std(0, ddof=1)
            drawn.axes.plot(sizes, mean, marker=".", label=f"{name} picks")
            drawn.axes.fill_between(sizes, mean - std, mean + std, alpha=0.15)
    return drawn.svg
