"""The queue, and a case's page."""

from datetime import timedelta
from typing import cast, get_args

from aiohttp import web

from monitor.communities import LANGUAGES
from monitor.moderation import Action, CaseError, Verdict
from monitor.results import Level
from monitor.store import listing
from monitor.store.casefile import casefile
from monitor.text import marked
from monitor.web.console import story
from monitor.web.console.pages import VISIT, Visit, go
from monitor.wording import advice

routes = web.RouteTableDef()
LEVELS = {"urgent": Level.URGENT, "concern": Level.CONCERN}
FOLLOW_UP_DAYS = (1, 3, 7, 14)


async def communities(visit: Visit) -> list[str]:
    known = await visit.store.run(listing.communities)
    names = known | visit.service.config.communities.keys() | visit.service.reserved
    return sorted(name for name in names if visit.me.serves(name))


@routes.get("/")
async def queue(request: web.Request) -> web.Response:
    visit, query, views = request[VISIT], request.query, get_args(listing.View)
    chosen = {
        "view": query["view"] if query.get("view") in views else "active",
        "level": query["level"] if query.get("level") in LEVELS else "",
        "community": query.get("community", ""),
    }
    view, page = cast(listing.View, chosen["view"]), visit.number("page") or 0
    found = await visit.store.run(
        listing.queue, visit.me, view, LEVELS.get(chosen["level"]), chosen["community"], page
    )
    return visit.page(
        "queue",
        queue=found,
        chosen=chosen,
        page=page,
        more=(page + 1) * listing.PAGE < found.total,
        views=views,
        communities=await communities(visit),
        unwell=bool(visit.service.health.problems),
    )


@routes.get(r"/cases/{id:\d{1,9}}")
async def case(request: web.Request) -> web.Response:
    return await _case_page(request[VISIT])


@routes.post(r"/cases/{id:\d{1,9}}")
async def act(request: web.Request) -> web.Response:
    visit = request[VISIT]
    try:
        await visit.service.host.desk.act(visit.me, visit.number("id") or 0, _action(visit))
    except CaseError as error:
        # The case as it now stands, with the note that they had typed.
        return await _case_page(visit, visit.say(f"refusal.{error.phrase}", holder=error.holder))
    return go(request.path + ("#history" if visit.form["do"] == "note" else ""))


def _action(visit: Visit) -> Action:
    match visit.form.get("do", ""):
        case "claim" | "release" | "reopen" as simple:
            return Action(simple)
        case "hand_over" | "set_usual" as personal:
            return Action(personal, moderator=visit.number("moderator"))
        case "note":
            return Action("note", text=visit.form.get("text", "").replace("\r\n", "\n"))
        case "follow_up":
            days = visit.number("days")
            return Action(
                "follow_up", after=timedelta(days) if days and days in FOLLOW_UP_DAYS else None
            )
        case verdict if verdict in get_args(Verdict):
            return Action("resolve", cast(Verdict, verdict))
    raise web.HTTPBadRequest


async def _case_page(visit: Visit, refusal: str | None = None) -> web.Response:
    file = await visit.store.run(casefile, visit.me, visit.number("id") or 0)
    config, who = visit.service.config, file.who
    community = config.community(who.community)
    theirs = LANGUAGES.get(
        visit.request.query.get("drafts", ""), who.language or community.language
    )
    threshold = visit.service.threshold(who.community)
    return visit.page(
        "case",
        409 if refusal else 200,
        file=file,
        case=file.line,
        refusal=refusal,
        typed=visit.form.get("text", ""),
        why=story.why(file, visit.language, community),
        groups=story.evidence_groups(file.evidence),
        risk=story.risk_chart(file.history, threshold, community.timezone),
        grid=story.indicators_by_day(file.history, community.timezone),
        views=story.detector_views(file, visit.service.reviewers),
        marked=marked,
        advice=advice(file.line.level, community, visit.language, theirs, who.country),
        theirs=theirs,
        verdicts=("reached_out", "no_action", "false_alarm"),
        follow_up_days=FOLLOW_UP_DAYS,
    )
