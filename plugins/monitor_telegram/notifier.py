import asyncio
import time
from functools import partial

from telegram import LinkPreviewOptions
from telegram.constants import ChatType, ParseMode
from telegram.error import BadRequest, Forbidden, RetryAfter

from monitor import Alert, DeliveryError, Host, InputError, Notifier, RetryLaterError
from monitor_telegram.chats import Chats
from monitor_telegram.pacing import seconds_to_wait
from monitor_telegram.settings import TelegramSettings, make_bot, sign_in
from monitor_telegram.wording import alert_html

SECONDS_BETWEEN_ALERTS = 1.0  # Telegram's limit for one chat


class TelegramNotifier(Notifier):
    """Sends alerts to each community's moderator chat."""

    name = "telegram"
    settings_model = TelegramSettings
    settings: TelegramSettings

    def __init__(self, settings: TelegramSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._bot = make_bot(settings)
        self._chats = Chats(settings, host)
        self._next_at: dict[int, float] = {}

    async def connect(self) -> None:
        await self._chats.refresh()
        for community in self.settings.communities:
            self._refuse_watched(community, self._chats.moderator_chat(community))
        await sign_in(self._bot)
        for community in self.settings.communities:
            try:
                check = partial(self._check, community)
                await self._chats.follow(self._chats.moderator_chat(community), check)
            except (BadRequest, Forbidden):
                self.host.report(f"moderator chat of {community}", "the bot is not in it")

    async def disconnect(self) -> None:
        await self._bot.shutdown()

    def destination(self, community: str) -> str | None:
        pairing = self.settings.communities.get(community)
        return None if pairing is None else str(pairing.moderator_chat)

    async def send(self, alert: Alert) -> None:
        if alert.community not in self.settings.communities:
            raise DeliveryError("its community no longer has a moderator chat")
        await self._chats.refresh()
        try:
            await self._chats.follow(
                self._chats.moderator_chat(alert.community), partial(self._send, alert)
            )
        except RetryAfter as error:
            raise RetryLaterError(seconds_to_wait(error)) from None
        except (BadRequest, Forbidden) as error:
            raise DeliveryError(
                f"Telegram refused it ({type(error).__name__}); check that the bot is in the "
                f"moderator chat of {alert.community} and may write there"
            ) from None
        self.host.report(f"moderator chat of {alert.community}", None)

    async def _send(self, alert: Alert, chat: int) -> None:
        await asyncio.sleep(self._next_at.get(chat, 0) - time.monotonic())
        await self._check(alert.community, chat)
        language = self.host.community(alert.community).language
        on_telegram = self.settings.communities[alert.community].chat is not None
        await self._bot.send_message(
            chat,
            alert_html(alert, language, on_telegram),
            parse_mode=ParseMode.HTML,
            link_preview_options=LinkPreviewOptions(is_disabled=True),  # a preview would quote it
            protect_content=True,  # so that it cannot be forwarded to the group by mistake
        )
        self._next_at[chat] = time.monotonic() + SECONDS_BETWEEN_ALERTS

    async def _check(self, community: str, chat: int) -> None:
        """Only a private group that is not watched may get alerts."""
        self._refuse_watched(community, chat)
        found = await self._bot.get_chat(chat)
        # A channel's posts are copied into its discussion group, which may be a watched one.
        if found.type not in (ChatType.GROUP, ChatType.SUPERGROUP):
            raise InputError(f"the moderator chat of {community} is not a group")
        if found.username or found.active_usernames or found.linked_chat_id:
            raise InputError(
                f"the moderator chat of {community} is public or linked to a channel, "
                "so others could read its alerts"
            )

    def _refuse_watched(self, community: str, chat: int) -> None:
        if watched := self._chats.community(chat):
            raise InputError(
                f"the moderator chat of {community} is the watched chat of {watched}, "
                "where no alert may go"
            )
