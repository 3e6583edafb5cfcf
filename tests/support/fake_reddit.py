"""Reddit's API on loopback, with its rules for listings, modmail and rate."""

import html
import json
import random
import time
from datetime import UTC, datetime

from aiohttp import BasicAuth, web

from tests.support.fake_server import FakeServer
from tests.support.harness import until

SECRETS = {"client_id": "app", "client_secret": "hush", "username": "Club_Bot", "password": "word"}
BOT = SECRETS["username"]
FOLDERS = ("all", "archived", "appeals", "filtered", "join_requests")  # "all" has only its own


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


class FakeReddit(FakeServer):
    def __init__(self):
        self.ahead = 0  # the seconds by which Reddit's clock is ahead of this machine's
        self.things = []  # oldest first
        self.queue = set()  # the names of the things that wait for a moderator
        self.log = []  # moderators' actions, oldest first
        self.conversations = {}
        self.failing = {}  # by (method, path): the status that it keeps answering with
        self.moderators = {BOT: ["mail", "posts"], "Mia": ["all"]}
        self.deleted_accounts = set()
        self.refusals = []  # statuses for the next requests
        self.trouble = None  # awaited for each request; may give a status to answer with
        self.allowance = 1000  # until `reset_at`
        self.reset_at = 0
        self.overdrawn = 0
        self.last_query = {}
        self._random = random.Random(0)

    def application(self):
        app = web.Application(middlewares=[self._guard])
        app.add_routes(
            [
                web.post("/api/v1/access_token", self._token),
                web.get("/r/club/about/moderators", self._moderators),
                web.get("/r/club/{listing:new|comments}", self._listing),
                web.get("/r/club/about/{listing:modqueue|spam}", self._removed),
                web.get("/r/club/about/log", self._log),
                web.get("/api/info", self._info),
                web.get("/user/{name}/about", self._account),
                web.get("/api/mod/conversations", self._inbox),
                web.post("/api/mod/conversations/", self._start),
                web.get("/api/mod/conversations/{id}", self._conversation),
                web.post("/api/mod/conversations/{id}", self._reply),
            ]
        )
        return app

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
        created = float(int(time.time() + self.ahead))
        self.things.append(thing | {"created_utc": created} | content | fields)
        return self.things[-1]

    def remove(self, thing, by="AutoModerator", hold=False):
        """Take it out of the public listings. With `hold`, it waits in the moderation queue."""
        thing |= {"banned_by": by, "removed": not hold}
        if "title" in thing:  # Comments have no category.
            thing["removed_by_category"] = "automod_filtered" if hold else "moderator"
        (self.queue.add if hold else self.queue.discard)(thing["name"])
        return self._record("remove", thing)

    def approve(self, thing):
        """It returns to the public listings, at the place for its time of writing."""
        thing |= {"banned_by": None, "removed": False, "removed_by_category": None}
        self.queue.discard(thing["name"])
        return self._record("approve", thing)

    def _record(self, action, thing):
        entry = {"id": f"ModAction_{len(self.log)}", "created_utc": time.time() + self.ahead}
        action += "link" if "title" in thing else "comment"
        self.log.append(entry | {"action": action, "target_fullname": thing["name"]})
        return thing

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
        own = self.conversations[conversation]
        date = datetime.fromtimestamp(time.time() + self.ahead, UTC).isoformat()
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
        self.last_query = request.query
        self.allowance -= 1
        self.overdrawn += self.allowance < 0
        status = 429 if self.allowance < 0 else self.refusals.pop(0) if self.refusals else None
        status = status or self.failing.get((request.method, request.path))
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
        public = [thing for thing in self.things if field in thing and not thing.get("banned_by")]
        return self._paged(request, public)

    async def _removed(self, request):
        self._require("posts")
        held = request.match_info["listing"] == "modqueue"
        removed = [thing for thing in self.things if thing.get("banned_by")]
        return self._paged(request, [t for t in removed if (t["name"] in self.queue) == held])

    async def _log(self, request):
        if BOT not in self.moderators:
            raise web.HTTPForbidden
        return self._paged(request, self.log, "id")

    def _paged(self, request, oldest_first, key="name"):
        listed = oldest_first[::-1][:1000]
        names, query = [entry[key] for entry in listed], request.query
        if "before" in query or query.get("after", "") not in ("", *names):
            return self._page(request, [])
        start = names.index(query["after"]) + 1 if "after" in query else 0
        page = listed[start : start + min(int(query["limit"]), 100)]
        return self._page(request, page, page[-1][key] if start + len(page) < len(listed) else None)

    async def _info(self, request):
        wanted = request.query["id"].split(",")
        assert len(wanted) <= 100
        return self._page(request, [thing for thing in self.things if thing["name"] in wanted])

    def _page(self, request, entries, after=None):
        children = [{"data": entry} for entry in entries]
        return self._answer(request, {"data": {"children": children, "after": after}})

    def _answer(self, request, content):
        text = json.dumps(content)
        if request.query.get("raw_json") != "1":
            text = html.escape(text, quote=False)
        return web.json_response(text=text)

    def _require(self, permission):
        if not {"all", permission} & set(self.moderators.get(BOT, ())):
            raise web.HTTPForbidden

    async def _account(self, request):
        gone = request.match_info["name"] in self.deleted_accounts
        return web.json_response({}, status=404 if gone else 200)

    async def _inbox(self, request):
        self._require("mail")
        if request.query["state"] not in FOLDERS:
            raise web.HTTPBadRequest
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
        # Each conversation comes with its latest message only.
        conversations = {n: self._summary(n) | {"objIds": [{"id": f"{n}-last"}]} for n in order}
        messages = {f"{n}-last": self.conversations[n]["messages"][-1] for n in order}
        page = {"conversationIds": order, "conversations": conversations, "messages": messages}
        return self._answer(request, page)

    def _summary(self, conversation):
        own = dict(self.conversations[conversation])
        return {"numMessages": len(own.pop("messages"))} | own

    async def _conversation(self, request):
        self._require("mail")
        own = request.match_info["id"]
        messages = dict(enumerate(self.conversations[own]["messages"]))
        return self._answer(request, {"conversation": self._summary(own), "messages": messages})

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
