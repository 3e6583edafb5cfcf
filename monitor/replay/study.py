"""Replays one system over one corpus, for `monitor replay` and for notebooks."""

from collections import Counter
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from monitor.config.editions import Edition
from monitor.engine.marks import telling_words
from monitor.replay import run
from monitor.replay.cache import cache_file
from monitor.replay.corpus import Corpus
from monitor.replay.emissions import Emissions, Meter, measuring
from monitor.replay.intervals import lines_of
from monitor.replay.manifest import manifest_of
from monitor.replay.metrics import trivial_predictions
from monitor.replay.report import write_report
from monitor.replay.results import Result, is_detailed
from monitor.replay.systems import System
from monitor.replay.timelines import Timeline, quoted, timelines

File = str | PathLike[str]


@dataclass(frozen=True)
class RunOptions:
    """How to run systems. None of it changes their decisions."""

    cache: bool = True
    show_text: bool = False
    seed: int = 0
    progress: run.Progress = lambda *_: None
    out: Path | None = None  # where a research-only detector may keep files
    meter: Meter | None = None

    def cache_file(self, system: System) -> Path | None:
        # A cached reading would make a system look cheaper than it is.
        return cache_file(system.config) if self.cache and not self.meter else None


@dataclass(frozen=True, repr=False)
class Study(Result):
    """The results of one replay."""

    timelines: dict[str, list[Timeline]]
    failures: Counter[str]
    record: dict[str, Any]
    emissions: Emissions

    def save(self, folder: File) -> None:
        """Write the decisions, the scores, the metrics, run.json and the report into `folder`."""
        self.write(out := Path(folder))
        lines = []
        if self.gold:
            predictions = {self.name: self.predictions} | trivial_predictions([*self.predictions])
            lines = lines_of(predictions, self.gold.at_risk, self.edition, self.record["seed"])
        notes = [("Incomplete", f"{cause} ({n:,} messages)") for cause, n in self.failures.items()]
        write_report(out, [self], lines, self.timelines, self.record, self.emissions, notes)


def run_study(system: System, corpus: Corpus, edition: Edition, options: RunOptions) -> Study:
    """Replay the corpus with the system, and return the results."""
    gold, engine = corpus.gold, system.engine(options.out)
    detailed = is_detailed(system.research, gold)
    engine.least_lookback = int(detailed or options.show_text)  # an assessment has the rationale
    emissions: Emissions = {}
    with measuring(options.meter, emissions, system.name), engine:
        file, progress = options.cache_file(system), options.progress
        done = run.replay(engine, corpus.users, system.community, file, progress, system.weights)
        shown = timelines(done.outcomes, gold)
        if options.show_text:
            shown = quoted(
                shown, corpus.users, lambda t: telling_words(engine, t, engine.read([t])[0])
            )
    weights = {name: plugin.info for name, plugin in engine.plugins.items()}
    record = manifest_of(corpus, [system], weights, edition, options.seed, usage=engine.usage)
    study = Study(
        system.name, done.outcomes, gold, edition, detailed, shown, done.failures, record, emissions
    )
    study.warn_if_without_classes()
    return study
