"""The moderators' console: pages rendered on the server, with a few lines of script."""

from aiohttp import web

from monitor.service.core import Service
from monitor.web.console import access, cases, overview, team
from monitor.web.console.pages import CONSOLE, Console

ROUTES = [*access.routes, *cases.routes, *overview.routes, *team.routes]


def install(app: web.Application, service: Service) -> None:
    app[CONSOLE] = Console(service)
    app[access.LOGIN_THROTTLE] = access.LoginThrottle()
    app.add_routes(ROUTES)
