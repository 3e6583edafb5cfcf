"""Checks an installation without disturbing a service that is running on it."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator
from contextlib import closing
from datetime import UTC, datetime
from typing import NamedTuple

from monitor.config import Config
from monitor.engine.child import Failure
from monitor.engine.core import Engine
from monitor.engine.reading import refuse_research_only
from monitor.plugin_api.catalogs import ENGLISH
from monitor.plugin_api.errors import InputError, describe
from monitor.plugin_api.health import Health
from monitor.plugin_api.problems import ProblemKind
from monitor.plugin_api.registry import Registry
from monitor.plugin_api.wording import Phrases
from monitor.scoring.transcription import TranscriberWorker, voice_communities
from monitor.service.core import Service
from monitor.service.recipients import alerts_subject
from monitor.store import member_rows
from monitor.store.clock import NOTABLE_LEAD, describe_lead
from monitor.store.database import Store

LEAST_FREE_BYTES = 200_000_000
MODEL_ADVICE = (
    "check its `model` and `backbone_folder` in the config; a first start needs the network, "
    "to fetch the backbone"
)


class Finding(NamedTuple):
    subject: str
    problem: str | None = None  # Includes how to fix it.


async def run_checks(config: Config, registry: Registry) -> AsyncIterator[Finding]:
    for name, cause in registry.broken.items():
        yield Finding(f"plugin {name}", f"{cause}; reinstall or remove it")
    try:
        refuse_research_only(config, registry)
    except InputError as error:
        yield Finding("detectors", str(error))
        return  # The other checks need a service, which would refuse to start.
    yield _key_file(config)
    if shutil.disk_usage(config.file.absolute().parent).free < LEAST_FREE_BYTES:
        yield Finding("disk", "it is nearly full; free some space")
    try:
        with closing(Store(config, exclusive=False)) as store:
            yield Finding("database and key")
            yield _ledger(store)
            lead = store.clock() - datetime.now(UTC)
            yield Finding("clock", describe_lead(lead) if lead > NOTABLE_LEAD else None)
            async for finding in _connections(config, registry, store):
                yield finding
    except InputError as error:
        yield Finding("database and key", str(error))
    except OSError as error:
        yield Finding("database and key", f"{error.filename}: {error.strerror}")
    for finding in await asyncio.to_thread(_detectors, config, registry):
        yield finding
    if voice_communities(config):
        yield await asyncio.to_thread(_transcriber, config, registry)


def _key_file(config: Config) -> Finding:
    path = config.path(config.service.key_file)
    if not path.exists():
        return Finding("key file", f"{path} is missing; restore it from its backup")
    exposed = path.stat().st_mode & 0o007
    return Finding(
        "key file", f"anyone here can read it; run chmod 600 {path}" if exposed else None
    )


def _ledger(store: Store) -> Finding:
    folder = store.ledger.path.parent
    problem = f"cannot write to {folder}; allow that, or set `ledger_file` in the config"
    unwritable = folder.exists() and not os.access(folder, os.W_OK)
    return Finding("ledger of erasures", problem if unwritable else None)


async def _connections(config: Config, registry: Registry, store: Store) -> AsyncIterator[Finding]:
    try:
        service = Service(config, registry, store)
    except InputError as error:
        yield Finding("sources and notifiers", str(error))
        return
    for connection in service.connections:
        try:
            async with asyncio.timeout(connection.deadline):
                await connection.plugin.check()
        except InputError as error:
            yield Finding(connection.subject, str(error))
        except Exception as error:
            yield Finding(connection.subject, f"no answer ({describe(error)}); check the network")
        else:
            yield Finding(connection.subject)
        finally:
            await connection.close()
    await service.recipients.check_chains()
    await service.recipients.check_cases()
    problems = service.health.problems
    for subject, problem in problems.items():
        if problem.kind is not ProblemKind.PLUGIN_BROKEN:  # `run_checks` has listed those.
            advice = Phrases().problem(ENGLISH, problem.kind)
            yield Finding(subject, f"{problem.detail}. {advice}" if problem.detail else advice)
    stored = await store.run(member_rows.communities)
    for name in sorted({*config.communities, *service.reserved, *stored}):
        subject = alerts_subject(name)
        if not (service.destinations(name) or config.is_console_only(name) or subject in problems):
            cause = service.recipients.no_notifier(name)
            yield Finding(subject, f"{cause}; set up a notifier, or set console_only = true")
    if not service.sources and not os.environ.get("MONITOR_API_TOKEN", "").strip():
        yield Finding(
            "messages", "none can arrive; run `monitor setup telegram`, or set MONITOR_API_TOKEN"
        )


def _detectors(config: Config, registry: Registry) -> list[Finding]:
    health = Health()
    try:
        with Engine(config, registry, health) as engine:
            (results,) = engine.read(["hello"])
    except InputError as error:
        return [Finding("detectors", f"{error}; {MODEL_ADVICE}")]
    failed = {f"detector {n}": r.reason for n, r in results.items() if isinstance(r, Failure)}
    subjects = [
        *(plugin.key for plugin in engine.plugins.values()),
        f"policy {config.engine.policy}",
    ]
    failed |= {subject: str(problem) for subject, problem in health.problems.items()}
    causes = {subject: failed.get(subject) for subject in subjects}
    return [Finding(name, cause and f"{cause}; {MODEL_ADVICE}") for name, cause in causes.items()]


def _transcriber(config: Config, registry: Registry) -> Finding:
    subject = f"transcriber {config.service.transcriber}"
    try:
        with closing(TranscriberWorker(config, registry)) as worker:
            failure = worker.load()
    except InputError as error:
        return Finding(subject, str(error))
    return Finding(subject, failure.reason if failure else None)
