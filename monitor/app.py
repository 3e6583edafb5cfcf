"""The service behind its HTTP server."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler

from monitor.config import Config
from monitor.registry import Registry
from monitor.running import listening
from monitor.service.core import Service
from monitor.web import api, console
from monitor.web.console.guard import guard


@web.middleware
async def _guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    """The API's token opens no page, and a moderator's session opens none of the API."""
    is_api = request.path == "/healthz" or request.path.startswith("/api/")
    return await (api.guard if is_api else guard)(request, handler)


@asynccontextmanager
async def serving(
    config: Config, registry: Registry, port: int, token: str, routes: Iterable[web.RouteDef] = ()
) -> AsyncIterator[tuple[Service, str]]:
    """Yields the running service and its address."""
    async with Service.running(config, registry) as service:
        app = web.Application(middlewares=[_guard], client_max_size=api.MAX_BODY_BYTES)
        api.install(app, service, token)
        console.install(app, service)
        app.add_routes(routes)
        async with listening(app, config.service.host, port) as address:
            yield service, address
