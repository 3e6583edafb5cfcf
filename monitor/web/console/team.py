"""Accounts and the audit log. An admin manages only those whose communities are all theirs."""

from aiohttp import web

from monitor.plugin_api.errors import InputError
from monitor.plugin_api.moderation import Moderator
from monitor.store.database import Transaction
from monitor.team import accounts, audit_log
from monitor.web.console.cases import communities
from monitor.web.console.pages import CONTEXT, RequestContext, redirect

routes = web.RouteTableDef()
MAX_USER_CHARS = 256


def _as_admin(request: web.Request) -> RequestContext:
    if not request[CONTEXT].me.admin:
        raise web.HTTPForbidden
    return request[CONTEXT]


def _manages(me: Moderator, scope: tuple[str, ...] | None) -> bool:
    return me.communities is None or (scope is not None and all(map(me.serves, scope)))


@routes.get("/account")
@routes.post("/account")
async def account(request: web.Request) -> web.Response:
    ctx, code = request[CONTEXT], None
    if ctx.form.get("do") == "password":
        return redirect(
            f"/join/{await ctx.store.run(accounts.issue_token, 'invitation', ctx.me.id)}"
        )
    if ctx.form.get("do") == "pair":
        code = await ctx.store.run(accounts.issue_token, "pairing", ctx.me.id)
    return ctx.page("account", code=code)


@routes.get("/team")
async def team(request: web.Request) -> web.Response:
    return await _team_page(_as_admin(request))


@routes.post("/team")
async def invite(request: web.Request) -> web.Response:
    ctx = _as_admin(request)
    me, name = ctx.me, ctx.form.get("name", "")
    ticked = tuple(value for key, value in ctx.form.items() if key.startswith("community"))
    scope = None if ctx.form.get("all") else ticked
    if scope == ():
        return await _team_page(ctx, 400, error="team.no_community")

    def appoint(tx: Transaction) -> str | None:
        before = accounts.named(tx, name, removed_too=True)
        if not _manages(me, scope) or (before and not _manages(me, before.communities)):
            raise web.HTTPForbidden
        if before and before.id == me.id:
            return None
        made = accounts.appoint(tx, name, ctx.form.get("role") == "admin", scope, me)
        return accounts.issue_token(tx, "invitation", made.id)

    try:
        code = await ctx.store.run(appoint)
    except InputError:
        return await _team_page(ctx, 400, error="team.bad_name")
    if code is None:
        return await _team_page(ctx, 400, error="team.not_yourself")
    link = ctx.service.config.console(f"/join/{code}", str(request.url.origin()))
    return await _team_page(ctx, link=(name, link))


@routes.post(r"/team/{id:\d{1,9}}/remove")
async def remove(request: web.Request) -> web.Response:
    ctx = _as_admin(request)
    other = await ctx.store.run(accounts.get, ctx.number("id"))
    if other is None or other.id == ctx.me.id or not _manages(ctx.me, other.communities):
        raise web.HTTPForbidden
    await ctx.store.run(accounts.remove, other.id, ctx.me)
    return redirect("/team")


@routes.post(r"/team/{id:\d{1,9}}/member")
async def link_member(request: web.Request) -> web.Response:
    ctx = _as_admin(request)
    other = await ctx.store.run(accounts.get, ctx.number("id"))
    community, user = ctx.form.get("community", ""), ctx.form.get("user", "").strip()
    if other is None or not _manages(ctx.me, other.communities) or not other.serves(community):
        raise web.HTTPForbidden
    if not community or len(user) > MAX_USER_CHARS or not user.isprintable():
        return await _team_page(ctx, 400, error="team.bad_user")
    if other.id == ctx.me.id and community in other.member_ids:  # It would reveal their own cases.
        return await _team_page(ctx, 400, error="team.not_yourself")
    await ctx.store.run(accounts.link_member, other.id, community, user, ctx.me)
    return redirect("/team")


@routes.get("/audit")
async def audit(request: web.Request) -> web.Response:
    ctx = _as_admin(request)
    entries = await ctx.store.run(audit_log.audit_log, ctx.me, ctx.number("before"))
    return ctx.page("audit", entries=entries, more=len(entries) == audit_log.PAGE)


async def _team_page(
    ctx: RequestContext,
    status: int = 200,
    error: str | None = None,
    link: tuple[str, str] | None = None,
) -> web.Response:
    everyone = await ctx.store.run(accounts.team)
    return ctx.page(
        "team",
        status,
        team=[other for other in everyone if _manages(ctx.me, other.communities)],
        communities=await communities(ctx),
        error=error,
        link=link,
    )
