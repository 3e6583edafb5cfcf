"""Accounts and the audit log. An admin manages only those whose communities are all theirs."""

from aiohttp import web

from monitor.errors import InputError
from monitor.moderation import Moderator
from monitor.store import accounts, listing
from monitor.store.database import Transaction
from monitor.web.console.cases import communities
from monitor.web.console.pages import VISIT, Visit, go

routes = web.RouteTableDef()


def _as_admin(request: web.Request) -> Visit:
    if not request[VISIT].me.admin:
        raise web.HTTPForbidden
    return request[VISIT]


def _manages(me: Moderator, scope: tuple[str, ...] | None) -> bool:
    return me.communities is None or (scope is not None and all(map(me.serves, scope)))


@routes.get("/account")
@routes.post("/account")
async def account(request: web.Request) -> web.Response:
    visit, code = request[VISIT], None
    if visit.form.get("do") == "password":
        return go(f"/join/{await visit.store.run(accounts.issue, 'invitation', visit.me.id)}")
    if visit.form.get("do") == "pair":
        code = await visit.store.run(accounts.issue, "pairing", visit.me.id)
    return visit.page("account", code=code)


@routes.get("/team")
async def team(request: web.Request) -> web.Response:
    return await _team_page(_as_admin(request))


@routes.post("/team")
async def invite(request: web.Request) -> web.Response:
    visit = _as_admin(request)
    me, name = visit.me, visit.form.get("name", "")
    ticked = tuple(value for key, value in visit.form.items() if key.startswith("community"))
    scope = None if visit.form.get("all") else ticked
    if scope == ():
        return await _team_page(visit, 400, error="team.no_community")

    def appoint(tx: Transaction) -> str | None:
        before = accounts.named(tx, name, removed_too=True)
        if not _manages(me, scope) or (before and not _manages(me, before.communities)):
            raise web.HTTPForbidden
        if before and before.id == me.id:
            return None
        made = accounts.appoint(tx, name, visit.form.get("role") == "admin", scope, me)
        return accounts.issue(tx, "invitation", made.id)

    try:
        code = await visit.store.run(appoint)
    except InputError:
        return await _team_page(visit, 400, error="team.bad_name")
    if code is None:
        return await _team_page(visit, 400, error="team.not_yourself")
    link = visit.service.config.console(f"/join/{code}", str(request.url.origin()))
    return await _team_page(visit, link=(name, link))


@routes.post(r"/team/{id:\d{1,9}}/remove")
async def remove(request: web.Request) -> web.Response:
    visit = _as_admin(request)
    other = await visit.store.run(accounts.get, visit.number("id"))
    if other is None or other.id == visit.me.id or not _manages(visit.me, other.communities):
        raise web.HTTPForbidden
    await visit.store.run(accounts.remove, other.id, visit.me)
    return go("/team")


@routes.get("/audit")
async def audit(request: web.Request) -> web.Response:
    visit = _as_admin(request)
    looks = await visit.store.run(listing.audit_log, visit.me, visit.number("before"))
    return visit.page("audit", looks=looks, more=len(looks) == listing.PAGE)


async def _team_page(
    visit: Visit, status: int = 200, error: str | None = None, link: tuple[str, str] | None = None
) -> web.Response:
    everyone = await visit.store.run(accounts.team)
    return visit.page(
        "team",
        status,
        team=[other for other in everyone if _manages(visit.me, other.communities)],
        communities=await communities(visit),
        error=error,
        link=link,
    )
