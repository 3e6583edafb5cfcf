"""An HTTP server that serves a labelled corpus at the URLs of a shared task's edition."""

import hmac
from collections.abc import Callable
from functools import partial

from aiohttp import web

from monitor.competitions.coordinator import RoundCoordinator
from monitor.config.editions import Edition
from monitor.plugin_api.errors import InputError

MAX_BODY_BYTES = 64_000_000


def application(
    edition: Edition,
    token: str,
    new_coordinator: Callable[[], RoundCoordinator],
    finished: Callable[[RoundCoordinator], None],
) -> web.Application:
    """Build the server. The trial URLs run a separate competition on the same corpus."""

    def authorise(request: web.Request) -> None:
        if not hmac.compare_digest(ascii(request.match_info["token"]), ascii(token)):
            raise web.HTTPForbidden(text="unknown token")

    def reply(coordinator: RoundCoordinator, was_over: bool, content: object) -> web.Response:
        if coordinator.is_over and not was_over:
            finished(coordinator)
        return web.json_response(content)

    async def read(coordinator: RoundCoordinator, request: web.Request) -> web.Response:
        authorise(request)
        return reply(coordinator, coordinator.is_over, coordinator.read())

    async def submit(
        coordinator: RoundCoordinator, subtask: str, request: web.Request
    ) -> web.Response:
        authorise(request)
        try:
            body = await request.json()
            was_over = coordinator.is_over
            coordinator.submit(subtask, int(request.match_info["run"]), body)
        except (ValueError, RecursionError):
            raise web.HTTPBadRequest(text="the body is not valid JSON") from None
        except InputError as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        return reply(coordinator, was_over, {"accepted": True})

    async def results(coordinator: RoundCoordinator, request: web.Request) -> web.Response:
        authorise(request)
        return web.json_response(coordinator.results())

    app = web.Application(client_max_size=MAX_BODY_BYTES)
    for trial in ("", "_trial") if "{trial}" in edition.read else ("",):
        coordinator = new_coordinator()
        app.router.add_get(f"/results{trial}/{{token}}", partial(results, coordinator))
        for path in {edition.address(edition.read, subtask, trial) for subtask in edition.subtasks}:
            app.router.add_get(path, partial(read, coordinator), allow_head=False)
        for subtask in edition.subtasks:
            path = edition.address(edition.submit, subtask, trial, run=r"{run:\d{1,4}}")
            app.router.add_post(path, partial(submit, coordinator, subtask))
    return app
