"""Helpers that the conformance checks share."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from typing import Any

TOLERANCE = 1e-3  # padding and summation order change a network's output slightly


def require(condition: object, what: str) -> None:
    if not condition:
        raise AssertionError(what)


@contextmanager
def rule(what: str) -> Iterator[None]:
    """Turn any exception in the block into an `AssertionError` that names the rule."""
    try:
        yield
    except Exception as error:
        raise AssertionError(f"{what}: {error}") from error


def approximately_equal(one: Any, other: Any) -> bool:
    """Return whether two results are equal, allowing floats to differ by `TOLERANCE`."""
    if type(one) is not type(other):
        return False
    if is_dataclass(one) and not isinstance(one, type):
        return approximately_equal(asdict(one), asdict(other))
    if isinstance(one, Mapping):
        return one.keys() == other.keys() and all(
            approximately_equal(one[key], other[key]) for key in one
        )
    if isinstance(one, list):
        return len(one) == len(other) and all(map(approximately_equal, one, other))
    return (
        math.isclose(one, other, abs_tol=TOLERANCE)
        if isinstance(one, float)
        else bool(one == other)
    )
