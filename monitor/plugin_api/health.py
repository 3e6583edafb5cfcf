"""Holds the service's current problems. Each change is logged once."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Mapping

from monitor.plugin_api.problems import Problem, ProblemKind, Severity

log = logging.getLogger(__name__)


class Health:
    """Problems by subject, such as "source telegram". Any thread may use it."""

    COUNTED = ("accepted", "dropped", "delivered", "undelivered")

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._problems: dict[str, Problem] = {}
        self._since: dict[str, float] = {}
        self._lock = threading.RLock()

    @property
    def problems(self) -> dict[str, Problem]:
        """A copy of the current problems, the most severe first."""
        with self._lock:
            return dict(sorted(self._problems.items(), key=lambda p: (-p[1].severity, p[0])))

    def subjects(self, *kinds: ProblemKind) -> list[str]:
        return [subject for subject, problem in self.problems.items() if problem.kind in kinds]

    def failing(self, grace_seconds: float) -> dict[str, Problem]:
        """Return the critical problems, and the vital ones that have outlasted the grace period."""
        with self._lock:
            start = time.monotonic() - grace_seconds
            return {
                subject: problem
                for subject, problem in self.problems.items()
                if problem.severity is Severity.CRITICAL
                or (problem.severity is Severity.VITAL and self._since[subject] <= start)
            }

    def report(self, subject: str, problem: Problem | None) -> None:
        """Set a subject's problem, or clear it with None."""
        with self._lock:
            before = self._problems.get(subject)
            if problem == before:
                return
            if problem is None:
                del self._problems[subject], self._since[subject]
                log.info("%s: working again", subject)
                return
            # Time spent as a warning does not count towards the grace period.
            if before is None or before.severity is Severity.WARNING:
                self._since[subject] = time.monotonic()
            self._problems[subject] = problem
            log.error("%s: %s", subject, problem)

    def replace(self, kind: ProblemKind, problems: Mapping[str, Problem]) -> None:
        """Report every problem of one kind at once, and clear those that are not among them."""
        with self._lock:
            for subject in {*self.subjects(kind), *problems}:
                self.report(subject, problems.get(subject))
