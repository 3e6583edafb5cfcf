"""/report: a member passes on the link of a message that worries them."""

import re
from collections.abc import Awaitable, Callable

from telegram import User

from monitor import Allowance, Host, Level
from monitor_telegram.chats import Chats

REPORTS_PER_HOUR = 3
_LINK = re.compile(
    r"\b(?:t|telegram)\.me/(?:c/(\d{1,13})|(\w{4,32}))(?:/\d{1,10})?/(\d{1,10})(?![\w/])",
    re.ASCII | re.IGNORECASE,
)
_URGENT = re.compile(r"(?:^|\s)urgente?\b", re.IGNORECASE)


class Reports:
    def __init__(
        self, chats: Chats, host: Host, belongs: Callable[[User, str], Awaitable[bool]]
    ) -> None:
        self._chats = chats
        self._host = host
        self._belongs = belongs
        self._allowed = Allowance(REPORTS_PER_HOUR, seconds=3600)

    async def take(self, user: User, text: str) -> str:
        """File a report and return the answer's phrase, which never reveals who has opted in."""
        link = _LINK.search(text)
        if link is None:
            return "report_how"
        number, username, message = link.groups()
        community = (
            self._chats.community(int(f"-100{number}")) if number else self._chats.public(username)
        )
        if community is None or not await self._belongs(user, community):
            return "report_elsewhere"
        if not self._allowed.take(user.id):
            return "report_too_many"
        chat, level = (
            self._chats.watched[community],
            Level.URGENT if _URGENT.search(text) else Level.CONCERN,
        )
        # The link is rebuilt, so that nothing the reporter typed reaches the moderators.
        address = f"https://t.me/c/{str(chat).removeprefix('-100')}/{int(message)}"
        await self._host.report_message(community, f"{chat}:{int(message)}", address, level)
        return "report_thanks"
