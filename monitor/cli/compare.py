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
        list[str] | None, typer.Option(help="A detector to retrain for each fold.")
    ] = None,
    folds: Annotated[
        int, typer.Option(min=2, max=100, help="The number of cross-validation folds.")
    ] = 5,
    metric: Annotated[
        str, typer.Option(help="The metric by which settings are chosen.")
    ] = "macro_f1",
    community: options.Community = None,
    research: options.Research = False,
    cache: options.Cache = True,
    edition: options.Edition = DEFAULT_EDITION,
    show_text: options.ShowText = False,
    seed: SeedOption = 0,
    config: ConfigOption = None,
) -> None:
    """Compare detectors and policies, with baselines and confidence intervals."""
    from monitor.replay.comparison import Comparison
    from monitor.replay.corpus import load_corpus
    from monitor.replay.folds import folds_of
    from monitor.replay.intervals import shown_metrics
    from monitor.replay.manifest import manifest_of
    from monitor.replay.selection import systems_of

    settings, registry = load(context, config)
    models, rules = options.models_of(model), settings.edition(edition)
    if metric not in shown_metrics(rules):
        raise InputError(f"--metric must be one of {', '.join(shown_metrics(rules))}")
    systems = systems_of(
        settings, registry, detector or (), policy or (), models, community, research
    )
    corpus = load_corpus(messages, settings, registry, gold, rules, gold_column, mildest)
    assert corpus.gold
    user_folds = folds_of(corpus.gold.at_risk, folds, seed)
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    with progress_bars() as progress:
        comparison = Comparison(
            corpus.users, corpus.gold, rules, user_folds, metric, cache, seed, progress, out
        )
        comparison.run(systems, retrain or ())
    method = {
        "folds": len(user_folds),
        "metric": metric,
        "retrained": retrain or [],
        "chosen": comparison.chosen,
        "usage": comparison.usage,
    }
    manifest = manifest_of(corpus, systems, comparison.weights, rules, seed, **method)
    lines = comparison.save(out, manifest, show_text)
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
