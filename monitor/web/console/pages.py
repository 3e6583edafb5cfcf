"""The context of a request: its moderator, its language, and the rendering of templates."""

import hmac
import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from aiohttp import web
from jinja2 import Environment, PackageLoader, StrictUndefined

from monitor.plugin_api.catalogs import ENGLISH, languages
from monitor.plugin_api.languages import choose_language, language_name
from monitor.plugin_api.moderation import Moderator
from monitor.plugin_api.wording import Phrases
from monitor.service.core import Service
from monitor.store.database import Store

say = Phrases("monitor.web.console")
COOKIE_DAYS = {"session": 7, "language": 365}


@dataclass
class Console:
    service: Service
    templates: Environment = field(
        default_factory=lambda: Environment(
            loader=PackageLoader("monitor.web.console"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
    )


CONSOLE = web.AppKey("console", Console)


class RequestContext:
    me: Moderator  # set once the session has been checked

    def __init__(self, request: web.Request) -> None:
        self.request = request
        self.service = request.app[CONSOLE].service
        self.store: Store = self.service.store
        self.secure = self.service.config.console("").startswith("https:")
        # A signed-out browser gets a secret too, to bind the sign-in form to it.
        self.session = self.cookie("session") or secrets.token_urlsafe(24)
        asked = [self.cookie("language"), *request.headers.get("Accept-Language", "").split(",")]
        self.language = choose_language(*asked, default=ENGLISH)
        self.say = partial(say, self.language)
        self.form: dict[str, str] = {}

    @property
    def csrf(self) -> str:
        return hmac.new(self.session.encode(errors="replace"), b"csrf", "sha256").hexdigest()

    def cookie(self, name: str) -> str:
        return self.request.cookies.get(self._cookie_name(name), "")

    def set_cookie(self, response: web.StreamResponse, name: str, value: str) -> None:
        # SameSite is Lax, so that a link in an alert opens signed in.
        age = COOKIE_DAYS[name] * 86400 if value else 0
        response.set_cookie(
            self._cookie_name(name),
            value,
            max_age=age,
            httponly=True,
            secure=self.secure,
            samesite="Lax",
        )

    def _cookie_name(self, name: str) -> str:
        return f"__Host-monitor-{name}" if self.secure else f"monitor-{name}"

    def number(self, name: str) -> int | None:
        """Read a whole number from the path, the form or the query."""
        value = (
            self.request.match_info.get(name)
            or self.form.get(name)
            or self.request.query.get(name, "")
        )
        return int(value) if value.isdecimal() and len(value) <= 9 else None

    def page(self, template: str, status: int = 200, **values: Any) -> web.Response:
        now = self.store.clock()
        html = (
            self.request.app[CONSOLE]
            .templates.get_template(f"{template}.html")
            .render(
                t=self.say,
                language=self.language,
                languages=languages(),
                language_name=language_name,
                find=partial(say.find, self.language),
                signs=partial(say.signs, self.language),
                span=self.span,
                ago=lambda time: self.span(now - time),
                local=self.local,
                me=getattr(self, "me", None),
                csrf=self.csrf,
                here=self.request.path_qs if self.request.method == "GET" else "/",
                **values,
            )
        )
        response = web.Response(
            body=html.encode(errors="replace"),
            status=status,
            content_type="text/html",
            charset="utf-8",
        )
        if not self.cookie("session"):
            self.set_cookie(response, "session", self.session)
        return response

    def notice(self, status: int, phrase: str, **values: object) -> web.Response:
        return self.page("notice", status, text=self.say(phrase, **values))

    def span(self, length: timedelta) -> str:
        minutes = max(length, timedelta()) // timedelta(minutes=1)
        if minutes >= 48 * 60:
            return self.say("duration.days", count=minutes // (24 * 60))
        if minutes >= 120:
            return self.say("span.hours", count=minutes // 60)
        return self.say("span.minutes", count=minutes) if minutes else self.say("span.moment")

    def local(self, time: datetime, community: str = "") -> str:
        zone = self.service.config.community(community).timezone
        return f"{time.astimezone(zone):%Y-%m-%d %H:%M %Z}"


CONTEXT = web.RequestKey("context", RequestContext)


def redirect(path: str) -> web.Response:
    """Redirect to a page of the console. Any other `path` leads to the queue."""
    own = (
        path.startswith("/")
        and path[1:2] not in ("/", "\\")
        and path.isascii()
        and path.isprintable()
    )
    return web.Response(status=303, headers={"Location": path if own else "/"})
