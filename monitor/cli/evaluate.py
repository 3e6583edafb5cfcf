import json
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import options
from monitor.cli.common import ConfigOption, load, note, print_metrics
from monitor.config.editions import DEFAULT_EDITION
from monitor.files.plain import check_same_users

_NEEDS = {
    "soft": "a column `estimate` or `score`",
    "classes": "a column `class`",
    "shares": "a column for each class",
}


def evaluate(
    context: typer.Context,
    decisions: Annotated[Path, typer.Argument(help="A table `user,alert,at_message`.")],
    gold: Annotated[Path, options.GOLD],
    gold_column: options.GoldColumn = None,
    mildest: options.Mildest = None,
    edition: options.Edition = DEFAULT_EDITION,
    rankings: Annotated[
        Path | None, typer.Option(help="For eRisk; by default, the one beside a decisions.csv.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    config: ConfigOption = None,
) -> None:
    """Measure any system's decisions."""
    from monitor.replay.corpus import load_gold
    from monitor.replay.decisions import DECISIONS, RANKINGS, read_decisions, with_rankings
    from monitor.replay.metrics import measure, trivial_baselines

    constants = load(context, config)[0].edition(edition)
    labels = load_gold(gold, constants, gold_column, mildest)
    predictions = read_decisions(decisions, labels)
    check_same_users(predictions, decisions, labels.shares, gold)
    first = next(iter(predictions.values()))
    if labels.kind in _NEEDS and not (first.label or first.shares or first.estimate is not None):
        note(
            f"only alerts are measured: for this gold file, {decisions} needs {_NEEDS[labels.kind]}"
        )
    beside = decisions.with_name(RANKINGS)
    rankings = rankings or (beside if decisions.name == DECISIONS and beside.exists() else None)
    if rankings and constants.ranked_after:
        predictions = with_rankings(predictions, decisions, rankings, constants.ranked_after)
    measured = measure(predictions, labels, constants)
    if as_json:
        print(json.dumps(measured, indent=2))
    else:
        print_metrics({"these decisions": measured} | trivial_baselines(labels, constants))
