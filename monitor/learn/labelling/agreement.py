"""Measures of agreement between columns of labels. None stands for a missing label."""

from collections import Counter
from collections.abc import Sequence

Row = Sequence[str | None]


def _label_counts(row: Row) -> Counter[str]:
    return Counter(label for label in row if label is not None)


def _agreeing_pairs(counts: Counter[str]) -> int:
    return sum(count * (count - 1) for count in counts.values())


def pairwise(rows: Sequence[Row], one: int, other: int) -> float | None:
    """Return the share of equal labels, over the rows that both columns have labelled."""
    same = [row[one] == row[other] for row in rows if None not in (row[one], row[other])]
    return sum(same) / len(same) if same else None


def fleiss_kappa(rows: Sequence[Row]) -> float | None:
    """Return Fleiss' kappa over the fully labelled rows, or None if only one class was used."""
    full = [_label_counts(row) for row in rows if None not in row]
    totals = sum(full, Counter[str]())
    if len(totals) < 2:
        return None
    observed = sum(map(_agreeing_pairs, full)) / totals.total() / (len(rows[0]) - 1)
    expected = sum((count / totals.total()) ** 2 for count in totals.values())
    return (observed - expected) / (1 - expected)


def krippendorff_alpha(rows: Sequence[Row]) -> float | None:
    """Return Krippendorff's alpha for nominal classes, over the rows with at least two labels."""
    units = [counts for counts in map(_label_counts, rows) if counts.total() > 1]
    totals = sum(units, Counter[str]())
    if len(totals) < 2:
        return None
    size = totals.total()
    observed = sum(_agreeing_pairs(counts) / (counts.total() - 1) for counts in units) / size
    expected = _agreeing_pairs(totals) / size / (size - 1)
    return (observed - expected) / (1 - expected)


def majority(row: Row) -> str | None:
    """Return the label with more than half of the row's votes, or None if there is none."""
    counts = _label_counts(row)
    return next((label for label, n in counts.items() if 2 * n > counts.total()), None)
