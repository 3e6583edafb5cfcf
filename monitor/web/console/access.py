"""Signing in and out, invitations, and the other pages that need no account."""

import asyncio
import secrets
from ipaddress import ip_address
from pathlib import Path

from aiohttp import web
from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from monitor.plugin_api.languages import choose_language
from monitor.plugin_api.rate_limit import Allowance
from monitor.team import accounts
from monitor.web.console.guard import public
from monitor.web.console.pages import CONTEXT, RequestContext, redirect

routes = web.RouteTableDef()
PASSWORD_CHARS = range(12, 1025)
THROTTLE_SECONDS = 900
STATIC = Path(__file__).with_name("static")


class LoginThrottle:
    """Checks passwords, and slows down whoever guesses them."""

    def __init__(self) -> None:
        self._hasher = PasswordHasher()
        self._one_at_a_time = asyncio.Lock()  # each hash takes 64 MB
        self._decoy = ""
        # The limit for a name alone is higher, so a stranger cannot easily lock a moderator out.
        self._limits = [Allowance(count, THROTTLE_SECONDS) for count in (5, 30, 50)]

    async def hash(self, password: str) -> str:
        async with self._one_at_a_time:
            return await asyncio.to_thread(self._hasher.hash, password.encode(errors="replace"))

    async def matches(self, hashed: str | None, password: str) -> bool:
        """An unknown name takes as long as a wrong password."""
        self._decoy = self._decoy or await self.hash(secrets.token_urlsafe())
        try:
            async with self._one_at_a_time:
                given = password.encode(errors="replace")
                return await asyncio.to_thread(self._hasher.verify, hashed or self._decoy, given)
        except VerificationError:
            return False

    def allow_attempt(self, name: str, address: str) -> bool:
        keys = ((name, address), address, name)
        return all(limit.take(key) for limit, key in zip(self._limits, keys, strict=True))

    def record_success(self, name: str, address: str) -> None:
        for limit, key in zip(self._limits, ((name, address), address, name), strict=True):
            limit.give_back(key)


LOGIN_THROTTLE = web.AppKey("login_throttle", LoginThrottle)


def _address(request: web.Request) -> str:
    """Return the client's address. Only a local proxy is trusted, and only for the last hop."""
    peer = request.remote or "127.0.0.1"
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()[:64]
    return forwarded if forwarded and ip_address(peer).is_loopback else peer


def signed_in(ctx: RequestContext, session: str, path: str = "/") -> web.Response:
    response = redirect(path)
    ctx.set_cookie(response, "session", session)
    return response


@routes.get("/sign-in")
@public
async def sign_in_form(request: web.Request) -> web.Response:
    ctx, back = request[CONTEXT], request.query.get("next", "/")
    return redirect(back) if hasattr(ctx, "me") else ctx.page("sign_in", next=back, error=None)


@routes.post("/sign-in")
@public
async def sign_in(request: web.Request) -> web.Response:
    ctx, throttle = request[CONTEXT], request.app[LOGIN_THROTTLE]
    name, password, back = (ctx.form.get(key, "") for key in ("name", "password", "next"))
    who = accounts.plain_name(name[:256]), _address(request)
    if not throttle.allow_attempt(*who):
        response = ctx.page("sign_in", 429, next=back, error="error.throttled")
        response.headers["Retry-After"] = str(THROTTLE_SECONDS)
        return response
    hashed = await ctx.store.run(accounts.password_hash, name)
    right = await throttle.matches(hashed, password)
    if right and hashed and (session := await ctx.store.run(accounts.sign_in, name, hashed)):
        throttle.record_success(*who)
        return signed_in(ctx, session, back)
    return ctx.page("sign_in", 401, next=back, error="error.wrong")


@routes.post("/sign-out")
async def sign_out(request: web.Request) -> web.Response:
    ctx = request[CONTEXT]
    await ctx.store.run(accounts.verify_token, "sign_in", ctx.session, use_up=True)
    return signed_in(ctx, "", "/sign-in")


@routes.get("/join/{code}")
@routes.post("/join/{code}")
@public
async def join(request: web.Request) -> web.Response:
    """Only the form uses the link up, so a chat's link preview does not."""
    ctx, code = request[CONTEXT], request.match_info["code"]
    invited = await ctx.store.run(accounts.verify_token, "invitation", code)
    if invited is None:
        return ctx.notice(404, "error.old_link")
    if request.method != "POST":
        return ctx.page("join", name=invited.name, error=None)
    password = ctx.form.get("password", "")
    if len(password) not in PASSWORD_CHARS or len(set(password)) < 5:
        return ctx.page("join", 400, name=invited.name, error="error.weak")
    session = await ctx.store.run(
        accounts.accept, code, await request.app[LOGIN_THROTTLE].hash(password)
    )
    return signed_in(ctx, session) if session else ctx.notice(404, "error.old_link")


@routes.post("/language")
@public
async def language(request: web.Request) -> web.Response:
    ctx = request[CONTEXT]
    response = redirect(ctx.form.get("next", "/"))
    ctx.set_cookie(response, "language", choose_language(ctx.form.get("language"), default=""))
    return response


@routes.get(r"/static/{name:console\.css|console\.js|icon\.svg}")
@public
async def static(request: web.Request) -> web.FileResponse:
    return web.FileResponse(
        STATIC / request.match_info["name"], headers={"Cache-Control": "no-cache"}
    )
