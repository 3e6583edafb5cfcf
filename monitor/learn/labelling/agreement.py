"""How far several columns of labels agree. None is a label that was not given."""

from collections import Counter
from collections.abc import Sequence

Row = Sequence[str | None]


def _given(row: Row) -> Counter[str]:
    return Counter(label for label in row if label is not None)


def _like_pairs(counts: Counter[str]) -> int:
    return sum(count * (count - 1) for count in counts.values())


def pairwise(rows: Sequence[Row], one: int, other: int) -> float | None:
    same = [row[one] == row[other] for row in rows if None not in (row[one], row[other])]
    return sum(same) / len(same) if same else None


def fleiss_kappa(rows: Sequence[Row]) -> float | None:
    """Over the rows that everyone labelled. None where only one class was used."""
    full = [_given(row) for row in rows if None not in row]
    totals = sum(full, Counter[str]())
    if len(totals) < 2:
        return None
    observed = sum(map(_like_pairs, full)) / totals.total() / (len(rows[0]) - 1)
    expected = sum((count / totals.total()) ** 2 for count in totals.values())
    return (observed - expected) / (1 - expected)


def krippendorff_alpha(rows: Sequence[Row]) -> float | None:
    """For classes without an order, over the rows that at least two labelled."""
    units = [counts for counts in map(_given, rows) if counts.total() > 1]
    totals = sum(units, Counter[str]())
    if len(totals) < 2:
        return None
    size = totals.total()
    observed = sum(_like_pairs(counts) / (counts.total() - 1) for counts in units) / size
    expected = _like_pairs(totals) / size / (size - 1)
    return (observed - expected) / (1 - expected)


def majority(row: Row) -> str | None:
    """The label that more than half of those given name."""
    counts = _given(row)
    return next((label for label, n in counts.items() if 2 * n > counts.total()), None)
