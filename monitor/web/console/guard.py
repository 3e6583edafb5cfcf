"""Stands before every page. A page needs a signed-in moderator unless it is marked `public`."""

import hmac
import logging
from urllib.parse import quote

from aiohttp import web
from aiohttp.typedefs import Handler

from monitor.errors import describe
from monitor.moderation import CaseError
from monitor.store import accounts
from monitor.web.console.pages import VISIT, Visit, go

log = logging.getLogger(__name__)
MAX_FORM_BYTES = 100_000
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
    "Cross-Origin-Opener-Policy": "same-origin",
}
_PUBLIC: set[Handler] = set()


def public(handler: Handler) -> Handler:
    _PUBLIC.add(handler)
    return handler


async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
    visit = request[VISIT] = Visit(request)
    try:
        response = await _refusal(visit) or await handler(request)
    except CaseError as error:
        status = 404 if error.phrase == "no_such_case" else 409
        response = visit.notice(status, f"refusal.{error.phrase}", holder=error.holder)
    except web.HTTPException as error:
        response = visit.notice(
            error.status, "error.forbidden" if error.status == 403 else "error.no_page"
        )
    except Exception as error:
        log.error("a page failed: %s", describe(error))
        response = visit.notice(503, "error.failed")
    response.headers.update(HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    if visit.secure:
        response.headers["Strict-Transport-Security"] = "max-age=31536000"
    return response


async def _refusal(visit: Visit) -> web.Response | None:
    request = visit.request
    # Looked up every time, so that a removed moderator is out at once.
    if me := await visit.store.run(accounts.bearer, "sign_in", visit.session):
        visit.me = me
    elif request.match_info.handler not in _PUBLIC:
        back = request.path_qs if request.method == "GET" else "/"
        return go(f"/sign-in?next={quote(back, safe='/', errors='replace')}")
    if request.method == "POST":
        if (request.content_length or 0) > MAX_FORM_BYTES:
            return visit.notice(413, "error.too_large")
        try:
            visit.form = {k: v for k, v in (await request.post()).items() if isinstance(v, str)}
        except (ValueError, LookupError):
            return visit.notice(400, "error.stale")
        given = visit.form.get("csrf", "").encode(errors="replace")
        if not hmac.compare_digest(given, visit.csrf.encode()):
            return visit.notice(403, "error.stale")
    return None
