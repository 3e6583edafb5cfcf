"""Reddit's API on loopback, with its rules for listings, modmail and rate."""

import random
import time
from datetime import UTC, datetime

from aiohttp import BasicAuth, web

from tests.support.harness import until

SECRETS = {"client_id": "app", "client_secret": "hush", "username": "Club_Bot", "password": "word"}
BOT = SECRETS["username"]


async def polled(service):
    """Until a whole poll has begun and ended."""
    source = service.service.sources["reddit"].plugin
    for _ in range(2):
        started = time.monotonic()
        await until(lambda: source.silent_seconds < time.monotonic() - started)  # noqa: B023
    await service.settle()


async def join(reddit, service, name="Ana"):
    """Opt a member in through modmail, and return the conversation."""
    await polled(service)
    conversation = reddit.mail(name, "hi", subject="Monitor")
    await until(lambda: reddit.seen_by(name))
    reddit.mail(name, "Monitor agree!", conversation=conversation)
    await until(lambda: service.service.host.has_consent("club", name.lower()))
    return conversation


class FakeReddit:
    def __init__(self):
        self.things = []  # oldest first
        self.conversations = {}
        self.moderators = {BOT: ["mail"], "Mia": ["all"]}
        self.deleted_accounts = set()
        self.refusals = []  # statuses for the next requests
        self.trouble = None  # awaited for each request; may give a status to answer with
        self.allowance = 1000  # until `reset_at`
        self.reset_at = 0
        self.overdrawn = 0
        self._random = random.Random(0)

    async def __aenter__(self):
        app = web.Application(middlewares=[self._guard])
        app.add_routes(
            [
                web.post("/api/v1/access_token", self._token),
                web.get("/r/club/about/moderators", self._moderators),
                web.get("/r/club/{listing:new|comments}", self._listing),
                web.get("/api/info", self._info),
                web.get("/user/{name}/about", self._account),
                web.get("/api/mod/conversations", self._inbox),
                web.post("/api/mod/conversations/", self._start),
                web.get("/api/mod/conversations/{id}", self._conversation),
                web.post("/api/mod/conversations/{id}", self._reply),
            ]
        )
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def table(self, **changes):
        own = {
            "approval": "made-up letter",
            "communities": {"club": "r/Club"},
            "poll_seconds": 0.05,
        }
        return {"reddit": own | {"api_url": self.url, "token_url": self.url} | changes}

    # What people do.

    def write(self, author, text, title=None, **fields):
        own = "".join(self._random.choices("abcdefghijklmnopqrstuvwxyz0123456789", k=13))
        comment = {"body": text, "link_id": "t3_p", "parent_id": "t3_p"}
        content = ({"title": title, "selftext": text} if title else comment) | {"edited": False}
        thing = {"id": own, "name": f"t{3 if title else 1}_{own}", "author": author}
        self.things.append(thing | {"created_utc": float(int(time.time()))} | content | fields)
        return self.things[-1]

    def mail(self, author, body, subject="hello", conversation=None, internal=False):
        if conversation is None:
            conversation = f"c{len(self.conversations)}"
            participant = {} if internal else {"name": author}
            self.conversations[conversation] = {"id": conversation, "subject": subject} | {
                "participant": participant,
                "isInternal": internal,
                "state": "all",
                "messages": [],
                "lastUserUpdate": None,
            }
        own, date = self.conversations[conversation], datetime.now(UTC).isoformat()
        own["messages"].append(
            {"author": {"name": author}, "bodyMarkdown": body, "date": date, "isInternal": internal}
        )
        if author == own["participant"].get("name"):
            own["lastUserUpdate"] = date
        return conversation

    def seen_by(self, name):
        """What the bot wrote that this user can read."""
        return [
            message["bodyMarkdown"]
            for own in self.conversations.values()
            for message in own["messages"]
            if message["author"]["name"] == BOT
            and (
                name in self.moderators
                or (own["participant"].get("name") == name and not message["isInternal"])
            )
        ]

    @property
    def discussions(self):
        return [own for own in self.conversations.values() if own["isInternal"]]

    # What the bot may ask.

    @web.middleware
    async def _guard(self, request, handler):
        assert f"(by /u/{BOT})" in request.headers["User-Agent"]
        if request.path.endswith("access_token"):
            return await handler(request)
        if request.headers["Authorization"] != "bearer made-up":
            raise web.HTTPUnauthorized
        if time.monotonic() > self.reset_at:
            self.allowance, self.reset_at = 1000, time.monotonic() + 1
        self.allowance -= 1
        self.overdrawn += self.allowance < 0
        status = 429 if self.allowance < 0 else self.refusals.pop(0) if self.refusals else None
        status = status or (self.trouble and await self.trouble())
        reply = web.Response(status=status) if status else await handler(request)
        reply.headers["X-Ratelimit-Remaining"] = f"{max(self.allowance, 0):.1f}"
        reply.headers["X-Ratelimit-Used"] = str(1000 - self.allowance)
        reply.headers["X-Ratelimit-Reset"] = "1"
        return reply

    async def _token(self, request):
        form, client = await request.post(), BasicAuth.decode(request.headers["Authorization"])
        if (client.login, client.password) != (SECRETS["client_id"], SECRETS["client_secret"]):
            raise web.HTTPUnauthorized
        if form["password"] != SECRETS["password"]:
            return web.json_response({"error": "invalid_grant"})  # with a 200, as Reddit does
        return web.json_response({"access_token": "made-up", "expires_in": 3600, "scope": "*"})

    async def _moderators(self, _):
        found = [{"name": name, "mod_permissions": own} for name, own in self.moderators.items()]
        return web.json_response({"data": {"children": found}})

    async def _listing(self, request):
        field = "title" if request.match_info["listing"] == "new" else "body"
        listed = [thing for thing in self.things[::-1] if field in thing][:1000]
        names, query = [thing["name"] for thing in listed], request.query
        if "before" in query or query.get("after", "") not in ("", *names):
            return self._page([])
        start = names.index(query["after"]) + 1 if "after" in query else 0
        page = listed[start : start + min(int(query["limit"]), 100)]
        return self._page(page, page[-1]["name"] if start + len(page) < len(listed) else None)

    async def _info(self, request):
        wanted = request.query["id"].split(",")
        assert len(wanted) <= 100
        return self._page([thing for thing in self.things if thing["name"] in wanted])

    def _page(self, things, after=None):
        return web.json_response(
            {"data": {"children": [{"data": t} for t in things], "after": after}}
        )

    async def _account(self, request):
        gone = request.match_info["name"] in self.deleted_accounts
        return web.json_response({}, status=404 if gone else 200)

    async def _inbox(self, request):
        if BOT not in self.moderators:
            raise web.HTTPForbidden
        found = [
            own for own in self.conversations.values() if own["state"] == request.query["state"]
        ]
        order = [
            own["id"]
            for own in sorted(found, key=lambda own: own["lastUserUpdate"] or "", reverse=True)
        ]
        order = order[order.index(request.query["after"]) + 1 if "after" in request.query else 0 :][
            :100
        ]
        return web.json_response(
            {"conversationIds": order, "conversations": {n: self.conversations[n] for n in order}}
        )

    async def _conversation(self, request):
        own = self.conversations[request.match_info["id"]]
        return web.json_response(
            {"conversation": own, "messages": dict(enumerate(own["messages"]))}
        )

    async def _start(self, request):
        form = await request.post()
        if len(form["subject"]) > 100 or len(form["body"]) > 10_000:
            return web.json_response({"reason": "TOO_LONG", "fields": ["body"]}, status=400)
        own = self.mail(BOT, form["body"], form["subject"], internal="to" not in form)
        if "to" in form:
            self.conversations[own]["participant"] = {"name": form["to"]}
        return web.json_response({"conversation": {"id": own}})

    async def _reply(self, request):
        form = await request.post()
        assert len(form["body"]) <= 10_000
        self.mail(BOT, form["body"], None, request.match_info["id"], form["isInternal"] == "true")
        return web.json_response({})
