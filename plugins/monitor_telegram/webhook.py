"""Receives Telegram's updates through a webhook, instead of polling."""

import asyncio
import hmac
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn

from telegram import Bot

from monitor import Host, InputError

SECRET_VARIABLE = "MONITOR_TELEGRAM_WEBHOOK_SECRET"
CHECK_SECONDS = 30


class Webhook:
    def __init__(self, bot: Bot, host: Host) -> None:
        self._bot = bot
        self._secret = os.environ.get(SECRET_VARIABLE, "").strip()
        if not re.fullmatch(r"[A-Za-z0-9_-]{16,256}", self._secret):
            raise InputError(
                f"Telegram's webhook needs {SECRET_VARIABLE}: 16 to 256 letters, digits, _ or -"
            )
        self._url = host.hook_address("telegram") or ""
        if not self._url.startswith("https://"):
            raise InputError("Telegram's webhook needs an https address in service.public_url")

    def admits(self, headers: Mapping[str, str]) -> bool:
        given = headers.get("X-Telegram-Bot-Api-Secret-Token", "")
        return hmac.compare_digest(ascii(given), ascii(self._secret))

    async def run(self, updates: Sequence[str], heard: Callable[[], None]) -> NoReturn:
        """Set the webhook, then poll its state to tell a quiet group from a broken proxy."""
        # One connection, so that updates come in their order as far as Telegram keeps it.
        await self._bot.set_webhook(
            self._url, max_connections=1, allowed_updates=updates, secret_token=self._secret
        )
        while True:
            await asyncio.sleep(CHECK_SECONDS)
            state = await self._bot.get_webhook_info()
            if state.url != self._url:
                raise InputError("another program has changed this bot's webhook")
            if not state.pending_update_count:
                heard()
