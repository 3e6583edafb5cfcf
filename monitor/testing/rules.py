"""How a check fails, and when two results count as the same."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from typing import Any

TOLERANCE = 1e-3  # padding and the order of sums move a network's output a little


def require(condition: object, what: str) -> None:
    if not condition:
        raise AssertionError(what)


@contextmanager
def rule(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise AssertionError(f"{what}: {error}") from error


def alike(one: Any, other: Any) -> bool:
    if type(one) is not type(other):
        return False
    if is_dataclass(one) and not isinstance(one, type):
        return alike(asdict(one), asdict(other))
    if isinstance(one, Mapping):
        return one.keys() == other.keys() and all(alike(one[key], other[key]) for key in one)
    if isinstance(one, list):
        return len(one) == len(other) and all(map(alike, one, other))
    return (
        math.isclose(one, other, abs_tol=TOLERANCE)
        if isinstance(one, float)
        else bool(one == other)
    )
