"""What is wrong right now. Each change is logged once, however often it is reported."""

import logging

log = logging.getLogger(__name__)


class Health:
    def __init__(self) -> None:
        self.problems: dict[str, str] = {}

    def report(self, subject: str, problem: str | None) -> None:
        if problem is None:
            if self.problems.pop(subject, None):
                log.info("%s: working again", subject)
        elif self.problems.get(subject) != problem:
            self.problems[subject] = problem
            log.error("%s: %s", subject, problem)
