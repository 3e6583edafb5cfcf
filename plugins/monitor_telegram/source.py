"""Receives Telegram's updates. The library's loop is not used: it confirms them before storing."""

import asyncio
import json
import logging
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial

import telegram
from telegram import (
    BotCommand,
    BotCommandScopeAllPrivateChats,
    ChatMember,
    ChatMemberUpdated,
    Update,
    User,
)
from telegram.constants import ChatType
from telegram.error import BadRequest, Conflict, Forbidden, RetryAfter, TelegramError

from monitor import Host, InputError, Message, Problem, ProblemKind, Setup, Source, languages
from monitor_telegram.authorship import author, command, own_words, person, replied_to, unread
from monitor_telegram.casework import PAIRING, Casework
from monitor_telegram.chats import ADMINS, Chats, is_in_group
from monitor_telegram.consent import AGREE, COMMANDS, Consent
from monitor_telegram.notices import Notices
from monitor_telegram.rate_limit import Replies, seconds_to_wait
from monitor_telegram.settings import TelegramSettings, make_bot, sign_in
from monitor_telegram.setup import SetupWizard
from monitor_telegram.webhook import Webhook
from monitor_telegram.wording import say

log = logging.getLogger(__name__)

POLL_SECONDS = 25
# Replies get this long before their updates are confirmed, so a crash seldom loses one.
REPLY_SECONDS = 1.0
UPDATES = (
    "message",
    "edited_message",
    "callback_query",
    "chat_member",
    "my_chat_member",
    "chat_join_request",
)
COUNT_SECONDS = 3600


