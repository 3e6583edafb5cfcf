"""Serves a labelled corpus at an edition's own addresses."""

import hmac
from collections.abc import Callable
from functools import partial

from aiohttp import web

from monitor.editions import Edition
from monitor.errors import InputError
from monitor.replay.rounds.referee import Referee

MAX_BODY_BYTES = 64_000_000


def application(
    edition: Edition,
    token: str,
    new_referee: Callable[[], Referee],
    finished: Callable[[Referee], None],
) -> web.Application:
    """The trial addresses have a game of their own on the same corpus."""

    def authorise(request: web.Request) -> None:
        if not hmac.compare_digest(ascii(request.match_info["token"]), ascii(token)):
            raise web.HTTPForbidden(text="unknown token")

    def reply(referee: Referee, was_over: bool, content: object) -> web.Response:
        if referee.is_over and not was_over:
            finished(referee)
        return web.json_response(content)

    async def read(referee: Referee, request: web.Request) -> web.Response:
        authorise(request)
        return reply(referee, referee.is_over, referee.read())

    async def submit(referee: Referee, subtask: str, request: web.Request) -> web.Response:
        authorise(request)
        try:
            body = await request.json()
            was_over = referee.is_over
            referee.submit(subtask, int(request.match_info["run"]), body)
        except (ValueError, RecursionError):
            raise web.HTTPBadRequest(text="the body is not valid JSON") from None
        except InputError as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        return reply(referee, was_over, {"accepted": True})

    async def results(referee: Referee, request: web.Request) -> web.Response:
        authorise(request)
        return web.json_response(referee.results())

    app = web.Application(client_max_size=MAX_BODY_BYTES)
    for trial in ("", "_trial") if "{trial}" in edition.read else ("",):
        referee = new_referee()
        app.router.add_get(f"/results{trial}/{{token}}", partial(results, referee))
        for path in {edition.address(edition.read, subtask, trial) for subtask in edition.subtasks}:
            app.router.add_get(path, partial(read, referee), allow_head=False)
        for subtask in edition.subtasks:
            path = edition.address(edition.submit, subtask, trial, run=r"{run:\d{1,4}}")
            app.router.add_post(path, partial(submit, referee, subtask))
    return app
