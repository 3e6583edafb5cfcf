import os
import secrets
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import options
from monitor.cli.common import ConfigOption, load, note, print_metrics, printing_tracebacks
from monitor.config.editions import DEFAULT_EDITION
from monitor.plugin_api.errors import InputError

TOKEN_VARIABLE = "MONITOR_COMPETE_TOKEN"
TIMEOUT_SECONDS = 120


@printing_tracebacks()
def compete(
    context: typer.Context,
    server: Annotated[str, typer.Argument(help="The URL of the organisers' server.")],
    out: Annotated[
        Path, typer.Option(help="The folder for rounds and results. An unfinished run is resumed.")
    ],
    edition: options.Edition = DEFAULT_EDITION,
    subtask: Annotated[
        list[str] | None, typer.Option(help="A subtask to answer. By default, the first.")
    ] = None,
    trial: Annotated[bool, typer.Option("--trial", help="Use the organisers' trial URLs.")] = False,
    systems_file: options.SystemsFile = None,
    system_names: options.SystemNames = None,
    detector: options.Detectors = None,
    policy: options.Policies = None,
    model: options.Models = None,
    research: options.Research = False,
    country: Annotated[
        str | None, typer.Option(help="Your country code for CodeCarbon, such as ESP.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Take part in a shared task, with a run for each system."""
    import httpx

    from monitor.competitions.client import Client
    from monitor.competitions.contexts import joined
    from monitor.competitions.journal import Journal
    from monitor.competitions.threads import READER, ThreadRounds
    from monitor.files.cells import write_table
    from monitor.replay.decisions import write_decisions
    from monitor.replay.emissions import metering
    from monitor.replay.manifest import write_json
    from monitor.replay.run import Run
    from monitor.replay.selection import systems_of

    settings, registry = load(context, config)
    rules, models = settings.edition(edition), options.models_of(model)
    named = detector or (), policy or (), models, None, research
    systems = systems_of(settings, registry, *named, file=systems_file, names=system_names or ())
    research = any(system.research for system in systems)
    subtasks = list(dict.fromkeys(subtask or list(rules.subtasks)[:1]))
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    for wrong, cause in (
        (not token, f"put your team's token in {TOKEN_VARIABLE}"),
        (not server.startswith(("http://", "https://")), "the address must start with http"),
        (set(subtasks) - rules.subtasks.keys(), f"the subtasks are {', '.join(rules.subtasks)}"),
        (
            len(systems) > rules.runs,
            f"these options make {len(systems)} runs, but {edition} allows {rules.runs}",
        ),
        (trial and "{trial}" not in rules.read, f"{edition} has no trial addresses"),
    ):
        if wrong:
            raise InputError(cause)
    # The contexts change no decision, so a run that began without them can be resumed.
    constants = rules.model_dump(mode="json", exclude={"contexts"})
    identity = {"address": server, "edition": constants, "trial": trial}
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    journal = Journal(
        out, identity | {"subtasks": subtasks, "runs": [s.settings() for s in systems]}
    )
    detailed = research or any(rules.subtasks[one] != "alert" for one in subtasks)
    with ExitStack() as stack:
        measured = not rules.is_erisk
        emissions = stack.enter_context(metering(country, journal.emissions)) if measured else dict
        runs, engines = [], []
        for number, system in enumerate(systems):
            note(f"run {number}: {system.name}")
            engine = stack.enter_context(system.engine(out))
            engine.least_lookback = int(detailed)
            engines.append(engine)
            # There is no cache, so that the energy use is real.
            runs.append(Run(engine, system.community, weights=system.weights))
        # From 2024, a round waits for three runs, so the last run is repeated for any missing ones.
        submitted_runs = runs + runs[-1:] * (rules.runs - len(runs)) * (measured and rules.waits)
        http = stack.enter_context(httpx.Client(base_url=server, timeout=TIMEOUT_SECONDS))
        reader = registry.readers[READER]
        threads = ThreadRounds(reader(settings.settings_for(reader)).read)
        client = Client(
            http, token, trial, rules, subtasks, submitted_runs, journal, emissions, note, threads
        )
        client.play()
    if not journal.round:
        raise InputError("the server has no round left for this token")
    for number, run in enumerate(runs):
        (folder := out / f"run_{number}").mkdir(exist_ok=True)
        write_decisions(folder, run.outcomes, client.predictions(run), detailed)
        if usage := engines[number].usage:
            write_json(folder / "run.json", {"usage": usage})
        if rules.contexts:
            rows = ((user, joined(client.contexts[run].of(user))) for user in run.by_user)
            write_table(folder / "contexts.csv", ("user", "contexts"), rows)
    print(f"All {journal.round:,} rounds are answered. They and the decisions are in {out}.")


def serve_rounds(
    context: typer.Context,
    messages: options.Messages,
    gold: Annotated[Path, options.GOLD],
    gold_column: options.GoldColumn = None,
    mildest: options.Mildest = None,
    edition: options.Edition = DEFAULT_EDITION,
    runs: Annotated[
        int | None, typer.Option(min=1, help="Runs per round. By default 3, or 1 for eRisk.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1.")] = 8000,
    config: ConfigOption = None,
) -> None:
    """Act as the organisers: serve a corpus round by round, and score the answers."""
    import asyncio
    from functools import partial

    from monitor.cli.shutdown import run_until_stopped
    from monitor.competitions.contexts import read_gold_contexts
    from monitor.competitions.coordinator import RoundCoordinator
    from monitor.competitions.server import application
    from monitor.files.cells import class_key
    from monitor.replay.corpus import load_corpus
    from monitor.web.listener import listening

    settings, registry = load(context, config)
    rules = settings.edition(edition)
    corpus = load_corpus(messages, settings, registry, gold, rules, gold_column, mildest)
    assert corpus.gold
    gold_classes, edition_classes = (
        set(map(class_key, names)) for names in (corpus.gold.classes, rules.labels)
    )
    if len(gold_classes) > 2 and edition_classes and gold_classes != edition_classes:
        raise InputError(f"{gold} has other classes than {edition}; add an edition with its labels")
    count = runs or (1 if rules.is_erisk else rules.runs)
    given = os.environ.get(TOKEN_VARIABLE, "").strip()
    token = given or secrets.token_urlsafe(16)

    contexts = read_gold_contexts(gold, gold_column, rules.contexts)
    new_coordinator = partial(RoundCoordinator, corpus.users, corpus.gold, rules, count, contexts)

    def finished(coordinator: "RoundCoordinator") -> None:
        print_metrics(coordinator.results())

    async def serve() -> None:
        app = application(rules, token, new_coordinator, finished)
        async with listening(app, "127.0.0.1", port) as address:
            print(f"Serving {edition} at {address}", flush=True)
            print(f"The token is {f'in {TOKEN_VARIABLE}' if given else token}", flush=True)
            await asyncio.Event().wait()

    run_until_stopped(serve())
