from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli import options
from monitor.cli.common import ConfigOption, load, print_table, progress_bars
from monitor.files.gold import gold_of, gold_records
from monitor.files.plain import check_same_users
from monitor.plugin_api.errors import InputError, fail_on

if TYPE_CHECKING:
    from monitor.config import Config
    from monitor.engine.history import History
    from monitor.replay.budget import Budget


def calibrate(
    context: typer.Context,
    messages: Annotated[
        Path | None,
        typer.Argument(
            help="A file of messages. By default, a community's stored readings are used."
        ),
    ] = None,
    budget: Annotated[
        str, typer.Option(help="The acceptable rate of false alarms.")
    ] = "1 member in 100 a month",
    gold: Annotated[
        Path | None, typer.Option(help="A gold file of who is at risk. By default, no one is.")
    ] = None,
    gold_column: options.GoldColumn = None,
    community: Annotated[
        str | None, typer.Option(help="Set the threshold for this community only.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Do not change the config file.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Set the concern threshold from a budget of false alarms.

    Urgent alerts are never affected.
    """
    import asyncio

    from monitor.config import write_setting
    from monitor.engine.core import Engine
    from monitor.replay import run
    from monitor.replay.budget import Budget, peak, span
    from monitor.replay.cache import cache_file
    from monitor.replay.corpus import load_messages

    settings, registry = load(context, config)
    wanted = Budget.parse(budget)
    policy = registry.policies[settings.engine.policy]
    if "threshold" not in policy.settings_model.model_fields:
        raise InputError(f"the policy {policy.name} has no threshold to set")
    community_settings = settings.community(community or "")
    current = community_settings.threshold or dict(settings.settings_for(policy))["threshold"]
    if messages:
        users = load_messages(messages, settings, registry).users
        at_risk = dict.fromkeys(users, False)
        if gold:
            at_risk = gold_of(gold_records(gold, gold_column)).at_risk
        check_same_users(users, messages, at_risk, gold or messages)
    elif community and config:
        members, at_risk = asyncio.run(_stored_histories(settings, community))
    else:
        raise InputError("name a file of messages, or --config and --community for stored readings")
    with Engine(settings, registry) as engine, progress_bars() as progress:
        if messages:
            result = run.replay(engine, users, community_settings, cache_file(settings), progress)
        else:
            result = run.Run(engine, community_settings)
            result.decide(members, progress)
    fail_on(result.failures)

    not_at_risk = [outcome for outcome in result.outcomes if not at_risk[outcome.user]]
    controls = [peak(outcome.times, outcome.risks, wanted.length) for outcome in not_at_risk]
    cases = [max(outcome.risks) for outcome in result.outcomes if at_risk[outcome.user]]
    _show_trade_off(wanted, current, controls, cases)
    threshold = wanted.threshold(controls)
    covered = span([outcome.times for outcome in not_at_risk])
    if threshold is None:
        raise InputError(
            f"too little data to guarantee {wanted}: that needs {wanted.members_needed:,} members "
            f"who are not at risk, and there are {len(controls):,}. Nothing was changed"
        )
    if covered is None:
        print(f"The messages have no times, so each history was taken as one {wanted.period}.")
    elif covered < 0.9 * wanted.length:
        raise InputError(
            f"too little data to guarantee {wanted}: the messages cover only {covered.days} days. "
            "Nothing was changed"
        )
    table = ("communities", community) if community else ("plugins", policy.name)
    print(f"For {wanted}, the concern threshold is {threshold:g}. Urgent alerts are not affected.")
    if config and not dry_run:
        write_setting(config, table, "threshold", threshold)
        print(f"It is set in {config}. Restart the service to use it.")
    else:
        print(f"To use it, put threshold = {threshold:g} under [{'.'.join(table)}] in config.toml.")


async def _stored_histories(
    config: "Config", name: str
) -> tuple[dict[str, "History"], dict[str, bool]]:
    from contextlib import closing

    from monitor.scoring import histories
    from monitor.store.database import Store

    members, at_risk = {}, {}
    with closing(Store(config, exclusive=False)) as store:
        for member, helped in (await store.run(histories.community_members, name)).items():
            # Use one transaction per member, so that a running service never waits for long.
            history = await store.run(histories.history, member, config.engine.detectors)
            if history.arrivals:
                history.community = config.community(name)
                members[str(member)], at_risk[str(member)] = history, helped
    if not members:
        raise InputError(f"too little data: no readings are stored for the community {name!r}")
    return members, at_risk


def _show_trade_off(
    wanted: "Budget", current: float, controls: Sequence[float], cases: Sequence[float]
) -> None:
    from dataclasses import replace

    def count_reaching(peaks: Sequence[float], threshold: float | None) -> str:
        known = peaks and threshold is not None
        return f"{sum(p >= (threshold or 0) for p in peaks):,} of {len(peaks):,}" if known else "-"

    shares = sorted({wanted.share, *(Fraction(1, n) for n in (10, 20, 50, 100, 200, 1000))})
    options = {str(b): b.threshold(controls) for b in (replace(wanted, share=s) for s in shares)}
    rows = [
        (
            name,
            f"{t:g}" if t else "too little data",
            count_reaching(controls, t),
            count_reaching(cases, t),
        )
        for name, t in (options | {"as it is now": current}).items()
    ]
    print_table(("budget", "threshold", "false alarms", "at risk and found"), rows)
