import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.common import (
    DEFAULT_EDITION,
    ConfigOption,
    EditionOption,
    fail_on,
    load,
    print_metrics,
    progress_bars,
    with_model,
)
from monitor.errors import InputError
from monitor.files.plain import check_same_users, read_gold
from monitor.results import Level


def replay(
    context: typer.Context,
    messages: Annotated[Path, typer.Argument(help="A table `user,time,text`.")],
    out: Annotated[Path, typer.Option(help="The folder for the results.")],
    gold: Annotated[Path | None, typer.Option(help="A table `user,label`.")] = None,
    detector: Annotated[list[str] | None, typer.Option(help="Repeat it for several.")] = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME=DIR", help="A trained model.")
    ] = None,
    policy: Annotated[str | None, typer.Option(help="See `monitor plugins`.")] = None,
    community: Annotated[str | None, typer.Option(help="Use this community's settings.")] = None,
    whole_history: Annotated[
        bool, typer.Option("--whole-history", help="Lift the window's bounds.")
    ] = False,
    cache: Annotated[bool, typer.Option(help="Reuse readings from earlier runs.")] = True,
    edition: EditionOption = DEFAULT_EDITION,
    config: ConfigOption = None,
) -> None:
    """Run past messages through the service's engine, and measure its decisions."""
    from monitor.engine.core import Engine
    from monitor.replay import decisions, metrics, run
    from monitor.replay.cache import default_cache

    settings, registry = load(context, config)
    settings = settings.with_engine(
        detectors=detector or settings.engine.detectors, policy=policy or settings.engine.policy
    )
    if whole_history:
        settings = settings.with_engine(window_messages=10**9, window_days=36500)
    for pair in model or ():
        name, equals, folder = pair.partition("=")
        if not equals:
            raise InputError("write --model as NAME=DIR")
        settings = with_model(settings, registry, name, Path(folder).expanduser())
    if community and community not in settings.communities:
        raise InputError(f"the config has no [communities.{community}]")
    constants = metrics.edition_named(edition)
    engine = Engine(settings, registry)
    users = run.load_messages(messages, settings, registry)
    labels = read_gold(gold) if gold else {}
    if gold:
        check_same_users(users, messages, labels, gold)
    out.mkdir(mode=0o700, parents=True, exist_ok=True)

    with engine, progress_bars() as progress:
        cache_file = default_cache() if cache else None
        result = run.replay(
            engine, users, settings.community(community or ""), cache_file, progress
        )
    decisions.write_decisions(out, result.outcomes)
    (out / "metrics.json").unlink(missing_ok=True)  # an earlier run's would pass for this one's
    levels = Counter(outcome.level for outcome in result.outcomes)
    print(
        f"{len(users):,} users: {levels[Level.URGENT]:,} urgent, "
        f"{levels[Level.CONCERN]:,} concern. Results are in {out}."
    )
    if gold:
        calls = {o.user: decisions.Call(bool(o.level), o.at_message) for o in result.outcomes}
        measured = metrics.measure(calls, labels, constants)
        (out / "metrics.json").write_text(json.dumps(measured, indent=2) + "\n", "utf-8")
        print_metrics({"this run": measured} | metrics.trivial_baselines(labels, constants))
    fail_on(result.failures)
