"""Compares systems with each other and with baselines, for `monitor compare` and for notebooks."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from monitor.config import Config
from monitor.config.editions import Edition
from monitor.files.cells import write_table
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.registry import Registry
from monitor.replay.corpus import Corpus
from monitor.replay.cross_validation import KEYWORDS, TFIDF, CrossValidation
from monitor.replay.emissions import Emissions
from monitor.replay.folds import folds_of
from monitor.replay.intervals import Line, lines_of, shown_metrics
from monitor.replay.manifest import manifest_of
from monitor.replay.metrics import trivial_predictions
from monitor.replay.report import write_report
from monitor.replay.results import RESULT_FILES, Result
from monitor.replay.selection import systems_of
from monitor.replay.study import File, RunOptions
from monitor.replay.systems import System
from monitor.replay.timelines import Timeline, quoted, timelines

MAX_FOLDER_CHARS = 60


@dataclass(frozen=True)
class Method:
    """How settings are chosen, and which detectors are trained again for each fold."""

    folds: int = 5
    metric: str = "macro_f1"
    retrain: Sequence[str] = ()  # each is NAME, or NAME=BACKBONE

    @property
    def backbones(self) -> dict[str, str | None]:
        """The encoder to train each of those detectors from, or None for that of its model."""
        pairs = (text.partition("=") for text in self.retrain)
        return {name: backbone or None for name, _, backbone in pairs}

    def check(self, systems: Sequence[System], edition: Edition) -> None:
        if self.metric not in shown_metrics(edition):
            raise InputError(f"--metric must be one of {', '.join(shown_metrics(edition))}")
        if self.folds < 2:
            raise InputError("--folds must be at least 2")
        if unused := set(self.backbones).difference(*(one.detector_names for one in systems)):
            raise InputError(f"--retrain names {min(unused)!r}, which is not among the detectors")
        taken = {KEYWORDS, TFIDF, *trivial_predictions(())}
        taken |= {f"{system.family}, cross-validated" for system in systems}
        if clashes := taken & {system.name for system in systems}:
            raise InputError(f"the results use the name {min(clashes)!r}; rename that system")


@dataclass(frozen=True, repr=False)
class Comparison:
    """The results of a comparison."""

    systems: dict[str, Result]  # the results that are fair to report, by name
    headline: list[Line]  # their metrics, followed by those of the trivial baselines
    settings: list[Line]  # each setting of a grid on all users, which is optimistically biased
    timelines: dict[str, list[Timeline]]  # of the first system
    record: dict[str, Any]
    emissions: Emissions

    @property
    def table(self) -> list[dict[str, object]]:
        """The rows of comparison.csv, ready for `pandas.DataFrame`."""
        rows = [
            {"system": line.name, "headline": int(lines is self.headline)} | line.cells()
            for lines in (self.headline, self.settings)
            for line in lines
        ]
        return [{name: row.get(name) for name in rows[-1]} for row in rows]

    def save(self, folder: File) -> None:
        """Write comparison.csv, each system's results, run.json and the report into `folder`."""
        (out := Path(folder)).mkdir(mode=0o700, parents=True, exist_ok=True)
        _remove_earlier_systems(out)
        rows = self.table
        write_table(out / "comparison.csv", list(rows[0]), (list(row.values()) for row in rows))
        (out / "systems").mkdir(mode=0o700, exist_ok=True)
        for name, result in self.systems.items():
            result.write(out / "systems" / self.record["folders"][name])
        notes = [(name, self._how_chosen(name)) for name in self.record["chosen"]]
        results = list(self.systems.values())
        write_report(
            out, results, self.headline, self.timelines, self.record, self.emissions, notes
        )

    def _how_chosen(self, name: str) -> str:
        record = self.record
        counts = Counter(record["chosen"][name]).most_common()
        each = ", ".join(f"{one} for {count} of {record['folds']}" for one, count in counts)
        return (
            f"chosen by {record['metric']} on the other folds; {each}. "
            f"The best on all users is {record['best'][name]}."
        )


def run_comparison(
    systems: Sequence[System],
    config: Config,
    registry: Registry,
    corpus: Corpus,
    edition: Edition,
    method: Method,
    options: RunOptions,
) -> Comparison:
    """Run the systems and the baselines, which take their settings from `config`."""
    gold = corpus.gold
    assert gold
    folds = folds_of(gold.at_risk, method.folds, options.seed)
    own, baselines = (
        CrossValidation(corpus.users, gold, edition, folds, method.metric, some)
        for some in (options, replace(options, progress=lambda *_: None))
    )
    (keywords,) = systems_of(config, registry, ["keywords"], ["threshold threshold=0.9"])
    with ThreadPoolExecutor(1) as thread:  # the baselines run while the models load
        running = thread.submit(baselines.add_baselines, keywords)
        if options.meter:  # it measures the whole machine
            running.result()
        own.add(systems, method.backbones)
        running.result()

    results = {result.name: result for result in own.headline + baselines.headline}
    predictions = {name: result.predictions for name, result in results.items()}
    predictions |= trivial_predictions(list(corpus.users))
    lines = lines_of(predictions | own.settings, gold.at_risk, edition, options.seed)
    shown = timelines(own.headline[0].outcomes, gold)
    record = manifest_of(
        corpus,
        systems,
        baselines.weights | own.weights,
        edition,
        options.seed,
        folds=len(folds),
        metric=method.metric,
        retrained=list(method.retrain),
        chosen=own.chosen | baselines.chosen,
        best=own.best | baselines.best,
        usage=own.usage,
        folders=folder_names(results),
    )
    return Comparison(
        results,
        lines[: len(predictions)],
        lines[len(predictions) :],
        quoted(shown, corpus.users) if options.show_text else shown,
        record,
        own.emissions | baselines.emissions,
    )


def folder_names(systems: Iterable[str]) -> dict[str, str]:
    """Give each system a folder name of its own, in lower-case letters, digits and hyphens."""
    folders: dict[str, str] = {}
    for name in systems:
        letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        stem = re.sub("[^a-z0-9]+", "-", letters)[:MAX_FOLDER_CHARS].strip("-") or "system"
        candidates = (stem, *(f"{stem}-{number}" for number in range(2, len(folders) + 2)))
        folders[name] = next(one for one in candidates if one not in folders.values())
    return folders


def _remove_earlier_systems(out: Path) -> None:
    """Remove the results that an earlier comparison wrote, and no file of anyone else's."""
    try:
        earlier = folder_names(json.loads((out / "run.json").read_text("utf-8"))["folders"])
    except (OSError, ValueError, KeyError, TypeError):
        return
    for folder in (out / "systems" / name for name in earlier.values()):
        for file in RESULT_FILES:
            (folder / file).unlink(missing_ok=True)
        with suppress(OSError):
            folder.rmdir()
