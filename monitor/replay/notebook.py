"""`monitor replay` and `monitor compare` as functions, for notebooks and scripts."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from monitor.config import Config
from monitor.config.editions import DEFAULT_EDITION, Edition
from monitor.engine.tracebacks import plugin_tracebacks
from monitor.plugin_api.detection import Detector, Policy
from monitor.plugin_api.errors import InputError, fail_on
from monitor.plugin_api.registry import Kind, Registry
from monitor.replay.comparison import Comparison, Method, run_comparison
from monitor.replay.corpus import Corpus, load_corpus
from monitor.replay.emissions import optional_meter
from monitor.replay.frames import as_file
from monitor.replay.run import Progress
from monitor.replay.selection import single_system, systems_of
from monitor.replay.study import File, RunOptions, Study, run_study

Table = Any  # a path, or a pandas DataFrame
Detectors = Sequence[str | type[Detector]] | str | type[Detector]


@plugin_tracebacks()
def replay(
    messages: Table,
    gold: Table | None = None,
    *,
    detectors: Detectors = (),
    policy: str | type[Policy] | None = None,
    models: Mapping[str, File] | None = None,
    systems: File | None = None,
    system: str | None = None,
    community: str | None = None,
    research: bool = False,
    whole_history: bool = False,
    edition: str = DEFAULT_EDITION,
    gold_column: str | None = None,
    mildest: str | None = None,
    config: File | None = None,
    cache: bool = True,
    out: File | None = None,
    country: str | None = None,
    show_text: bool = False,
    seed: int = 0,
    progress: Progress = lambda *_: None,
) -> Study:
    """Do what `monitor replay` does, and return the results.

    A detector or policy may be given as a class, which no plugin needs to have registered.
    `out` is the folder in which a detector such as `llm` keeps its answers for the next run.
    """
    registry = Registry()
    group = "+".join(_names(detectors, registry.detectors))
    policies = _names(policy or (), registry.policies)
    settings = Config.load(_path(config), registry)
    chosen = systems_of(
        settings,
        registry,
        [group] if group else [],
        policies,
        {name: Path(folder) for name, folder in (models or {}).items()},
        community,
        research,
        whole_history,
        _path(systems),
        [system] if system else [],
    )
    one, rules = single_system(chosen), settings.edition(edition)
    corpus = _load(messages, gold, settings, registry, rules, gold_column, mildest)
    with optional_meter(country) as meter:
        options = RunOptions(cache, show_text, seed, progress, _path(out), meter)
        study = run_study(one, corpus, rules, options)
    fail_on(study.failures)
    return study


@plugin_tracebacks()
def compare(
    messages: Table,
    gold: Table,
    *,
    detectors: Detectors = (),
    policies: Sequence[str | type[Policy]] | str | type[Policy] = (),
    models: Mapping[str, File] | None = None,
    systems: File | None = None,
    system: Sequence[str] | str = (),
    retrain: Sequence[str] | str = (),
    folds: int = 5,
    metric: str = "macro_f1",
    community: str | None = None,
    research: bool = False,
    edition: str = DEFAULT_EDITION,
    gold_column: str | None = None,
    mildest: str | None = None,
    config: File | None = None,
    cache: bool = True,
    out: File | None = None,
    country: str | None = None,
    show_text: bool = False,
    seed: int = 0,
    progress: Progress = lambda *_: None,
) -> Comparison:
    """Do what `monitor compare` does, and return the results.

    Unlike in `replay`, each of the `detectors` is a system of its own.
    """
    if gold is None:
        raise InputError("a comparison needs gold labels")
    registry = Registry()
    named = _names(detectors, registry.detectors), _names(policies, registry.policies)
    settings = Config.load(_path(config), registry)
    chosen = systems_of(
        settings,
        registry,
        *named,
        {name: Path(folder) for name, folder in (models or {}).items()},
        community,
        research,
        file=_path(systems),
        names=_listed(system),
    )
    rules, method = settings.edition(edition), Method(folds, metric, _listed(retrain))
    method.check(chosen, rules)
    corpus = _load(messages, gold, settings, registry, rules, gold_column, mildest)
    with optional_meter(country) as meter:
        options = RunOptions(cache, show_text, seed, progress, _path(out), meter)
        return run_comparison(chosen, settings, registry, corpus, rules, method, options)


def _path(file: File | None) -> Path | None:
    return Path(file) if file else None


def _listed(one_or_more: Any) -> list[Any]:
    return [one_or_more] if isinstance(one_or_more, str | type) else list(one_or_more)


def _names(plugins: Any, kind: Kind[Any]) -> list[str]:
    """Return the plugins' names, after adding to `kind` those that are given as classes."""
    listed = _listed(plugins)
    kind |= {plugin.name: plugin for plugin in listed if not isinstance(plugin, str)}
    return [plugin if isinstance(plugin, str) else plugin.name for plugin in listed]


def _load(
    messages: Table,
    gold: Table | None,
    config: Config,
    registry: Registry,
    edition: Edition,
    gold_column: str | None,
    mildest: str | None,
) -> Corpus:
    with (
        as_file(messages, "messages") as file,
        nullcontext() if gold is None else as_file(gold, "gold") as labels,
    ):
        return load_corpus(file, config, registry, labels, edition, gold_column, mildest)
