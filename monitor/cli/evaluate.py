import json
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.common import DEFAULT_EDITION, ConfigOption, EditionOption, load, print_metrics
from monitor.files.plain import check_same_users, read_gold


def evaluate(
    context: typer.Context,
    decisions: Annotated[Path, typer.Argument(help="A table `user,alert,at_message`.")],
    gold: Annotated[Path, typer.Option(help="A table `user,label`.")],
    edition: EditionOption = DEFAULT_EDITION,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    config: ConfigOption = None,
) -> None:
    """Measure any system's decisions."""
    from monitor.replay.decisions import read_decisions
    from monitor.replay.metrics import edition_named, measure, trivial_baselines

    load(context, config)
    constants = edition_named(edition)
    labels = read_gold(gold)
    calls = read_decisions(decisions, labels)
    check_same_users(calls, decisions, labels, gold)
    measured = measure(calls, labels, constants)
    if as_json:
        print(json.dumps(measured, indent=2))
    else:
        print_metrics({"these decisions": measured} | trivial_baselines(labels, constants))
