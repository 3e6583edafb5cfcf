"""Signing in and out, invitations, and the other pages that need no account."""

import asyncio
import secrets
from ipaddress import ip_address
from pathlib import Path

from aiohttp import web
from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from monitor.communities import LANGUAGES
from monitor.pacing import Allowance
from monitor.store import accounts
from monitor.web.console.guard import public
from monitor.web.console.pages import VISIT, Visit, go

routes = web.RouteTableDef()
PASSWORD_CHARS = range(12, 1025)
THROTTLE_SECONDS = 900
STATIC = Path(__file__).with_name("static")


class Door:
    """Checks passwords, and slows down whoever guesses them."""

    def __init__(self) -> None:
        self._hasher = PasswordHasher()
        self._one_at_a_time = asyncio.Lock()  # each hash takes 64 MB
        self._decoy = ""
        # Wider for a name alone, so that a stranger cannot so easily lock a moderator out.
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

    def may_try(self, name: str, address: str) -> bool:
        keys = ((name, address), address, name)
        return all(limit.take(key) for limit, key in zip(self._limits, keys, strict=True))

    def got_in(self, name: str, address: str) -> None:
        for limit, key in zip(self._limits, ((name, address), address, name), strict=True):
            limit.give_back(key)


DOOR = web.AppKey("door", Door)


def _address(request: web.Request) -> str:
    """Only a proxy on this machine is believed, and only about the hop that it saw."""
    peer = request.remote or "127.0.0.1"
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()[:64]
    return forwarded if forwarded and ip_address(peer).is_loopback else peer


def signed_in(visit: Visit, session: str, path: str = "/") -> web.Response:
    response = go(path)
    visit.set_cookie(response, "session", session)
    return response


@routes.get("/sign-in")
@public
async def sign_in_form(request: web.Request) -> web.Response:
    visit, back = request[VISIT], request.query.get("next", "/")
    return go(back) if hasattr(visit, "me") else visit.page("sign_in", next=back, error=None)


@routes.post("/sign-in")
@public
async def sign_in(request: web.Request) -> web.Response:
    visit, door = request[VISIT], request.app[DOOR]
    name, password, back = (visit.form.get(key, "") for key in ("name", "password", "next"))
    who = accounts.plain_name(name[:256]), _address(request)
    if not door.may_try(*who):
        response = visit.page("sign_in", 429, next=back, error="error.throttled")
        response.headers["Retry-After"] = str(THROTTLE_SECONDS)
        return response
    hashed = await visit.store.run(accounts.password_hash, name)
    right = await door.matches(hashed, password)
    if right and hashed and (session := await visit.store.run(accounts.sign_in, name, hashed)):
        door.got_in(*who)
        return signed_in(visit, session, back)
    return visit.page("sign_in", 401, next=back, error="error.wrong")


@routes.post("/sign-out")
async def sign_out(request: web.Request) -> web.Response:
    visit = request[VISIT]
    await visit.store.run(accounts.bearer, "sign_in", visit.session, use_up=True)
    return signed_in(visit, "", "/sign-in")


@routes.get("/join/{code}")
@routes.post("/join/{code}")
@public
async def join(request: web.Request) -> web.Response:
    """Only the form uses the link up, so a chat's link preview does not."""
    visit, code = request[VISIT], request.match_info["code"]
    invited = await visit.store.run(accounts.bearer, "invitation", code)
    if invited is None:
        return visit.notice(404, "error.old_link")
    if request.method != "POST":
        return visit.page("join", name=invited.name, error=None)
    password = visit.form.get("password", "")
    if len(password) not in PASSWORD_CHARS or len(set(password)) < 5:
        return visit.page("join", 400, name=invited.name, error="error.weak")
    session = await visit.store.run(accounts.accept, code, await request.app[DOOR].hash(password))
    return signed_in(visit, session) if session else visit.notice(404, "error.old_link")


@routes.post("/language")
@public
async def language(request: web.Request) -> web.Response:
    visit = request[VISIT]
    response = go(visit.form.get("next", "/"))
    visit.set_cookie(response, "language", LANGUAGES.get(visit.form.get("language", ""), ""))
    return response


@routes.get(r"/static/{name:console\.css|console\.js|icon\.svg}")
@public
async def static(request: web.Request) -> web.FileResponse:
    return web.FileResponse(
        STATIC / request.match_info["name"], headers={"Cache-Control": "no-cache"}
    )
