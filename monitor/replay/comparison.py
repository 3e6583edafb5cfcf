"""Compares systems with each other and with baselines, for `monitor compare`.

Settings are chosen by cross-validation, so none is tested on the users that it was chosen on.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from monitor.config.editions import Edition
from monitor.files.cells import write_table
from monitor.files.gold import Gold
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.readers import Histories
from monitor.replay.cache import cache_file
from monitor.replay.folds import Folds, choices, retrained
from monitor.replay.intervals import Line, lines_of
from monitor.replay.manifest import write_json
from monitor.replay.metrics import trivial_predictions
from monitor.replay.predictions import Prediction
from monitor.replay.report import write_report
from monitor.replay.run import Outcome, Progress, opened
from monitor.replay.selection import systems_of
from monitor.replay.sweep import Outcomes, sweep
from monitor.replay.systems import System
from monitor.replay.tfidf import tfidf_risks
from monitor.replay.timelines import quoted, timelines

KEYWORDS, TFIDF = "keywords baseline", "TF-IDF baseline"


def predictions_of(outcomes: Mapping[str, Outcome]) -> dict[str, Prediction]:
    return {user: Prediction(bool(o.raised), o.at_message) for user, o in outcomes.items()}


@dataclass
class Comparison:
    users: Histories
    gold: Gold
    edition: Edition
    folds: Folds
    metric: str  # the metric by which settings are chosen
    cache: bool
    seed: int
    progress: Progress
    out: Path | None = None  # where a research-only detector may keep files
    # The results that are fair to report: one for each detector and policy, then the baselines.
    headline: dict[str, Outcomes] = field(default_factory=dict)
    # The result of each setting of a grid on all users. The best of these is optimistically biased.
    settings: dict[str, Outcomes] = field(default_factory=dict)
    # For each headline result, the setting that was chosen for each fold.
    chosen: dict[str, list[str]] = field(default_factory=dict)
    weights: dict[str, str | None] = field(default_factory=dict)
    usage: dict[str, Counter[str]] = field(default_factory=dict)  # by detector, for all systems

    def run(self, systems: Sequence[System], retrain: Sequence[str] = ()) -> None:
        if unused := set(retrain).difference(*(s.config.engine.detectors for s in systems)):
            raise InputError(f"--retrain names {min(unused)!r}, which is not among the detectors")
        baseline_run = replace(self, progress=lambda *_: None, headline={}, chosen={}, weights={})
        with ThreadPoolExecutor(1) as thread:  # the baselines run while the models load
            baselines = thread.submit(baseline_run._add_baselines, systems[0])
            self._add(systems, retrain)
            baselines.result()
        self.headline |= baseline_run.headline
        self.chosen |= baseline_run.chosen
        self.weights |= baseline_run.weights

    def _add(self, systems: Sequence[System], retrain: Sequence[str]) -> None:
        found: dict[str, Outcomes] = {}
        for detectors, group in groupby(systems, lambda system: system.config.engine.detectors):
            group_systems, names = list(group), [name for name in detectors if name in retrain]
            found |= (
                self._by_fold(group_systems, names)
                if names
                else self._run(group_systems, self.users)
            )
        for family in dict.fromkeys(system.family for system in systems):
            own = {s.name: found[s.name] for s in systems if s.family == family}
            if len(own) > 1:
                self.settings |= own
                self._choose(f"{family}, cross-validated", own)
            else:
                self.headline |= own

    def _add_baselines(self, template: System) -> None:
        (keywords,) = systems_of(
            template.config, template.registry, ["keywords"], ["threshold threshold=0.9"]
        )
        (self.headline[KEYWORDS],) = self._run([keywords], self.users).values()
        risks = tfidf_risks(self.users, self.gold.at_risk, self.folds)
        by_threshold = {
            f"threshold={threshold:.2f}": {u: o.with_threshold(threshold) for u, o in risks.items()}
            for threshold in np.arange(0.5, 0.9, 0.02)
        }
        self._choose(TFIDF, by_threshold)

    def save(self, out: Path, manifest: Mapping[str, Any], show_text: bool) -> list[Line]:
        """Write comparison.csv, run.json and the report, and return the headline results."""
        predictions = {name: predictions_of(outcomes) for name, outcomes in self.headline.items()}
        predictions |= trivial_predictions(list(self.users))
        count = len(predictions)
        predictions |= {name: predictions_of(outcomes) for name, outcomes in self.settings.items()}
        lines = lines_of(predictions, self.gold.at_risk, self.edition, self.seed)
        rows = [{"headline": int(n < count)} | line.cells() for n, line in enumerate(lines)]
        header = ["system", *(name for name in rows[-1] if name != "system")]
        write_table(out / "comparison.csv", header, ([row.get(n) for n in header] for row in rows))
        write_json(out / "run.json", manifest)
        systems = {name: list(outcomes.values()) for name, outcomes in self.headline.items()}
        shown = timelines(next(iter(systems.values())), self.gold)
        shown = quoted(shown, self.users) if show_text else shown
        notes = [
            f"{name}: chosen by {self.metric} on the other folds; {self._summary(name)}."
            for name in self.chosen
        ]
        write_report(out, systems, lines[:count], shown, self.gold, self.edition, manifest, notes)
        return lines[:count]

    def _summary(self, name: str) -> str:
        counts = Counter(self.chosen[name]).most_common()
        return ", ".join(f"{one} for {count} of {len(self.folds)}" for one, count in counts)

    def _choose(self, name: str, options: Mapping[str, Outcomes]) -> None:
        """Add a headline result in which each fold uses the option that is best on the others."""
        predictions = {option: predictions_of(outcomes) for option, outcomes in options.items()}
        best = choices(predictions, self.folds, self.gold.at_risk, self.edition, self.metric)
        own = {user: one for one, fold in zip(best, self.folds, strict=True) for user in fold}
        self.headline[name] = {user: options[own[user]][user] for user in self.users}
        self.chosen[name] = [one.removeprefix(name.rpartition(",")[0]).strip() for one in best]

    def _by_fold(self, systems: Sequence[System], names: Sequence[str]) -> dict[str, Outcomes]:
        """Run the systems on each fold, after retraining the named detectors on the other folds."""
        found: dict[str, Outcomes] = {system.name: {} for system in systems}
        for number, fold in enumerate(self.folds):
            self.progress("folds", number, len(self.folds))
            known = {user: rows for user, rows in self.users.items() if user not in fold}
            held = {user: rows for user, rows in self.users.items() if user in fold}
            with retrained(systems, names, known, self.gold, self.seed) as fitted:
                for name, outcomes in self._run(fitted, held, temporary=names).items():
                    found[name] |= outcomes
        self.progress("folds", len(self.folds), len(self.folds))
        return found

    def _run(
        self, systems: Sequence[System], users: Histories, temporary: Sequence[str] = ()
    ) -> dict[str, Outcomes]:
        """Run the systems. Nothing is cached if any detectors have `temporary` weights."""
        file = cache_file(systems[0].config) if self.cache and not temporary else None
        with systems[0].engine(self.out) as engine, opened(file, engine) as cache:
            self.weights |= {
                n: plugin.info for n, plugin in engine.plugins.items() if n not in temporary
            }
            outcomes = sweep(engine, systems, users, cache, self.progress)
        for name, counts in engine.usage.items():
            self.usage.setdefault(name, Counter()).update(counts)
        return outcomes
