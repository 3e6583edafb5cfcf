"""`monitor setup telegram`: pairs a group and its moderators' chat by one-time codes."""

import asyncio
import re
import secrets
from collections.abc import Awaitable, Callable
from functools import partial

from telegram import Bot, Chat, Message
from telegram.constants import ChatType

from monitor import Host, InputError, Setup
from monitor_telegram.authorship import author, command
from monitor_telegram.casework import PAIRING
from monitor_telegram.chats import ADMINS, Chats, require_private
from monitor_telegram.wording import say

CODE_MINUTES = 15
# Polls until a message passes the test, and handles all other updates as the service would.
WaitFor = Callable[[Callable[[Message], bool]], Awaitable[Message]]
Check = Callable[[Message], Awaitable[None]]

tell = partial(print, flush=True)


class SetupWizard:
    def __init__(self, bot: Bot, chats: Chats, host: Host, wait_for: WaitFor) -> None:
        self._bot = bot
        self._chats = chats
        self._host = host
        self._wait_for = wait_for

    async def run(self, setup: Setup) -> None:
        tell("1. The group to watch. As one of its admins, add the bot as an admin with this link:")
        group = await self._pair(self._check_watched)
        known = self._chats.community(group.id)
        name = (
            known
            or setup.name
            or re.sub(r"\W+", "-", (group.title or "").lower()).strip("-")
            or "group"
        )
        if not known and self._chats.knows(name):
            raise InputError(f"another group is called {name!r}; choose a name with --community")

        tell("\n2. A private group for its moderators. Add the bot as an admin with this link:")
        team = await self._pair(partial(self._check_team, group.id))
        setup.write(name, {"chat": group.id, "moderator_chat": team.id})
        tell(f"The config now has the community {name!r}.")

        tell("\n3. Everyone in the moderators' group can use the buttons on alerts.")
        for moderator, code in (await setup.pairing_codes(name)).items():
            tell(f"   For private alerts, {moderator} opens this once, while the service runs:")
            tell(f"   {self._bot.link}?start={PAIRING}{code}")

        await self._bot.send_message(
            team.id, say(self._host.community(name).language, "test_alert", community=name)
        )
        tell("\n4. A test alert is in the moderators' group.")
        tell("Now start `monitor run`, and send /notice in the watched group.")

    async def _pair(self, check: Check) -> Chat:
        """Wait for a code in a group. The whole group sees it, so each code gets one attempt."""
        while True:
            code = secrets.token_hex(6)
            tell(f"   {self._bot.link}?startgroup={code}&admin=pin_messages")
            tell(f"   If it is there already, send: /start@{self._bot.username} {code}")
            try:
                async with asyncio.timeout(CODE_MINUTES * 60):
                    message = await self._wait_for(partial(self._has_code, code))
            except TimeoutError:
                raise InputError(f"no code came within {CODE_MINUTES} minutes") from None
            try:
                await check(message)
            except InputError as error:
                tell(f"   That did not work: {error}. Try again:")
            else:
                tell(f"   Paired with {message.chat.title!r}.")
                return message.chat

    def _has_code(self, code: str, message: Message) -> bool:
        in_group = message.chat.type in (ChatType.GROUP, ChatType.SUPERGROUP)
        return in_group and command(message, self._bot.username) == ("start", code)

    async def _check_admins(self, message: Message) -> None:
        chat, user = message.chat, author(message)
        if user is None or (await chat.get_member(user.id)).status not in ADMINS:
            raise InputError("the code must come from an admin of the group, and not anonymously")
        if (await chat.get_member(self._bot.id)).status not in ADMINS:
            raise InputError("make the bot an admin there first")

    async def _check_watched(self, message: Message) -> None:
        await self._check_admins(message)
        if message.chat.id in self._chats.moderator_chats:
            raise InputError("that group gets alerts, so it cannot be watched")

    async def _check_team(self, watched: int, message: Message) -> None:
        if message.chat.id == watched or self._chats.community(message.chat.id):
            raise InputError("that group is watched, so no alert may go there")
        require_private(await self._bot.get_chat(message.chat.id), "that group")
        await self._check_admins(message)
