import gc
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import options
from monitor.cli.common import (
    ConfigOption,
    SeedOption,
    load,
    print_metrics,
    printing_tracebacks,
    progress_bars,
)
from monitor.config.editions import DEFAULT_EDITION
from monitor.plugin_api.errors import fail_on
from monitor.plugin_api.results import Level


@printing_tracebacks()
def replay(
    context: typer.Context,
    messages: options.Messages,
    out: options.Out,
    gold: Annotated[Path | None, options.GOLD] = None,
    gold_column: options.GoldColumn = None,
    mildest: options.Mildest = None,
    detector: Annotated[
        list[str] | None, typer.Option(help="A detector to run. Repeat it for several.")
    ] = None,
    model: options.Models = None,
    policy: Annotated[
        str | None, typer.Option(help="A policy and its settings: 'historic latest=2'.")
    ] = None,
    systems: options.SystemsFile = None,
    system: Annotated[
        str | None, typer.Option(metavar="NAME", help="The system of that file to run.")
    ] = None,
    community: options.Community = None,
    whole_history: Annotated[
        bool, typer.Option("--whole-history", help="Remove the window's limits on count and age.")
    ] = False,
    research: options.Research = False,
    cache: options.Cache = True,
    edition: options.Edition = DEFAULT_EDITION,
    country: options.Country = None,
    show_text: options.ShowText = False,
    seed: SeedOption = 0,
    config: ConfigOption = None,
) -> None:
    """Run past messages through the service's engine, and measure its decisions."""
    from monitor.replay.corpus import load_corpus
    from monitor.replay.emissions import optional_meter
    from monitor.replay.metrics import trivial_baselines
    from monitor.replay.selection import single_system, systems_of
    from monitor.replay.study import RunOptions, run_study

    # Replay keeps many small objects, and frequent garbage collection would take a tenth of its
    # time.
    gc.set_threshold(50_000)
    settings, registry = load(context, config)
    named = ["+".join(detector)] if detector else [], [policy] if policy else []
    models, rules = options.models_of(model), settings.edition(edition)
    from_file = systems, [system] if system else []
    chosen = single_system(
        systems_of(
            settings, registry, *named, models, community, research, whole_history, *from_file
        )
    )
    corpus = load_corpus(messages, settings, registry, gold, rules, gold_column, mildest)
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    with optional_meter(country) as meter, progress_bars() as progress:
        how = RunOptions(cache, show_text, seed, progress, out, meter)
        study = run_study(chosen, corpus, rules, how)
    study.save(out)
    levels = Counter(outcome.level for outcome in study.outcomes)
    print(
        f"{len(corpus.users):,} users: {levels[Level.URGENT]:,} urgent, "
        f"{levels[Level.CONCERN]:,} concern. Results are in {out}."
    )
    if corpus.gold:
        print_metrics({"this run": study.metrics} | trivial_baselines(corpus.gold, rules))
    fail_on(study.failures)
