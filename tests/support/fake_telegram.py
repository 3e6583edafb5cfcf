"""The Bot API on loopback, with Telegram's rules for updates, rights, flooding and markup."""

import asyncio
import json
import math
import re
import secrets
import time
from collections import defaultdict
from contextlib import suppress
from itertools import count
from urllib.parse import urlsplit
from xml.etree import ElementTree

from aiohttp import web

from tests.support.fake_server import FakeServer

BOT_TOKEN = "4242:made-up-token"
BOT = {"id": 4242, "is_bot": True, "first_name": "Monitor", "username": "made_up_bot"}
GROUP, MODERATORS, BASIC_GROUP = -1001000000001, -1001000000002, -3000003
CHANNEL = -1001000000004  # exists once `link_channel` is called
TEAM = range(800, 900)  # the users who are in the moderators' chat unless a test says otherwise
DEFAULT_UPDATES = ["message", "edited_message", "callback_query", "my_chat_member"]
RIGHTS = "be_edited manage_chat delete_messages manage_video_chats restrict_members promote_members"
MORE_RIGHTS = "change_info invite_users post_stories edit_stories delete_stories pin_messages"
UPDATE_SECONDS, PRESS_SECONDS, APPLICANT_SECONDS = 24 * 3600, 150, 300
FILE_PATH_SECONDS, MAX_DOWNLOAD_BYTES = 3600, 20 * 2**20


def user(number, name="Ana", **fields):
    return {"id": number, "is_bot": False, "first_name": name} | fields


def buttons(message):
    return [b for row in message.get("reply_markup", {}).get("inline_keyboard", ()) for b in row]


class RefusalError(Exception):
    def __init__(self, code, description, **parameters):
        self.body = {"ok": False, "error_code": code, "description": description}
        if parameters:
            self.body["parameters"] = parameters


