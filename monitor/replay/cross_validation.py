"""Runs the systems of a comparison, and chooses among a grid's settings by cross-validation.

No setting is tested on the users that it was chosen on, and no retrained model on its own data.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from monitor.config.editions import Edition
from monitor.files.gold import Gold
from monitor.plugin_api.readers import Histories
from monitor.replay.emissions import Emissions, measuring
from monitor.replay.folds import Folds, Retraining, choices, retrained
from monitor.replay.predictions import Prediction
from monitor.replay.results import Result, is_detailed
from monitor.replay.run import Outcome, opened
from monitor.replay.study import RunOptions
from monitor.replay.sweep import Outcomes, sweep
from monitor.replay.systems import System
from monitor.replay.tfidf import tfidf_risks

KEYWORDS, TFIDF = "keywords baseline", "TF-IDF baseline"


def alerts_of(outcomes: Mapping[str, Outcome]) -> dict[str, Prediction]:
    return {user: Prediction(bool(o.raised), o.at_message) for user, o in outcomes.items()}


def _grouped(systems: Iterable[System], key: Callable[[System], Hashable]) -> list[list[System]]:
    groups: dict[Hashable, list[System]] = {}
    for system in systems:
        groups.setdefault(key(system), []).append(system)
    return list(groups.values())


@dataclass
class CrossValidation:
    users: Histories
    gold: Gold
    edition: Edition
    folds: Folds
    metric: str  # the metric by which settings are chosen
    options: RunOptions
    # The results that are fair to report: one for each system or grid.
    headline: list[Result] = field(default_factory=list)
    # The result of each setting of a grid on all users. The best of these is optimistically biased.
    settings: dict[str, dict[str, Prediction]] = field(default_factory=dict)
    # For each grid, the setting that was chosen for each fold, and the best one on all users.
    chosen: dict[str, list[str]] = field(default_factory=dict)
    best: dict[str, str] = field(default_factory=dict)
    weights: dict[str, str | None] = field(default_factory=dict)  # each detector's version
    usage: dict[str, Counter[str]] = field(default_factory=dict)  # by detector, for all systems
    emissions: Emissions = field(default_factory=dict)

    def add(self, systems: Sequence[System], retrain: Retraining) -> None:
        """Run the systems, after retraining the named detectors for each fold."""
        families = _grouped(systems, lambda system: system.family)
        found: dict[str, Outcomes] = {}
        # Systems share the work of their detectors, unless each one's cost is being measured.
        for together in families if self.options.meter else [systems]:
            with measuring(self.options.meter, self.emissions, together[0].family):
                for group in _grouped(together, lambda system: system.engine_key):
                    known = group[0].detector_names
                    names = {own: retrain[name] for name in retrain for own in known.get(name, ())}
                    found |= self._by_fold(group, names) if names else self._run(group, self.users)
        for first, *others in families:
            if others:
                grid = [first, *others]
                self.settings |= {system.name: alerts_of(found[system.name]) for system in grid}
                options = {system.chosen: found[system.name] for system in grid}
                self._choose(f"{first.family}, cross-validated", options, first.research)
            else:
                self._add_result(first.name, found[first.name], first.research)
            self.headline[-1].warn_if_without_classes()

    def add_baselines(self, keywords: System) -> None:
        with measuring(self.options.meter, self.emissions, KEYWORDS):
            self._add_result(KEYWORDS, self._run([keywords], self.users)[keywords.name])
        with measuring(self.options.meter, self.emissions, TFIDF):
            risks = tfidf_risks(self.users, self.gold.at_risk, self.folds)
        by_threshold = {
            f"threshold={threshold:.2f}": {u: o.with_threshold(threshold) for u, o in risks.items()}
            for threshold in np.arange(0.5, 0.9, 0.02)
        }
        self._choose(TFIDF, by_threshold)

    def _add_result(self, name: str, outcomes: Outcomes, research: bool = False) -> None:
        in_order, detailed = (
            [outcomes[user] for user in self.users],
            is_detailed(research, self.gold),
        )
        self.headline.append(Result(name, in_order, self.gold, self.edition, detailed))

    def _choose(self, name: str, options: Mapping[str, Outcomes], research: bool = False) -> None:
        """Add a headline result in which each fold uses the option that is best on the others."""
        predictions = {option: alerts_of(outcomes) for option, outcomes in options.items()}
        held_out = [*self.folds, set[str]()]  # the last choice is made on all users
        *chosen, best = choices(predictions, held_out, self.gold.at_risk, self.edition, self.metric)
        pairs = zip(chosen, self.folds, strict=True)
        self._add_result(name, {u: options[one][u] for one, fold in pairs for u in fold}, research)
        self.chosen[name], self.best[name] = chosen, best

    def _by_fold(self, systems: Sequence[System], names: Retraining) -> dict[str, Outcomes]:
        """Run the systems on each fold, after retraining the named detectors on the other folds."""
        found: dict[str, Outcomes] = {system.name: {} for system in systems}
        for number, fold in enumerate(self.folds):
            self.options.progress("folds", number, len(self.folds))
            known = {user: rows for user, rows in self.users.items() if user not in fold}
            held = {user: rows for user, rows in self.users.items() if user in fold}
            with retrained(systems, names, known, self.gold, self.options.seed) as fitted:
                for name, outcomes in self._run(fitted, held, temporary=names).items():
                    found[name] |= outcomes
        self.options.progress("folds", len(self.folds), len(self.folds))
        return found

    def _run(
        self, systems: Sequence[System], users: Histories, temporary: Collection[str] = ()
    ) -> dict[str, Outcomes]:
        """Run the systems. Nothing is cached if any detectors have `temporary` weights."""
        first, options = systems[0], self.options
        file = None if temporary else options.cache_file(first)
        with first.engine(options.out) as engine, opened(file, engine) as cache:
            engine.least_lookback = int(is_detailed(first.research, self.gold) or options.show_text)
            outcomes = sweep(engine, systems, users, cache, options.progress)
        for name, plugin in engine.plugins.items():
            # Two systems may give one detector different models.
            if name not in temporary and self.weights.setdefault(name, plugin.info) != plugin.info:
                self.weights[f"{name} in {first.name}"] = plugin.info
        for name, counts in engine.usage.items():
            self.usage.setdefault(name, Counter()).update(counts)
        return outcomes
