from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import options
from monitor.cli.common import (
    ConfigOption,
    SeedOption,
    load,
    print_table,
    printing_tracebacks,
    progress_bars,
)
from monitor.config.editions import DEFAULT_EDITION
from monitor.text.display import one_line


@printing_tracebacks()
def compare(
    context: typer.Context,
    messages: options.Messages,
    gold: Annotated[Path, options.GOLD],
    out: options.Out,
    gold_column: options.GoldColumn = None,
    mildest: options.Mildest = None,
    systems: options.SystemsFile = None,
    system: options.SystemNames = None,
    detector: options.Detectors = None,
    policy: options.Policies = None,
    model: options.Models = None,
    retrain: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[=BACKBONE]", help="A detector to retrain for each fold."),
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
    country: options.Country = None,
    show_text: options.ShowText = False,
    seed: SeedOption = 0,
    config: ConfigOption = None,
) -> None:
    """Compare whole systems, with baselines and confidence intervals."""
    from monitor.replay.comparison import Method, run_comparison
    from monitor.replay.corpus import load_corpus
    from monitor.replay.cross_validation import TFIDF
    from monitor.replay.emissions import optional_meter
    from monitor.replay.selection import systems_of
    from monitor.replay.study import RunOptions

    settings, registry = load(context, config)
    named = detector or (), policy or (), options.models_of(model)
    chosen = systems_of(
        settings, registry, *named, community, research, file=systems, names=system or ()
    )
    rules, method = settings.edition(edition), Method(folds, metric, retrain or ())
    method.check(chosen, rules)
    corpus = load_corpus(messages, settings, registry, gold, rules, gold_column, mildest)
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    with optional_meter(country) as meter, progress_bars() as progress:
        how = RunOptions(cache, show_text, seed, progress, out, meter)
        comparison = run_comparison(chosen, settings, registry, corpus, rules, method, how)
    comparison.save(out)
    rows = [
        (
            line.name,
            line.estimates[metric].shown(),
            line.gaps[metric].shown("+.3f") if line.gaps else "",
        )
        for line in comparison.headline
    ]
    print_table(("system", f"{metric} (95% interval)", "minus the first"), rows)
    for name, best in comparison.record["best"].items():
        if name != TFIDF:
            print(one_line(f"{name}: the best setting on all users is {best}"))
    print(f"The report is {out / 'report.html'}. Beside it are tables, figures and decisions.")
