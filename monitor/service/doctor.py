"""Checks a set-up without disturbing a service that runs on it."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator
from contextlib import closing
from typing import Any, NamedTuple

from monitor.config import Config
from monitor.engine.child import Failure
from monitor.engine.core import Engine
from monitor.plugin_api.connections import ManagedConnection
from monitor.plugin_api.errors import InputError, describe
from monitor.plugin_api.health import Health
from monitor.plugin_api.registry import Registry
from monitor.service.core import Service
from monitor.store.database import Store

LEAST_FREE_BYTES = 200_000_000
MEND_A_MODEL = (
    "check its `model` and `backbone_folder` in the config; a first start needs the network, "
    "to fetch the backbone"
)


class Finding(NamedTuple):
    subject: str
    problem: str | None = None  # with the way to mend it


async def run_checks(config: Config, registry: Registry) -> AsyncIterator[Finding]:
    for name, cause in registry.broken.items():
        yield Finding(f"plugin {name}", f"{cause}; reinstall or remove it")
    yield _key_file(config)
    if shutil.disk_usage(config.file.absolute().parent).free < LEAST_FREE_BYTES:
        yield Finding("disk", "it is nearly full; free some space")
    try:
        with closing(Store(config, exclusive=False)) as store:
            yield Finding("database and key")
            async for finding in _connections(config, registry, store):
                yield finding
    except InputError as error:
        yield Finding("database and key", str(error))
    for finding in await asyncio.to_thread(_detectors, config, registry):
        yield finding


def _key_file(config: Config) -> Finding:
    path = config.path(config.service.key_file)
    if not path.exists():
        return Finding("key file", f"{path} is missing; restore it from its backup")
    exposed = path.stat().st_mode & 0o007
    return Finding(
        "key file", f"anyone here can read it; run chmod 600 {path}" if exposed else None
    )


async def _connections(config: Config, registry: Registry, store: Store) -> AsyncIterator[Finding]:
    try:
        service = Service(config, registry, store)
    except InputError as error:
        yield Finding("sources and notifiers", str(error))
        return
    connections: list[ManagedConnection[Any]] = [
        *service.sources.values(),
        *service.notifiers.values(),
    ]
    for connection in connections:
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
    await service.check_chains()
    for subject, problem in service.health.problems.items():
        if not subject.startswith("plugin "):
            yield Finding(subject, problem)
    for name in sorted({*config.communities, *service.reserved}):
        if not service.destinations(name):
            yield Finding(f"alerts of {name}", "they reach only the console; set up a notifier")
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
        return [Finding("detectors", f"{error}; {MEND_A_MODEL}")]
    failed = {f"detector {n}": r.reason for n, r in results.items() if isinstance(r, Failure)}
    subjects = [
        *(plugin.key for plugin in engine.plugins.values()),
        f"policy {config.engine.policy}",
    ]
    causes = {subject: (failed | health.problems).get(subject) for subject in subjects}
    return [Finding(name, cause and f"{cause}; {MEND_A_MODEL}") for name, cause in causes.items()]
