"""The service behind its HTTP server."""

import asyncio
import signal
from collections.abc import AsyncIterator, Coroutine, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from monitor.config import Config
from monitor.errors import InputError
from monitor.registry import Registry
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
    """Yields the running service and its address. Port 0 takes any free one."""
    async with Service.running(config, registry) as service:
        app = web.Application(middlewares=[_guard], client_max_size=api.MAX_BODY_BYTES)
        api.install(app, service, token)
        console.install(app, service)
        app.add_routes(routes)
        # No access log: the queries of erasure requests name members.
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=5)
        await runner.setup()
        try:
            host = config.service.host
            try:
                await web.TCPSite(runner, host, port).start()
            except OSError as error:
                raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from None
            yield service, f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}"
        finally:
            await runner.cleanup()


def run_until_stopped(main: Coroutine[Any, Any, None]) -> None:
    """Ctrl-C and SIGTERM both shut down in order."""

    async def stoppable() -> None:
        task = asyncio.create_task(main)
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    asyncio.run(stoppable())
