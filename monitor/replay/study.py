"""Replays one system over one corpus, for `monitor replay` and for notebooks."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from monitor.config import Config
from monitor.config.editions import DEFAULT_EDITION, Edition
from monitor.engine.marks import telling_words
from monitor.plugin_api.detection import Detector, Policy
from monitor.plugin_api.errors import InputError, fail_on
from monitor.plugin_api.registry import Registry
from monitor.replay import run
from monitor.replay.cache import cache_file
from monitor.replay.corpus import Corpus, load_corpus
from monitor.replay.decisions import decision_rows, write_decisions
from monitor.replay.intervals import lines_of
from monitor.replay.manifest import manifest_of, write_json
from monitor.replay.metrics import Metrics, alert_metrics, task_metrics, trivial_predictions
from monitor.replay.predictions import Prediction, classes_given, gives_classes, prediction_of
from monitor.replay.report import write_report
from monitor.replay.selection import systems_of
from monitor.replay.systems import System
from monitor.replay.timelines import Timeline, quoted, timelines

log = logging.getLogger(__name__)
File = str | PathLike[str]


@dataclass(frozen=True, repr=False)
class Study:
    """The results of one replay."""

    name: str
    corpus: Corpus
    edition: Edition
    outcomes: list[run.Outcome]
    predictions: dict[str, Prediction]
    detailed: bool
    timelines: dict[str, list[Timeline]]
    failures: Counter[str]
    record: dict[str, Any]

    @property
    def metrics(self) -> Metrics:
        """The contents of metrics.json. It is empty if there are no gold labels."""
        return self._alert_metrics | self._task_metrics

    @cached_property
    def _alert_metrics(self) -> Metrics:
        gold = self.corpus.gold
        return alert_metrics(self.predictions, gold, self.edition) if gold else {}

    @cached_property
    def _task_metrics(self) -> Metrics:
        gold = self.corpus.gold
        return task_metrics(self.predictions, gold, self.edition) if gold else {}

    @property
    def decisions(self) -> list[dict[str, object]]:
        """The rows of decisions.csv, ready for `pandas.DataFrame`."""
        return decision_rows(self.outcomes, self.predictions, self.detailed)

    def save(self, folder: File) -> None:
        """Write the decisions, the metrics, run.json and the report into `folder`."""
        (out := Path(folder)).mkdir(mode=0o700, parents=True, exist_ok=True)
        write_decisions(out, self.outcomes, self.predictions, self.detailed)
        # Remove an earlier run's file, which could be mistaken for this run's.
        (out / "metrics.json").unlink(missing_ok=True)
        write_json(out / "run.json", self.record)
        gold, lines, further = self.corpus.gold, [], {}
        if gold:
            write_json(out / "metrics.json", self.metrics)
            predictions = {self.name: self.predictions} | trivial_predictions(
                list(self.predictions)
            )
            lines = lines_of(predictions, gold.at_risk, self.edition, self.record["seed"])
            alerts = self._alert_metrics
            further = {
                name: v for name, v in self.metrics.items() if (name, v) not in alerts.items()
            }
        notes = [f"Incomplete: {cause} ({n:,} messages)" for cause, n in self.failures.items()]
        systems = {self.name: self.outcomes}
        write_report(
            out, systems, lines, self.timelines, gold, self.edition, self.record, notes, further
        )


def run_study(
    system: System,
    corpus: Corpus,
    edition: Edition,
    cache: bool = True,
    show_text: bool = False,
    seed: int = 0,
    progress: run.Progress = lambda *_: None,
    out: Path | None = None,
) -> Study:
    """Replay the corpus with the system, and return the results."""
    gold, engine = corpus.gold, system.engine(out)
    detailed = system.research or bool(gold and gold.kind != "binary")
    engine.least_lookback = int(detailed or show_text)  # an assessment has the rationale
    with engine:
        file = cache_file(system.config) if cache else None
        done = run.replay(engine, corpus.users, system.community, file, progress)
        shown = timelines(done.outcomes, gold)
        if show_text:
            shown = quoted(
                shown, corpus.users, lambda t: telling_words(engine, t, engine.read([t])[0])
            )
    classes: Sequence[str] = classes_given(done.outcomes) if detailed else ()
    if gold and gold.kind in ("classes", "shares"):
        classes = gold.classes if gives_classes(done.outcomes, gold.classes) else ()
        if not classes:
            log.warning("no detector gives the gold file's classes, so only alerts are measured")
    predictions = {o.user: prediction_of(o, classes, edition.ranked_after) for o in done.outcomes}
    weights = {name: plugin.info for name, plugin in engine.plugins.items()}
    record = manifest_of(corpus, [system], weights, edition, seed, usage=engine.usage)
    return Study(
        system.name,
        corpus,
        edition,
        done.outcomes,
        predictions,
        detailed,
        shown,
        done.failures,
        record,
    )


def single_system(systems: Sequence[System]) -> System:
    """Return the single system, or raise `InputError` if the options describe several."""
    if len(systems) > 1:
        raise InputError("replay takes one value for each setting; `monitor compare` takes several")
    return systems[0]


def replay(
    messages: File,
    gold: File | None = None,
    *,
    detectors: Sequence[str | type[Detector]] | str = (),
    policy: str | type[Policy] | None = None,
    models: Mapping[str, File] | None = None,
    research: bool = False,
    edition: str = DEFAULT_EDITION,
    gold_column: str | None = None,
    mildest: str | None = None,
    config: File | None = None,
    cache: bool = True,
    out: File | None = None,
    show_text: bool = False,
    seed: int = 0,
    progress: Callable[[str, int, int], None] = lambda *_: None,
) -> Study:
    """Do what `monitor replay` does, and return the results.

    A detector or policy may be given as a class, which no plugin needs to have registered.
    `out` is the folder in which a detector such as `llm` keeps its answers for the next run.
    """
    registry = Registry()

    def named(plugin: str | type[Any], kind: dict[str, Any]) -> str:
        if not isinstance(plugin, str):
            kind[plugin.name] = plugin
        return plugin if isinstance(plugin, str) else str(plugin.name)

    detector_list = [detectors] if isinstance(detectors, str) else detectors
    group = "+".join(named(detector, registry.detectors) for detector in detector_list)
    policies = [named(policy, registry.policies)] if policy else []
    settings = Config.load(Path(config) if config else None, registry)
    folders = {name: Path(folder) for name, folder in (models or {}).items()}
    systems = systems_of(
        settings, registry, [group] if group else [], policies, folders, None, research
    )
    rules, labels = settings.edition(edition), Path(gold) if gold else None
    corpus = load_corpus(Path(messages), settings, registry, labels, rules, gold_column, mildest)
    system, folder = single_system(systems), Path(out) if out else None
    study = run_study(system, corpus, rules, cache, show_text, seed, progress, folder)
    fail_on(study.failures)
    return study
