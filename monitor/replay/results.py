"""What one system decided on one corpus, and the files that hold it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from monitor.config.editions import Edition
from monitor.files.gold import Gold
from monitor.replay.decisions import (
    DECISIONS,
    RANKINGS,
    REASONS,
    SCORES,
    decision_rows,
    score_tables,
    write_decisions,
)
from monitor.replay.manifest import write_json
from monitor.replay.metrics import Metrics, alert_metrics, task_metrics
from monitor.replay.predictions import Prediction, classes_given, gives_classes, prediction_of
from monitor.replay.run import Outcome

log = logging.getLogger(__name__)
METRICS = "metrics.json"
RESULT_FILES = (DECISIONS, RANKINGS, REASONS, SCORES, METRICS)


def is_detailed(research: bool, gold: Gold | None) -> bool:
    """Return whether decisions.csv gets the columns for tasks that are not binary."""
    return research or bool(gold and gold.kind != "binary")


@dataclass(frozen=True, repr=False)
class Result:
    name: str
    outcomes: list[Outcome]
    gold: Gold | None
    edition: Edition
    detailed: bool

    @property
    def metrics(self) -> Metrics:
        """The contents of metrics.json. It is empty if there are no gold labels."""
        alerts = alert_metrics(self.predictions, self.gold, self.edition) if self.gold else {}
        return alerts | self.task_metrics

    @cached_property
    def task_metrics(self) -> Metrics:
        """The metrics for classes, soft labels and rankings."""
        return task_metrics(self.predictions, self.gold, self.edition) if self.gold else {}

    @property
    def decisions(self) -> list[dict[str, object]]:
        """The rows of decisions.csv, ready for `pandas.DataFrame`."""
        return decision_rows(self.outcomes, self.predictions, self.detailed)

    @property
    def scores(self) -> list[dict[str, object]]:
        """The rows of scores.csv, ready for `pandas.DataFrame`."""
        header, users = score_tables(self.outcomes)
        return [dict(zip(header, row, strict=True)) for rows in users for row in rows]

    @cached_property
    def predictions(self) -> dict[str, Prediction]:
        classes, after = self._classes, self.edition.ranked_after
        return {outcome.user: prediction_of(outcome, classes, after) for outcome in self.outcomes}

    @cached_property
    def _classes(self) -> Sequence[str]:
        if self.gold and self.gold.kind in ("classes", "shares"):
            return self.gold.classes if gives_classes(self.outcomes, self.gold.classes) else ()
        return classes_given(self.outcomes) if self.detailed else ()

    def warn_if_without_classes(self) -> None:
        if self.gold and self.gold.kind in ("classes", "shares") and not self._classes:
            log.warning(
                "%s: no detector gives the gold file's classes, so only alerts are measured",
                self.name,
            )

    def write(self, folder: Path) -> None:
        """Write the `RESULT_FILES` that apply, and remove an earlier run's that do not."""
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_decisions(folder, self.outcomes, self.predictions, self.detailed)
        (folder / METRICS).unlink(missing_ok=True)
        if self.gold:
            write_json(folder / METRICS, self.metrics)
