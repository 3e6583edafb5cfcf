"""Measures of agreement between columns of labels. None stands for a missing label."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from nltk.metrics.agreement import AnnotationTask

Row = Sequence[str | None]


def _task(rows: Sequence[Row]) -> Any:
    return AnnotationTask(
        (person, item, label)
        for item, row in enumerate(rows)
        for person, label in enumerate(row)
        if label is not None
    )


def pairwise(rows: Sequence[Row], one: int, other: int) -> float | None:
    """Return the share of equal labels, over the rows that both columns have labelled."""
    both = [row for row in rows if None not in (row[one], row[other])]
    return float(_task(both).Ao(one, other)) if both else None


def fleiss_kappa(rows: Sequence[Row]) -> float | None:
    """Return Fleiss' kappa over the fully labelled rows, or None if only one class was used."""
    task = _task([row for row in rows if None not in row])
    # Fleiss' kappa is Scott's pi for several people. NLTK's `multi_kappa` is another measure.
    return float(task.pi()) if len(task.K) > 1 else None


def krippendorff_alpha(rows: Sequence[Row]) -> float | None:
    """Return Krippendorff's alpha for nominal classes, over the rows with at least two labels."""
    task = _task([row for row in rows if len(row) - row.count(None) > 1])
    return float(task.alpha()) if len(task.K) > 1 else None


def majority(row: Row) -> str | None:
    """Return the label with more than half of the row's votes, or None if there is none."""
    counts = Counter(label for label in row if label is not None)
    return next((label for label, n in counts.items() if 2 * n > counts.total()), None)