class TelegramSource(Source):
    """Reads the configured groups, and handles consent in the bot's private chat."""

    name = "telegram"
    settings_model = TelegramSettings
    settings: TelegramSettings
    stalls_after = 120

    def __init__(self, settings: TelegramSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._bot = make_bot(settings)
        self._chats = Chats(settings, host)
        self._replies = Replies()
        parts = (self._bot, self._chats, host, self._replies)
        self._notices = Notices(*parts)
        self._consent = Consent(*parts, self._notices)
        self._casework = Casework(*parts)
        self._count_at = 0.0
        self._lacking_rights: set[str] = set()  # Communities where the bot is not an admin.
        self._unknown_blocks: Counter[str] = Counter()
        self._webhook = Webhook(self._bot, host) if settings.webhook else None
        self._one_at_a_time = asyncio.Lock()

    @property
    def communities(self) -> Collection[str]:
        return [name for name, pairing in self.settings.communities.items() if pairing.chat]

    async def check(self) -> None:
        await sign_in(self._bot)
        await self._chats.refresh()
        for community in self._chats.watched:
            await self._check_rights(community)

    async def recheck(self) -> None:
        for community in list(self._lacking_rights):
            await self._check_rights(community)

    async def _check_rights(self, community: str) -> None:
        chat = self._chats.watched[community]
        own_rights = partial(self._bot.get_chat_member, user_id=self._bot.id)
        try:
            status = await self._chats.follow(chat, own_rights)
            self._chats.seen(community, await self._chats.follow(chat, self._bot.get_chat))
        except (BadRequest, Forbidden):
            self._report_rights(community, None)
        else:
            self._report_rights(community, status)

    async def connect(self) -> None:
        await self.check()
        await self._bot.delete_webhook(drop_pending_updates=False)
        await self._consent.start()
        self._replies.add("menu", self._offer_commands)

    async def disconnect(self) -> None:
        self._replies.cancel()
        await self._bot.shutdown()

    async def listen(self) -> None:
        if self._webhook:
            await self._webhook.run(UPDATES, self.heard)
        offset = None
        while True:
            updates = await self._poll(offset)
            # The next call confirms what is now committed. No offset is kept past an empty
            # reply: after an idle week Telegram may start again from a lower number.
            offset = await self._handle(updates)
            await self._after_updates()

    def admits(self, headers: Mapping[str, str]) -> bool:
        return bool(self._webhook and self._webhook.admits(headers))

    async def receive(self, body: bytes) -> None:
        try:
            update = Update.de_json(json.loads(body), self._bot)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            # Telegram would resend a failed update for a day, and hold up all later ones.
            log.warning("an update could not be read, and is left out")
            return
        async with self._one_at_a_time:
            await self._handle([update])
            await self._after_updates()

    async def _after_updates(self) -> None:
        self.heard()
        if time.monotonic() >= self._count_at:
            self._count_at = time.monotonic() + COUNT_SECONDS
            self._replies.add("count", self._count_members)
        await self._replies.settle(REPLY_SECONDS)

    async def set_up(self, setup: Setup) -> None:
        offset = None

        async def wait_for(test: Callable[[telegram.Message], bool]) -> telegram.Message:
            """Wait for a matching message, and keep storing those of watched groups meanwhile."""
            nonlocal offset
            while True:
                updates = await self._poll(offset)
                offset = await self._handle(updates)
                for update in updates:
                    if update.message and test(update.message):
                        return update.message

        try:
            await SetupWizard(self._bot, self._chats, self.host, wait_for).run(setup)
        except TelegramError as error:
            raise InputError(f"Telegram failed ({type(error).__name__}); run it again") from None

    async def _poll(self, offset: int | None) -> Sequence[Update]:
        while True:
            try:
                return await self._bot.get_updates(
                    offset, timeout=POLL_SECONDS, allowed_updates=UPDATES
                )
            except RetryAfter as error:
                await asyncio.sleep(seconds_to_wait(error))
            except Conflict:
                raise InputError("another program is using this bot's token") from None

    async def _offer_commands(self) -> None:
        for language in languages():
            menu = [BotCommand(name, say(language, f"command.{name}")) for name in COMMANDS]
            code = None if language == self._chats.language else language
            if code is None or len(code) == 2:  # Telegram accepts only two-letter codes.
                await self._bot.set_my_commands(menu, BotCommandScopeAllPrivateChats(), code)

    async def _count_members(self) -> None:
        for community, chat in self._chats.watched.items():
            with suppress(TelegramError):
                everyone = await self._chats.follow(chat, self._bot.get_chat_member_count)
                self.host.count_members(community, everyone - 1)  # Leave out the bot.

    async def _handle(self, updates: Sequence[Update]) -> int | None:
        if updates:
            await self._chats.refresh()
        offset = None
        messages: list[Message] = []
        for update in updates:
            if offset is not None and _agrees(update):
                # Confirm what came before first. Otherwise a crash would bring those messages
                # back after consent was stored, and they would be kept.
                break
            if not _is_ordinary_group_message(update) and messages:
                await self.host.submit(messages)
                messages = []
            messages += await self._dispatch(update)
            offset = update.update_id + 1
        if messages:
            await self.host.submit(messages)
        return offset

    async def _dispatch(self, update: Update) -> list[Message]:
        if query := update.callback_query:
            await (self._casework if Casework.owns(query) else self._consent).press(query)
        elif change := update.chat_member:
            if not is_in_group(change.new_chat_member):
                await self._left(change.chat.id, change.new_chat_member.user)
            elif not is_in_group(change.old_chat_member):
                self._joined(change.chat.id, [change.new_chat_member.user])
        elif request := update.chat_join_request:
            if community := self._chats.community(request.chat.id):
                self._consent.join_request(request, community)
        elif update.my_chat_member:
            await self._own_status_changed(update.my_chat_member)
        elif message := update.message or update.edited_message:
            return await self._message(message, edited=update.message is None)
        return []

    async def _message(self, message: telegram.Message, edited: bool) -> list[Message]:
        chat = message.chat
        if message.migrate_to_chat_id:
            await self._chats.upgraded(chat.id, message.migrate_to_chat_id)
        if message.migrate_from_chat_id:
            await self._chats.upgraded(message.migrate_from_chat_id, chat.id)
        if message.left_chat_member:
            await self._left(chat.id, message.left_chat_member)
        self._joined(chat.id, message.new_chat_members)
        user = author(message)
        if user is None:
            return []
        name, argument = ("", "") if edited else command(message, self._bot.username)
        if chat.type == ChatType.PRIVATE and name == "start" and argument.startswith(PAIRING):
            await self._casework.pair(user, argument.removeprefix(PAIRING))
            return []
        if chat.type == ChatType.PRIVATE:
            was_command = not edited and await self._consent.private_message(message, user)
            community = None if was_command else self._chats.private
        elif community := self._chats.community(chat.id):
            self._chats.seen(community, chat)
            if name == "notice":
                self._notices.post(chat.id, user, community, argument)
        if community is None:
            return []
        text = self._words(message)
        if not (text or edited or unread(message)):
            return []
        parent = replied_to(message)
        return [
            Message(
                community=community,
                id=f"{chat.id}:{message.message_id}",  # an upgraded group counts from 1 again
                user=str(user.id),
                text=text,
                time=message.date,
                edited=(message.edit_date or message.date) if edited else None,
                name=user.full_name + (f" (@{user.username})" if user.username else ""),
                # The library adds this to a reply outside any thread, and clients reject it.
                link=message.link and message.link.removesuffix("?thread=None"),
                unread=unread(message),
                unordered=self.settings.webhook,
                reply_to=f"{chat.id}:{parent}" if parent else None,
            )
        ]

    def _words(self, message: telegram.Message) -> str:
        before = self._unknown_blocks.total()
        try:
            text = own_words(message, self._unknown_blocks)
        except (AttributeError, TypeError, RecursionError):
            # Raising would bring the same update back for ever, and block all behind it.
            self._unknown_blocks["malformed"] += 1
            text = ""
        if self._unknown_blocks.total() > before:
            log.warning("rich-text blocks that could not be read: %d", self._unknown_blocks.total())
        return text

    def _joined(self, chat: int, users: Sequence[User]) -> None:
        community = self._chats.community(chat)
        if community and self.settings.communities[community].welcome and any(map(person, users)):
            self._notices.welcome(chat, community)

    async def _left(self, chat: int, user: User) -> None:
        if community := self._chats.community(chat):
            await self.host.erase_member(community, str(user.id))

    async def _own_status_changed(self, change: ChatMemberUpdated) -> None:
        chat, status = change.chat, change.new_chat_member
        if chat.type == ChatType.PRIVATE:
            if self._chats.private and not is_in_group(status):  # Blocking the bot is leaving.
                await self.host.erase_member(self._chats.private, str(chat.id))
        elif community := self._chats.community(chat.id):
            self._report_rights(community, status)
        elif is_in_group(status):
            log.warning("the bot is in chat %d, which is not watched", chat.id)

    def _report_rights(self, community: str, status: ChatMember | None) -> None:
        if status is not None and status.status in ADMINS:
            self._lacking_rights.discard(community)
            self.host.report(f"watched chat of {community}", None)
            return
        kind = ProblemKind.CHAT_UNREADABLE
        if status is None or not is_in_group(status):
            detail = "the bot is not in it; add it as an admin"
        elif not self._bot.can_read_all_group_messages:
            detail = "privacy mode hides the group's messages from the bot; make it an admin"
        else:
            kind, detail = ProblemKind.MISSING_RIGHTS, "the bot is not an admin"
        self._lacking_rights.add(community)
        problem = Problem(kind, detail, community, part="source telegram")
        self.host.report(f"watched chat of {community}", problem)


def _agrees(update: Update) -> bool:
    return bool(update.callback_query and (update.callback_query.data or "").startswith(AGREE))


def _is_ordinary_group_message(update: Update) -> bool:
    """Return whether the update cannot change consent, and so can be committed in a batch."""
    message = update.message or update.edited_message
    return bool(message and message.chat.type != ChatType.PRIVATE and not message.left_chat_member)
