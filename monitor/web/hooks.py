"""Where a platform posts to its source, which itself checks who is calling."""

import logging

from aiohttp import web

from monitor.errors import describe
from monitor.web.api import SERVICE

log = logging.getLogger(__name__)
routes = web.RouteTableDef()


@routes.post("/hooks/{source}")
async def receive(request: web.Request) -> web.Response:
    link = request.app[SERVICE].sources.get(request.match_info["source"])
    if link is None or not link.plugin.admits(request.headers):
        return web.Response(status=403)
    body = await request.read()
    try:
        await (await link.connected()).receive(body)
    except Exception as error:
        log.error("%s could not take a call: %s", link.subject, describe(error))
        return web.Response(status=503)
    return web.Response()
