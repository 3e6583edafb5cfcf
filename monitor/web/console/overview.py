"""The overview page: alerts, answers, false alarms and health."""

from aiohttp import web

from monitor.cases.overview import LEAST_VERDICTS, overview
from monitor.web.console.cases import communities
from monitor.web.console.pages import CONTEXT
from monitor.web.console.problems import problem_groups

routes = web.RouteTableDef()


@routes.get("/overview")
async def show(request: web.Request) -> web.Response:
    ctx = request[CONTEXT]
    service, now = ctx.service, ctx.store.clock()
    sections = []
    for name in await communities(ctx):
        settings = service.config.community(name)
        sections.append(
            {
                "name": name,
                "figures": await ctx.store.run(overview, ctx.me, name),
                "size": service.host.sizes.get(name),
                "threshold": service.threshold(name),
                "shadow_until": settings.shadow_until if settings.in_shadow(now) else None,
            }
        )
    affected = {problem.part for problem in service.health.problems.values()}
    return ctx.page(
        "overview",
        sections=sections,
        has_problem={part: part in affected for part in service.parts},
        problems=problem_groups(ctx),
        least=LEAST_VERDICTS,
    )