class FakeTelegram(FakeServer):
    def __init__(self):
        self.queue = []
        self.sent = []
        self.pinned = []
        self.answers = {}  # to presses, by id
        self.documents = []
        self.files = {}  # their content, by file id
        self.downloads = []  # of file ids
        self._file_paths = {}  # the file id and the expiry, by the path that `getFile` gave
        self.reject_markup_in_edits = False
        self.refused = []
        self.chats = {
            GROUP: {"id": GROUP, "type": "supergroup", "title": "Board games"},
            MODERATORS: {"id": MODERATORS, "type": "supergroup", "title": "Moderators"},
            BASIC_GROUP: {"id": BASIC_GROUP, "type": "group", "title": "Small group"},
        }
        self.statuses = {}  # by (chat, user); `_member` has the defaults
        self.withheld = defaultdict(set)  # by chat: the admin rights that the bot lacks
        self.closed_topics = set()  # of (chat, topic); General's topic is None
        self.any_webhook_port = False  # as with a Bot API server of your own in local mode
        self.moved = {}
        self.down = set()  # methods that answer 502
        self.trouble = None  # awaited before each answer: it may raise a refusal, or hang
        self.webhook = {}
        self.privacy_mode = True
        self.clock = time.monotonic  # of the flood limits
        self.private_seconds = 0  # between messages to one person; 1 on Telegram
        self.update_ids = count(10)
        self.ahead = 0  # the seconds by which Telegram's clock is ahead of this machine's
        self.allowed = DEFAULT_UPDATES
        self._message_ids = defaultdict(lambda: count(1))
        self._send_times = defaultdict(list)
        self._news = asyncio.Event()
        self._now = 0  # Only `wait` moves it, so that nothing expires on a slow machine.
        self._expiry = {}  # by update id
        self._applicants = {}  # by user who has never written: until when the bot may write
        self._polls = count()
        self._latest_poll = None

    def application(self):
        app = web.Application()
        app.router.add_post("/bot{token}/{method}", self._handle)
        app.router.add_get("/file/bot{token}/{path:.+}", self._download)
        return app

    def table(self, **communities):
        club = {"club": {"chat": GROUP, "moderator_chat": MODERATORS}}
        return {"telegram": {"api_url": self.url, "communities": communities or club}}

    def date(self):
        return int(time.time() + self.ahead)

    # What people do.

    def push(self, kind, body):
        if kind in self.allowed and self._is_shown(kind, body):
            number = next(self.update_ids)
            lifetime = PRESS_SECONDS if kind == "callback_query" else UPDATE_SECONDS
            self._expiry[number] = self._now + lifetime
            self.queue.append({"update_id": number, kind: body})
            self._news.set()
        return body

    def wait(self, seconds):
        """Let time pass. Updates that have not been confirmed expire."""
        self._now += seconds
        self.queue = [u for u in self.queue if self._expiry[u["update_id"]] > self._now]

    def _is_shown(self, kind, body):
        """Return whether the bot's rights let it have this update."""
        chat = (body.get("chat") or {}).get("id")
        if chat not in self.chats or chat > 0 or kind == "my_chat_member":
            return True
        status = self.statuses.get((chat, BOT["id"]), "administrator")
        if kind == "chat_join_request":
            return self._has_right(chat, "invite_users")
        if kind == "chat_member" or status != "member":
            return status == "administrator"
        is_talk = body.keys() & {
            "text",
            "caption",
            "poll",
            "checklist",
            "photo",
            "voice",
            "video_note",
        }
        return not (self.privacy_mode and is_talk) or f"@{BOT['username']}" in body.get("text", "")

    def write(self, author, text=None, chat=GROUP, **fields):
        message = self._message(chat, author) | ({} if text is None else {"text": text}) | fields
        return self.push("message", message)

    def speak(self, author, content, seconds=3, kind="voice", **fields):
        """Send a voice note or a round video note. Its length is whatever the sender claims."""
        self.files[file_id := secrets.token_urlsafe(40)] = content
        note = self._file(file_id) | {"duration": seconds}
        note |= {"mime_type": "audio/ogg"} if kind == "voice" else {"length": 384}
        return self.write(author, **{kind: note}, **fields)

    def reply(self, author, text, to, **fields):
        """Telegram quotes the whole message replied to, without what that one replied to."""
        parent = {key: value for key, value in to.items() if key != "reply_to_message"}
        chat = to["chat"]
        if to.get("is_topic_message"):
            fields |= {"is_topic_message": True, "message_thread_id": to["message_thread_id"]}
        elif chat["type"] == "supergroup" and not chat.get("is_forum"):
            fields["message_thread_id"] = to.get("message_thread_id", to["message_id"])
        return self.write(author, text, chat["id"], reply_to_message=parent, **fields)

    def open_topic(self, author, name, chat=GROUP):
        """Returns its notice. A message in the topic that replies to nothing replies to that."""
        self.chats[chat] = self.chats[chat] | {"is_forum": True}
        notice = self._message(chat, author) | {"is_topic_message": True}
        notice["message_thread_id"] = notice["message_id"]
        return self.push(
            "message", notice | {"forum_topic_created": {"name": name, "icon_color": 0}}
        )

    def link_channel(self, chat=GROUP, **fields):
        """Make the group a channel's discussion group. Returns a post, as the group gets it."""
        channel = {"id": CHANNEL, "type": "channel", "title": "News"} | fields
        self.chats[CHANNEL] = channel | {"linked_chat_id": chat}
        self.chats[chat] = self.chats[chat] | {"linked_chat_id": CHANNEL}
        if "username" not in fields:
            self.statuses[CHANNEL, BOT["id"]] = "left"
        post = {"sender_chat": channel, "is_automatic_forward": True}
        return self.write(user(777000, "Telegram"), "A new post", chat, **post)

    def write_privately(self, author, text=None, **fields):
        self._applicants.pop(author["id"], None)
        self.chats.setdefault(author["id"], {"id": author["id"], "type": "private"})
        return self.write(author, text, author["id"], **fields)

    def edit(self, message, **fields):
        return self.push("edited_message", message | {"edit_date": self.date()} | fields)

    def press(self, author, message, data=None):
        query = {
            "id": secrets.token_hex(8),
            "from": author,
            "chat_instance": "1",
            "message": message,
            "data": data or self.button(message)["callback_data"],
        }
        self.push("callback_query", query)
        return query["id"]

    def ask_to_join(self, who, chat=GROUP):
        self.statuses[chat, who["id"]] = "left"
        if who["id"] not in self.chats or who["id"] in self._applicants:
            self.chats[who["id"]] = {"id": who["id"], "type": "private"}
            self._applicants[who["id"]] = self._now + APPLICANT_SECONDS
        request = {"chat": self.chats[chat], "from": who, "date": self.date()}
        self.push("chat_join_request", request | {"user_chat_id": who["id"]})

    def change_status(self, chat, who, status, kind="chat_member"):
        old = self._member(chat, who)
        self.statuses[chat, who["id"]] = status
        change = {"chat": self.chats[chat], "from": who, "date": self.date()}
        self.push(
            kind, change | {"old_chat_member": old, "new_chat_member": self._member(chat, who)}
        )

    def upgrade(self, old, new, announce=True):
        self.chats[new] = self.chats[old] | {"id": new, "type": "supergroup"}
        self.statuses |= {(new, who): s for (chat, who), s in self.statuses.items() if chat == old}
        self.withheld[new] = self.withheld[old]
        if announce:
            self.write(user(1), chat=old, migrate_to_chat_id=new)
            self.write(user(1), chat=new, migrate_from_chat_id=old)
        self.moved[old] = new

    def sent_to(self, chat, containing=""):
        return [m for m in self.sent if m["chat"]["id"] == chat and containing in m["text"]]

    @staticmethod
    def button(message, label=""):
        return next(b for b in buttons(message) if label in b["text"])

    # What the bot may ask.

    async def _handle(self, request):
        method = request.match_info["method"]
        try:
            if request.match_info["token"] != BOT_TOKEN:
                raise RefusalError(401, "Unauthorized")
            if method in self.down:
                raise RefusalError(502, "Bad Gateway")
            if self.trouble:
                await self.trouble(method)
            result = await self._answer(method, await request.post())
        except RefusalError as refusal:
            self.refused.append((method, refusal.body["error_code"]))
            return web.json_response(refusal.body, status=refusal.body["error_code"])
        return web.json_response({"ok": True, "result": result})

    async def _answer(self, method, form):
        match method:
            case "getMe":
                return BOT | {"can_read_all_group_messages": not self.privacy_mode}
            case "setWebhook":
                self._check_webhook(form)
                self.webhook, self.allowed = dict(form), json.loads(form["allowed_updates"])
            case "getWebhookInfo":
                waiting = {"pending_update_count": len(self.queue), "has_custom_certificate": False}
                return waiting | {"url": self.webhook.get("url", "")}
            case "getUpdates":
                if self.webhook:
                    raise RefusalError(
                        409, "Conflict: can't use getUpdates while webhook is active"
                    )
                return await self._updates(form)
            case "deleteWebhook":
                self.webhook = {}
                if form.get("drop_pending_updates") == "true":
                    self.queue.clear()
            case "getChat":
                gifts = "unlimited_gifts limited_gifts unique_gifts premium_subscription"
                accepted = dict.fromkeys([*gifts.split(), "gifts_from_channels"], False)
                full = {
                    "accent_color_id": 0,
                    "max_reaction_count": 1,
                    "accepted_gift_types": accepted,
                }
                chat = self._chat(form, follow=False)
                pins = [m for m in self.sent_to(chat) if (chat, m["message_id"]) in self.pinned]
                return full | self.chats[chat] | ({"pinned_message": pins[-1]} if pins else {})
            case "getChatMember":
                number = int(form["user_id"])
                if number != BOT["id"]:
                    return self._member(self._chat(form), user(number))
                # About the bot itself, the old group answers, and does not mention its upgrade.
                chat = self._chat(form, follow=False)
                gone = {"status": "left", "user": BOT}
                return gone if chat in self.moved else self._member(chat, BOT)
            case "sendMessage":
                return self._send(form)
            case "pinChatMessage":
                if not self._has_right(self._chat(form), "pin_messages"):
                    raise RefusalError(400, "Bad Request: not enough rights to pin a message")
                self.pinned.append((self._chat(form), int(form["message_id"])))
            case "editMessageText" | "editMessageReplyMarkup":
                return self._edit(form)
            case "sendDocument":
                self.documents.append((self._chat(form), form["document"].file.read()))
                return self._message(self._chat(form), BOT)
            case "getFile":
                return self._get_file(form.get("file_id"))
            case "getChatMemberCount":
                self._chat(form)
                return 21
            case "answerCallbackQuery":
                if len(form.get("text", "")) > 200:
                    raise RefusalError(400, "Bad Request: MESSAGE_TOO_LONG")
                self.answers[form["callback_query_id"]] = form.get("text", "")
            case "setMyCommands":
                if not re.fullmatch(r"([a-z]{2})?", form.get("language_code", "")):
                    raise RefusalError(400, "Bad Request: invalid language code specified")
                for item in json.loads(form["commands"]):
                    if not 1 <= len(item["description"]) <= 256:
                        raise RefusalError(400, "Bad Request: BOT_COMMAND_DESCRIPTION_INVALID")
            case _:
                raise RefusalError(404, "Not Found")
        return True

    def _file(self, file_id):
        size = len(self.files[file_id])
        return {"file_id": file_id, "file_unique_id": file_id[:15], "file_size": size}

    def _get_file(self, file_id):
        if file_id not in self.files:
            raise RefusalError(400, "Bad Request: invalid file_id")
        if len(self.files[file_id]) > MAX_DOWNLOAD_BYTES:
            raise RefusalError(400, "Bad Request: file is too big")
        path = f"voice/file_{len(self._file_paths)}.oga"
        self._file_paths[path] = file_id, self._now + FILE_PATH_SECONDS
        return self._file(file_id) | {"file_path": path}

    async def _download(self, request):
        """Only a path from `getFile` works, with the bot's token, and for an hour."""
        file_id, expiry = self._file_paths.get(request.match_info["path"], (None, 0))
        try:
            if "download" in self.down:
                raise RefusalError(502, "Bad Gateway")
            if request.match_info["token"] != BOT_TOKEN or expiry <= self._now:
                raise RefusalError(404, "Not Found")
            if self.trouble:
                await self.trouble("download")
        except RefusalError as refusal:
            return web.json_response(refusal.body, status=refusal.body["error_code"])
        self.downloads.append(file_id)
        return web.Response(body=self.files[file_id], content_type="application/octet-stream")

    async def _updates(self, form):
        self.allowed = (
            json.loads(form["allowed_updates"]) if "allowed_updates" in form else self.allowed
        )
        offset = int(form.get("offset", 0))
        if offset < 0:
            self.queue = self.queue[offset:]
        # An offset from before the ids started again is unusable, and confirms nothing.
        elif self.queue and offset <= self.queue[-1]["update_id"] + 10:
            self.queue = [u for u in self.queue if u["update_id"] >= offset]
        self._latest_poll = poll = next(self._polls)
        self._news.set()  # This ends an earlier poll that is still waiting.
        if not self.queue:
            self._news.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), min(float(form.get("timeout", 0)), 1))
        if poll != self._latest_poll:
            raise RefusalError(409, "Conflict: terminated by other getUpdates request")
        return self.queue[: min(int(form.get("limit", 100)), 100)]

    def _send(self, form):
        content = self._content(form) | self._place(form)
        message = self._message(self._count(form), BOT) | content
        self.sent.append(message | {"form": dict(form), "as_sent": message["text"]})
        return message

    def _place(self, form):
        """Return the fields that say which topic or thread a new message lands in."""
        chat = self._chat(form)
        is_admin = self._member(chat, BOT)["status"] == "administrator"
        if not (is_admin or self.chats[chat].get("permissions", {}).get("can_send_messages", True)):
            raise RefusalError(400, "Bad Request: not enough rights to send text messages")
        topic = int(form.get("message_thread_id", 0)) or None
        if topic and not self.chats[chat].get("is_forum"):
            raise RefusalError(400, "Bad Request: message thread not found")
        if (chat, topic) in self.closed_topics and not self._has_right(chat, "manage_topics"):
            raise RefusalError(400, "Bad Request: TOPIC_CLOSED")
        if topic:
            return {"message_thread_id": topic, "is_topic_message": True}
        parent = json.loads(form.get("reply_parameters", "{}")).get("message_id")
        has_threads = self.chats[chat]["type"] == "supergroup"
        in_thread = parent and has_threads and not self.chats[chat].get("is_forum")
        return {"message_thread_id": parent} if in_thread else {}

    def _check_webhook(self, form):
        address = urlsplit(form["url"])
        if address.scheme != "https":
            raise RefusalError(400, "Bad Request: bad webhook: An HTTPS URL must be provided")
        if address.port not in (None, 80, 88, 443, 8443) and not self.any_webhook_port:
            raise RefusalError(400, "Bad Request: bad webhook: only on ports 80, 88, 443 or 8443")
        if not re.fullmatch(r"[A-Za-z0-9_-]{0,256}", form.get("secret_token", "")):
            raise RefusalError(400, "Bad Request: secret token contains unallowed characters")

    def _edit(self, form):
        place = (self._chat(form), int(form["message_id"]))
        found = [m for m in self.sent if (m["chat"]["id"], m["message_id"]) == place]
        if not found:
            raise RefusalError(400, "Bad Request: message to edit not found")
        if self.reject_markup_in_edits and "parse_mode" in form:
            raise RefusalError(400, "Bad Request: can't parse entities")
        (message,) = found
        content = self._content({"text": message["text"], **form})
        if content == {key: message[key] for key in ("text", "reply_markup") if key in message}:
            raise RefusalError(400, "Bad Request: message is not modified")
        self._count(form)
        message.pop("reply_markup", None)
        message |= content | {"form": dict(form)}
        return message

    def _content(self, form):
        plain = text = form["text"]
        if form.get("parse_mode") == "HTML":
            try:
                root = ElementTree.fromstring(f"<b>{text}</b>")
                assert {element.tag for element in root.iter()} <= {"a", "b", "i", "code"}
            except (ElementTree.ParseError, AssertionError):
                raise RefusalError(400, "Bad Request: can't parse entities") from None
            plain = "".join(root.itertext())
        if len(plain.encode("utf-16-le", "replace")) > 2 * 4096:
            raise RefusalError(400, "Bad Request: message is too long")
        markup = json.loads(form.get("reply_markup", "{}"))
        for button in (b for row in markup.get("inline_keyboard", ()) for b in row):
            start = button.get("url", "").partition("?start=")[2]
            if len(button.get("callback_data", "").encode()) > 64 or not re.fullmatch(
                r"[\w-]{0,64}", start
            ):
                raise RefusalError(400, "Bad Request: BUTTON_DATA_INVALID")
        return {"text": plain} | ({"reply_markup": markup} if markup else {})

    def _count(self, form):
        """Edits use up the same allowance as new messages."""
        chat, now = self._chat(form), self.clock()
        recent = [at for at in self._send_times[chat] if now - at < 60]
        if chat < 0 and len(recent) >= 20:
            wait = math.ceil(recent[0] + 60 - now)
            raise RefusalError(429, f"Too Many Requests: retry after {wait}", retry_after=wait)
        if chat > 0 and recent and now - recent[-1] < self.private_seconds:
            raise RefusalError(429, "Too Many Requests: retry after 1", retry_after=1)
        if sum(now - at < 1 for times in self._send_times.values() for at in times) >= 30:
            raise RefusalError(429, "Too Many Requests: retry after 1", retry_after=1)
        self._send_times[chat] = [*recent, now]
        return chat

    def _chat(self, form, follow=True):
        chat = int(form["chat_id"])
        if follow and chat in self.moved:
            description = "Bad Request: group chat was upgraded to a supergroup chat"
            raise RefusalError(400, description, migrate_to_chat_id=self.moved[chat])
        if self.statuses.get((chat, BOT["id"])) in ("left", "kicked"):
            raise RefusalError(403, "Forbidden: bot was blocked, or is not a member of the chat")
        if chat > 0 and (
            chat not in self.chats or self._applicants.get(chat, math.inf) <= self._now
        ):
            raise RefusalError(403, "Forbidden: bot can't initiate conversation with a user")
        if chat not in self.chats:
            raise RefusalError(400, "Bad Request: chat not found")
        return chat

    def _member(self, chat, who):
        outsider = self.chats[chat].get("title") == "Moderators" and who["id"] not in TEAM
        default = "administrator" if who is BOT else "left" if outsider else "member"
        status = self.statuses.get((chat, who["id"]), default)
        names = f"{RIGHTS} {MORE_RIGHTS} manage_topics".split()
        lacking = self.withheld[chat] if who is BOT else ()
        rights = {f"can_{right}": right not in lacking for right in names}
        extra = {"administrator": rights | {"is_anonymous": False}, "kicked": {"until_date": 0}}
        return {"status": status, "user": who} | extra.get(status, {})

    def _has_right(self, chat, right):
        return self._member(chat, BOT).get(f"can_{right}", False)

    def _message(self, chat, author):
        number = next(self._message_ids[chat])
        return {
            "message_id": number,
            "date": self.date(),
            "chat": self.chats[chat],
            "from": author,
        }
