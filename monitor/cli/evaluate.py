import json
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import options
from monitor.cli.common import ConfigOption, load, note, print_metrics
from monitor.config.editions import DEFAULT_EDITION
from monitor.files.plain import check_same_users

_REQUIRED_COLUMNS = {
    "soft": "a column `estimate` or `score`",
    "classes": "a column `class`",
    "shares": "a column for each class",
}


def evaluate(
    context: typer.Context,
    decisions: Annotated[
        Path, typer.Argument(help="A table with the columns user, alert and at_message.")
    ],
    gold: Annotated[Path, options.GOLD],
    gold_column: options.GoldColumn = None,
    mildest: options.Mildest = None,
    edition: options.Edition = DEFAULT_EDITION,
    rankings: Annotated[
        Path | None,
        typer.Option(help="Scores for eRisk. By default, rankings.csv next to decisions.csv."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    config: ConfigOption = None,
) -> None:
    """Compute the metrics for any system's decisions."""
    from monitor.replay.corpus import load_gold
    from monitor.replay.decisions import DECISIONS, RANKINGS, read_decisions, with_rankings
    from monitor.replay.metrics import measure, trivial_baselines

    rules = load(context, config)[0].edition(edition)
    labels = load_gold(gold, rules, gold_column, mildest)
    predictions = read_decisions(decisions, labels)
    check_same_users(predictions, decisions, labels.shares, gold)
    first = next(iter(predictions.values()))
    if labels.kind in _REQUIRED_COLUMNS and not (
        first.label or first.shares or first.estimate is not None
    ):
        needed = _REQUIRED_COLUMNS[labels.kind]
        note(f"only alerts are measured: for this gold file, {decisions} needs {needed}")
    default_rankings = decisions.with_name(RANKINGS)
    rankings = rankings or (
        default_rankings if decisions.name == DECISIONS and default_rankings.exists() else None
    )
    if rankings and rules.ranked_after:
        predictions = with_rankings(predictions, decisions, rankings, rules.ranked_after)
    measured = measure(predictions, labels, rules)
    if as_json:
        print(json.dumps(measured, indent=2))
    else:
        print_metrics({"these decisions": measured} | trivial_baselines(labels, rules))
