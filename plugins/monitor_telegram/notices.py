"""Adds Telegram's terms to the consent notice, and offers the notice in the group."""

import hashlib
from functools import partial

from telegram import Bot, User
from telegram import InlineKeyboardButton as Button
from telegram import InlineKeyboardMarkup as Keyboard

from monitor import Allowance, Host, Language, PlatformTerms, choose_language
from monitor_telegram.chats import ADMINS, Chats
from monitor_telegram.rate_limit import Replies
from monitor_telegram.wording import say

WELCOME_SECONDS = 3600  # One welcome covers everyone who joins within this time.


def token(community: str) -> str:
    """Return a short id that fits in a deep link, and stays the same when the group is upgraded."""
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
        is_private = community == self._chats.private
        terms = PlatformTerms(
            place=self.title(community, language),
            identity=say(language, "terms.identity"),
            instructions=say(language, "terms.instructions"),
            title=say(language, "terms.private_title") if is_private else "",
            kept=say(language, "terms.kept"),
            erasure=say(language, "terms.erasure"),
            help=say(language, "terms.help"),
            safety_net=True,
        )
        return self._host.consent_notice(community, language, terms)

    def post(self, chat: int, user: User, community: str, argument: str) -> None:
        """Answer an admin's /notice in a watched group."""
        language = choose_language(argument, default=self._host.community(community).language)

        async def post() -> None:
            if (await self._bot.get_chat_member(chat, user.id)).status in ADMINS:
                text, keyboard = self.text(community, language), self._keyboard(community, language)
                notice = await self._bot.send_message(chat, text, reply_markup=keyboard)
                self._replies.add(chat, partial(notice.pin, disable_notification=True))

        if self._asked.take(user.id):
            self._replies.add(chat, post)

    def welcome(self, chat: int, community: str) -> None:
        """Post a welcome without names in the group, since a bot cannot start a private chat."""
        if self._welcomes.take(community):
            language = self._host.community(community).language
            keyboard = self._keyboard(community, language)
            send = partial(self._bot.send_message, chat, say(language, "welcome"))
            self._replies.add(chat, partial(send, reply_markup=keyboard, disable_notification=True))

    def _keyboard(self, community: str, language: Language) -> Keyboard:
        link = f"{self._bot.link}?start={token(community)}-{language}"
        return Keyboard.from_button(Button(say(language, "notice_button"), url=link))
