"""The notice, and the ways in which it is offered in the group."""

import hashlib
from functools import partial

from telegram import Bot, User
from telegram import InlineKeyboardButton as Button
from telegram import InlineKeyboardMarkup as Keyboard

from monitor import LANGUAGES, Allowance, Host, Language
from monitor_telegram.chats import ADMINS, Chats
from monitor_telegram.rate_limit import Replies
from monitor_telegram.wording import say

WELCOME_SECONDS = 3600  # one welcome serves all who join this soon after


def token(community: str) -> str:
    """Fits a deep link, and outlives an upgrade of the group."""
    return hashlib.sha256(community.encode()).hexdigest()[:20]


class Notices:
    def __init__(self, bot: Bot, chats: Chats, host: Host, replies: Replies) -> None:
        self._bot = bot
        self._chats = chats
        self._host = host
        self._replies = replies
        self._asked = Allowance(12, seconds=60)
        self._welcomes = Allowance(1, WELCOME_SECONDS)

    def title(self, community: str, language: Language) -> str:
        if community == self._chats.private:
            return say(language, "this_chat")
        return self._chats.titles.get(community, community)

    def text(self, community: str, language: Language) -> str:
        kept, settings = self._host.retention, self._host.community(community)
        hours = say(language, "no_hours")
        if settings.hours:
            start, end = (f"{time:%H:%M}" for time in settings.hours)
            hours = say(language, "hours", start=start, end=end, zone=settings.timezone)
        terms = say(
            language,
            "terms",
            text_days=kept.text_days,
            reading_days=kept.reading_days,
            hours=hours,
            age=settings.least_age,
            minutes=f"{settings.safety_net_minutes:g}",
        )
        policy = f"\n\n{settings.privacy_policy}" if settings.privacy_policy else ""
        phrase = "private_notice" if community == self._chats.private else "notice"
        return say(language, phrase, group=self.title(community, language), terms=terms) + policy

    def post(self, chat: int, user: User, community: str, argument: str) -> None:
        """Answer an admin's /notice in a watched group."""
        language = LANGUAGES.get(argument.lower(), self._host.community(community).language)

        async def post() -> None:
            if (await self._bot.get_chat_member(chat, user.id)).status in ADMINS:
                text, keyboard = self.text(community, language), self._keyboard(community, language)
                notice = await self._bot.send_message(chat, text, reply_markup=keyboard)
                self._replies.add(chat, partial(notice.pin, disable_notification=True))

        if self._asked.take(user.id):
            self._replies.add(chat, post)

    def welcome(self, chat: int, community: str) -> None:
        """A bot cannot write to a newcomer first, so this goes in the group, and names no one."""
        if self._welcomes.take(community):
            language = self._host.community(community).language
            keyboard = self._keyboard(community, language)
            send = partial(self._bot.send_message, chat, say(language, "welcome"))
            self._replies.add(chat, partial(send, reply_markup=keyboard, disable_notification=True))

    def _keyboard(self, community: str, language: Language) -> Keyboard:
        link = f"{self._bot.link}?start={token(community)}-{language}"
        return Keyboard.from_button(Button(say(language, "notice_button"), url=link))
