"""The notice in the group, and the private chat where members opt in, opt out and get help."""

import hashlib
from collections.abc import Sequence
from functools import partial

from telegram import Bot, CallbackQuery, ChatMember, Message, User
from telegram import InlineKeyboardButton as Button
from telegram import InlineKeyboardMarkup as Keyboard
from telegram.error import BadRequest, Forbidden, TelegramError

from monitor import Host, Language, crisis_lines
from monitor_telegram.authorship import person
from monitor_telegram.chats import Chats
from monitor_telegram.pacing import Allowance, Replies
from monitor_telegram.wording import say

AGREE, OPT_OUT, SHOW = "agree", "out", "show"
LANGUAGES: dict[str, Language] = {"en": "en", "es": "es"}
ADMINS = (ChatMember.OWNER, ChatMember.ADMINISTRATOR)


def is_in_group(member: ChatMember) -> bool:
    gone = member.status in (ChatMember.LEFT, ChatMember.BANNED)
    return not gone and getattr(member, "is_member", True)  # someone restricted may have left


def _token(community: str) -> str:
    """Fits a deep link, and outlives an upgrade of the group."""
    return hashlib.sha256(community.encode()).hexdigest()[:20]


class Consent:
    def __init__(self, bot: Bot, chats: Chats, host: Host, replies: Replies) -> None:
        self.titles: dict[str, str] = {}
        self._bot = bot
        self._chats = chats
        self._host = host
        self._replies = replies
        self._communities = [*chats.watched, *filter(None, [chats.private])]
        self._ever_watched: list[str] = []
        self._lines_allowed = Allowance(1, seconds=300)
        self._answers_allowed = Allowance(12, seconds=60)

    async def start(self) -> None:
        # /forget must also reach a community that has since been taken out of the config.
        known = await self._host.recall("telegram communities") or []
        self._ever_watched = sorted({*known, *self._communities})
        await self._host.remember("telegram communities", self._ever_watched)

    def command(self, message: Message) -> tuple[str, str]:
        """The command meant for this bot and its argument, or two empty strings."""
        first, _, argument = (message.text or "").strip().partition(" ")
        name, _, addressee = first.lower().partition("@")
        ours = name.startswith("/") and addressee in ("", self._bot.username.lower())
        return (name[1:], argument.strip()) if ours else ("", "")

    def post_notice(self, chat: int, user: User, community: str, argument: str) -> None:
        """Answer an admin's /notice in a watched group."""
        language = LANGUAGES.get(argument.lower(), self._host.community(community).language)
        link = f"{self._bot.link}?start={_token(community)}-{language}"
        keyboard = Keyboard([[Button(say(language, "notice_button"), url=link)]])

        async def post() -> None:
            if (await self._bot.get_chat_member(chat, user.id)).status in ADMINS:
                text = self._notice(community, language)
                notice = await self._bot.send_message(chat, text, reply_markup=keyboard)
                self._replies.add(chat, partial(notice.pin, disable_notification=True))

        if self._answers_allowed.take(user.id):
            self._replies.add(chat, post)

    async def private_message(self, message: Message, user: User) -> bool:
        """Answer it; say whether it was one of the bot's own commands."""
        command, argument = self.command(message)
        community, language = self._target(argument if command == "start" else "", user)
        if command == "help" or self._lines_allowed.take(user.id):
            await self._send_crisis_lines(user, language, limited=command == "help")
        if command in ("forget", "stop"):
            for name in self._ever_watched:
                await self._host.erase_member(name, str(user.id))
            self._answer(user, say(language, "forgotten"))
        elif command == "start" and community:
            await self._show_notice(user, community, language)
        elif command == "start":
            await self._show_status(user, language)
        return command in ("start", "help", "forget", "stop")

    async def press(self, query: CallbackQuery) -> None:
        """A press can carry any data, so it only ever acts on the person who pressed."""
        self._replies.add(query.id, query.answer)
        user = person(query.from_user)
        if user is None or query.message is None or query.message.chat.id != user.id:
            return
        action, _, target = (query.data or "").partition(":")
        community, language = self._target(target, user)
        if community is None:
            self._answer(user, say(language, "expired"))
        elif action == OPT_OUT:
            await self._host.erase_member(community, str(user.id))
            self._answer(user, say(language, "opted_out", group=self._title(community, language)))
        elif action == SHOW:
            await self._show_notice(user, community, language)
        elif action == AGREE and await self._belongs(user, community, language):
            await self._host.opt_in(community, str(user.id))
            text = say(language, "opted_in", group=self._title(community, language))
            self._answer(user, text, [self._button(OPT_OUT, community, language)])

    def _target(self, argument: str, user: User) -> tuple[str | None, Language]:
        token, _, code = argument.partition("-")
        community = next((name for name in self._communities if _token(name) == token), None)
        usual = self._host.community(community or next(iter(self._communities), "")).language
        return community, LANGUAGES.get(code or (user.language_code or "")[:2], usual)

    async def _belongs(self, user: User, community: str, language: Language) -> bool:
        if community == self._chats.private:
            return True
        ask = partial(self._bot.get_chat_member, user_id=user.id)
        try:
            member = is_in_group(await self._chats.follow(self._chats.watched[community], ask))
        except (BadRequest, Forbidden):
            member = False
        except TelegramError:
            member = True  # an outage must not lose a consent, and an outsider's gives no access
        if not member:
            self._answer(user, say(language, "not_a_member"))
        return member

    async def _show_notice(self, user: User, community: str, language: Language) -> None:
        if await self._belongs(user, community, language):
            action = OPT_OUT if await self._host.has_consent(community, str(user.id)) else AGREE
            button = self._button(action, community, language)
            self._answer(user, self._notice(community, language), [button])

    async def _show_status(self, user: User, language: Language) -> None:
        joined = [n for n in self._communities if await self._host.has_consent(n, str(user.id))]
        groups = ", ".join(self._title(name, language) for name in joined)
        text = say(language, "status_in" if joined else "status_out", groups=groups)
        self._answer(user, text, [self._button(OPT_OUT, name, language) for name in joined])

    async def _send_crisis_lines(self, user: User, language: Language, limited: bool) -> None:
        named = [self._host.community(name).countries for name in self._communities]
        # Where a community names no country, its members may be anywhere.
        countries = tuple(dict.fromkeys(c for some in named for c in some)) if all(named) else ()
        text = say(language, "crisis", lines="\n".join(crisis_lines(countries, language)))
        private, buttons = self._chats.private, []
        if private and not await self._host.has_consent(private, str(user.id)):
            buttons = [self._button(SHOW, private, language)]
        self._answer(user, text, buttons, limited)

    def _answer(
        self, user: User, text: str, buttons: Sequence[Button] = (), limited: bool = True
    ) -> None:
        if not limited or self._answers_allowed.take(user.id):
            keyboard = Keyboard.from_column(buttons) if buttons else None
            send = partial(self._bot.send_message, user.id, text, reply_markup=keyboard)
            self._replies.add(user.id, send)

    def _button(self, action: str, community: str, language: Language) -> Button:
        phrase = {AGREE: "agree_button", OPT_OUT: "opt_out_button", SHOW: "private_button"}[action]
        label = say(language, phrase, group=self._title(community, language))
        return Button(label, callback_data=f"{action}:{_token(community)}-{language}")

    def _title(self, community: str, language: Language) -> str:
        if community == self._chats.private:
            return say(language, "this_chat")
        return self.titles.get(community, community)

    def _notice(self, community: str, language: Language) -> str:
        kept = self._host.retention
        terms = say(language, "terms", text_days=kept.text_days, reading_days=kept.reading_days)
        phrase = "private_notice" if community == self._chats.private else "notice"
        return say(language, phrase, group=self._title(community, language), terms=terms)
