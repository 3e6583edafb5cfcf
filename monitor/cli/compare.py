from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import options
from monitor.cli.common import ConfigOption, SeedOption, load, print_table, progress_bars
from monitor.config.editions import DEFAULT_EDITION
from monitor.plugin_api.errors import InputError


def compare(
    context: typer.Context,
    messages: options.Messages,
    gold: Annotated[Path, options.GOLD],
    out: options.Out,
    gold_column: options.GoldColumn = None,
    mildest: options.Mildest = None,
    detector: options.Detectors = None,
    policy: options.Policies = None,
    model: options.Models = None,
    retrain: Annotated[
        list[str] | None, typer.Option(help="A detector to fit afresh for each fold.")
    ] = None,
    folds: Annotated[int, typer.Option(min=2, max=100, help="For cross-validation.")] = 5,
    metric: Annotated[str, typer.Option(help="By which settings are chosen.")] = "macro_f1",
    community: options.Community = None,
    research: options.Research = False,
    cache: options.Cache = True,
    edition: options.Edition = DEFAULT_EDITION,
    show_text: options.ShowText = False,
    seed: SeedOption = 0,
    config: ConfigOption = None,
) -> None:
    """Set detectors and policies side by side, with baselines and intervals."""
    from monitor.replay.comparison import Comparison
    from monitor.replay.corpus import load_corpus
    from monitor.replay.folds import folds_of
    from monitor.replay.intervals import shown_metrics
    from monitor.replay.manifest import manifest_of
    from monitor.replay.systems import systems_of

    settings, registry = load(context, config)
    models, constants = options.models_of(model), settings.edition(edition)
    if metric not in shown_metrics(constants):
        raise InputError(f"--metric must be one of {', '.join(shown_metrics(constants))}")
    systems = systems_of(
        settings, registry, detector or (), policy or (), models, community, research
    )
    corpus = load_corpus(messages, settings, registry, gold, constants, gold_column, mildest)
    assert corpus.gold
    parts = folds_of(corpus.gold.at_risk, folds, seed)
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    with progress_bars() as progress:
        found = Comparison(
            corpus.users, corpus.gold, constants, parts, metric, cache, seed, progress
        )
        found.run(systems, retrain or ())
    method = {
        "folds": len(parts),
        "metric": metric,
        "retrained": retrain or [],
        "chosen": found.chosen,
    }
    record = manifest_of(corpus, systems, found.weights, constants, seed, **method)
    lines = found.save(out, record, show_text)
    rows = [
        (
            line.name,
            line.estimates[metric].shown(),
            line.gaps[metric].shown("+.3f") if line.gaps else "",
        )
        for line in lines
    ]
    print_table(("system", f"{metric} (95% interval)", "minus the first"), rows)
    print(f"The other metrics are in {out / 'report.html'} and {out / 'comparison.csv'}.")
