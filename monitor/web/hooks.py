"""Passes a platform's webhook requests to its source, which authenticates them."""

import logging

from aiohttp import web

from monitor.plugin_api.errors import describe
from monitor.web.api import SERVICE

log = logging.getLogger(__name__)
routes = web.RouteTableDef()


@routes.post("/hooks/{source}")
async def receive(request: web.Request) -> web.Response:
    connection = request.app[SERVICE].sources.get(request.match_info["source"])
    if connection is None or not connection.plugin.admits(request.headers):
        return web.Response(status=403)
    body = await request.read()
    try:
        await (await connection.connected()).receive(body)
    except Exception as error:
        log.error("%s could not take a call: %s", connection.subject, describe(error))
        return web.Response(status=503)
    return web.Response()
