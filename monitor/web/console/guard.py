"""The console's middleware. A page needs a signed-in moderator unless it is marked `public`."""

import hmac
import logging
from urllib.parse import quote

from aiohttp import web
from aiohttp.typedefs import Handler

from monitor.plugin_api.errors import describe
from monitor.plugin_api.moderation import CaseError
from monitor.team import accounts
from monitor.web.console.pages import CONTEXT, RequestContext, redirect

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
    ctx = request[CONTEXT] = RequestContext(request)
    try:
        response = await _refusal(ctx) or await handler(request)
    except CaseError as error:
        status = 404 if error.phrase == "no_such_case" else 409
        response = ctx.notice(status, f"refusal.{error.phrase}", holder=error.holder)
    except web.HTTPException as error:
        response = ctx.notice(
            error.status, "error.forbidden" if error.status == 403 else "error.no_page"
        )
    except Exception as error:
        log.error("a page failed: %s", describe(error))
        response = ctx.notice(503, "error.failed")
    response.headers.update(HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    if ctx.secure:
        response.headers["Strict-Transport-Security"] = "max-age=31536000"
    return response


async def _refusal(ctx: RequestContext) -> web.Response | None:
    request = ctx.request
    # The session is checked on every request, so that a removal takes effect at once.
    if me := await ctx.store.run(accounts.verify_token, "sign_in", ctx.session):
        ctx.me = me
    elif request.match_info.handler not in _PUBLIC:
        back = request.path_qs if request.method == "GET" else "/"
        return redirect(f"/sign-in?next={quote(back, safe='/', errors='replace')}")
    if request.method == "POST":
        if (request.content_length or 0) > MAX_FORM_BYTES:
            return ctx.notice(413, "error.too_large")
        try:
            ctx.form = {k: v for k, v in (await request.post()).items() if isinstance(v, str)}
        except (ValueError, LookupError):
            return ctx.notice(400, "error.stale")
        given = ctx.form.get("csrf", "").encode(errors="replace")
        if not hmac.compare_digest(given, ctx.csrf.encode()):
            return ctx.notice(403, "error.stale")
    return None
