"""Receives Telegram's updates. The library's loop is not used: it confirms them before storing."""

import asyncio
import json
import logging
from collections.abc import Callable, Collection, Mapping

import telegram
from telegram import BotCommand, BotCommandScopeAllPrivateChats
from telegram.error import Conflict, RetryAfter, TelegramError

from monitor import Host, InputError, Setup, Source, languages
from monitor_telegram.chats import Chats
from monitor_telegram.dispatch import UPDATES, Dispatcher
from monitor_telegram.groups import Groups
from monitor_telegram.parsing import SHAPE_ERRORS, Received
from monitor_telegram.rate_limit import Replies, seconds_to_wait
from monitor_telegram.settings import TelegramSettings, make_bot, sign_in
from monitor_telegram.setup import SetupWizard
from monitor_telegram.voice import download
from monitor_telegram.webhook import Webhook
from monitor_telegram.wording import say
from monitor_telegram.words import COMMANDS

log = logging.getLogger(__name__)

POLL_SECONDS = 25
# Replies get this long before their updates are confirmed, so a crash seldom loses one.
REPLY_SECONDS = 1.0


class TelegramSource(Source):
    """Reads the configured groups, and handles consent in the bot's private chat."""

    name = "telegram"
    settings_model = TelegramSettings
    settings: TelegramSettings
    stalls_after = 120

    def __init__(self, settings: TelegramSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._bot = bot = make_bot(settings)
        self._chats = chats = Chats(settings, host)
        self._replies = Replies()
        self._groups = Groups(bot, chats, host)
        self._dispatcher = Dispatcher(bot, chats, host, self._replies, self._groups, settings)
        self._webhook = Webhook(bot, host, UPDATES) if settings.webhook else None
        self._one_at_a_time = asyncio.Lock()

    @property
    def communities(self) -> Collection[str]:
        return [name for name, pairing in self.settings.communities.items() if pairing.chat]

    async def check(self) -> None:
        await sign_in(self._bot)
        await self._groups.check_all()
        if self._webhook:
            await self._webhook.check_port()

    async def recheck(self) -> None:
        await self._groups.check_all()
        self._dispatcher.notices.update_all()

    async def connect(self) -> None:
        await sign_in(self._bot)
        await self._groups.check_all()
        if self._webhook:
            await self._webhook.try_port()
        await self._bot.delete_webhook(drop_pending_updates=False)
        await self._dispatcher.start()
        self._replies.add("menu", self._offer_commands)

    async def disconnect(self) -> None:
        self._replies.cancel()
        await self._bot.shutdown()

    async def listen(self) -> None:
        self._dispatcher.notices.update_all()
        if self._webhook:
            await self._webhook.run(self.heard)
        offset = None
        while True:
            # The next call confirms what is now committed. No offset is kept past an empty
            # reply: after an idle week Telegram may start again from a lower number.
            offset = await self._dispatcher.handle(await self._poll(offset))
            await self._after_updates()

    async def download(self, reference: str) -> bytes:
        return await download(self._bot, reference)

    def admits(self, headers: Mapping[str, str]) -> bool:
        return bool(self._webhook and self._webhook.admits(headers))

    async def receive(self, body: bytes) -> None:
        try:
            received = self._bot.parse_update(json.loads(body))
        except SHAPE_ERRORS:
            # Telegram would resend a failed update for a day, and hold up all later ones.
            log.warning("an update could not be read, and is left out")
            return
        async with self._one_at_a_time:
            await self._dispatcher.handle([received])
            await self._after_updates()

    async def _after_updates(self) -> None:
        self.heard()
        await self._replies.settle(REPLY_SECONDS)

    async def set_up(self, setup: Setup) -> None:
        offset = None

        async def wait_for(test: Callable[[telegram.Message], bool]) -> telegram.Message:
            """Wait for a matching message, and keep storing those of watched groups meanwhile."""
            nonlocal offset
            while True:
                batch = await self._poll(offset)
                offset = await self._dispatcher.handle(batch)
                for update, _ in batch:
                    if update.message and test(update.message):
                        return update.message

        wizard = SetupWizard(self._bot, self._chats, self.host, self.settings, wait_for)
        try:
            await wizard.run(setup)
        except TelegramError as error:
            raise InputError(f"Telegram failed ({type(error).__name__}); run it again") from None

    async def _poll(self, offset: int | None) -> list[Received]:
        while True:
            try:
                return await self._bot.fetch_updates(offset, POLL_SECONDS, UPDATES)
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
