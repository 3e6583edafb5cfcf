"""Errors whose messages are safe to show, and a safe way to describe all other errors."""

import traceback
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError


class InputError(Exception):
    """Something that the user can fix. Commands print it without a traceback."""


class DeliveryError(Exception):
    """An alert could not be sent, for a reason that is safe to log. It is tried again."""


class UnreachableError(DeliveryError):
    """One person cannot be written to, and trying again would not help."""


class RetryLaterError(DeliveryError):
    """The destination asked for a pause."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"asked to wait {seconds:g} s")
        self.seconds = seconds


def describe(error: BaseException) -> str:
    """Return an error's type and location. Its message is left out, as it may quote a member."""
    if isinstance(error, InputError | DeliveryError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}{place}"


def explain(error: ValidationError, *within: str) -> str:
    """Say which fields are wrong and why, without their values."""
    causes = []
    for item in error.errors()[:5]:
        place = ".".join(str(part) for part in (*within, *item["loc"]))
        cause = "unknown setting" if item["type"] == "extra_forbidden" else item["msg"]
        causes.append(f"{place}: {cause.removeprefix('Value error, ')}".removeprefix(": "))
    return "; ".join(causes)


def fail_on(failures: Mapping[str, int]) -> None:
    """Raise an error if any message failed, so that a failure is never taken for "no risk"."""
    if failures:
        causes = "; ".join(f"{cause} ({count:,} messages)" for cause, count in failures.items())
        raise InputError(f"the results are incomplete: {causes}")
