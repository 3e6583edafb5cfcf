"""What is wrong right now. Each change is logged once, however often it is reported."""

import logging
import time
from collections import Counter

log = logging.getLogger(__name__)


class Health:
    COUNTED = ("accepted", "dropped", "delivered", "undelivered")

    def __init__(self) -> None:
        self.problems: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self._since: dict[str, float] = {}

    def lasting(self, seconds: float) -> list[str]:
        return [s for s, since in self._since.copy().items() if time.monotonic() - since >= seconds]

    def report(self, subject: str, problem: str | None) -> None:
        if problem is None:
            self._since.pop(subject, None)
            if self.problems.pop(subject, None):
                log.info("%s: working again", subject)
        elif self.problems.get(subject) != problem:
            self.problems[subject] = problem
            self._since.setdefault(subject, time.monotonic())
            log.error("%s: %s", subject, problem)
