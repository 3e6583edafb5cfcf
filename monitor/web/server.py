"""Runs the service together with its HTTP server."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler

from monitor.config import Config
from monitor.plugin_api.registry import Registry
from monitor.service.core import Service
from monitor.store.backends import BusyError, is_shared
from monitor.store.database import OutageError
from monitor.team import accounts
from monitor.web import api, console, hooks
from monitor.web.console.guard import guard
from monitor.web.listener import listening

log = logging.getLogger(__name__)
STANDBY_SECONDS = 2


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    """The API's token opens no page, and a moderator's session opens none of the API."""
    if request.path.startswith("/hooks/"):
        return await handler(request)
    is_api = request.path in ("/healthz", "/metrics") or request.path.startswith("/api/")
    return await (api.guard if is_api else guard)(request, handler)


@asynccontextmanager
async def serving(
    config: Config, registry: Registry, port: int, token: str, routes: Iterable[web.RouteDef] = ()
) -> AsyncIterator[tuple[Service, str]]:
    """Start the service and the server, and yield the service and its URL."""
    async with Service.running(config, registry) as service:
        app = web.Application(middlewares=[_guard], client_max_size=api.MAX_BODY_BYTES)
        api.install(app, service, token)
        console.install(app, service)
        app.add_routes([*hooks.routes, *routes])
        async with listening(app, config.service.host, port) as address:
            yield service, address


async def serve(config: Config, registry: Registry, port: int, token: str) -> None:
    """Run until cancelled. Stand by while PostgreSQL is down or another service holds its lock."""
    waiting_for = ""
    while True:
        try:
            async with serving(config, registry, port, token) as (service, address):
                if not token:
                    log.warning("MONITOR_API_TOKEN is not set, so the HTTP API refuses everyone")
                log.info("listening on %s", address)
                waiting_for = ""
                if not any(moderator.admin for moderator in await service.store.run(accounts.team)):
                    log.info("for the console's first admin, run: monitor invite NAME --admin")
                await service.store.replaced.wait()
        except (BusyError, OutageError) as error:
            if not is_shared(config):
                raise
            if waiting_for != (waiting_for := str(error)):
                log.warning("standing by: %s", error)
            await asyncio.sleep(STANDBY_SECONDS)
