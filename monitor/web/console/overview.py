"""The overview page: alerts, answers, false alarms and health."""

from aiohttp import web

from monitor.cases.overview import LEAST_VERDICTS, overview
from monitor.web.console.cases import communities
from monitor.web.console.pages import CONTEXT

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
    # A problem may name any community, so its text is shown only to moderators of all of them.
    problems, parts = service.health.problems.copy(), service.parts
    others = {subject for subject in problems if not any(_about(subject, part) for part in parts)}
    health = {part: [p for s, p in problems.items() if _about(s, part)] for part in parts}
    return ctx.page(
        "overview",
        sections=sections,
        health=health,
        others=[f"{subject}: {problems[subject]}" for subject in sorted(others)],
        explained=ctx.me.communities is None,
        least=LEAST_VERDICTS,
    )


def _about(subject: str, part: str) -> bool:
    return subject == part or subject.startswith(f"{part} (")
