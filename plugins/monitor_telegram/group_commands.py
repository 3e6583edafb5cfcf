"""Members' commands in a watched group.

Everyone gets the same reply, so the group cannot tell who has opted in.
"""

from functools import partial

from telegram import Bot, Message, ReplyParameters, User
from telegram import InlineKeyboardButton as Button
from telegram import InlineKeyboardMarkup as Keyboard

from monitor import Allowance, Host, choose_language
from monitor_telegram.authorship import command, topic
from monitor_telegram.buttons import start_argument
from monitor_telegram.private_chat import FORGET, PrivateChat
from monitor_telegram.rate_limit import Replies
from monitor_telegram.wording import say
from monitor_telegram.words import COMMANDS


class GroupCommands:
    def __init__(self, bot: Bot, host: Host, replies: Replies, private: PrivateChat) -> None:
        self._bot = bot
        self._host = host
        self._replies = replies
        self._private = private
        # Telegram allows 20 messages a minute in a group, and nobody wants that many from a bot.
        self._for_group = Allowance(10, seconds=60)
        self._for_sender = Allowance(3, seconds=60)

    def name(self, message: Message) -> str:
        """Return the bot's command that the message gives, if any."""
        name, _ = command(message, self._bot.username)
        if name == "stop":  # Many other bots have this command, and here it erases.
            return name if (message.text or "").lower().startswith("/stop@") else ""
        return name if name in COMMANDS else ""

    async def handle(self, message: Message, user: User | None, community: str) -> None:
        """Erase at once if asked. For all else, point to the private chat."""
        name, chat = self.name(message), message.chat.id
        phrase = {"report": "in_group_report", "talk": "in_group_talk"}.get(name, "in_group")
        if name in FORGET:
            name, phrase = "forget", "in_group_forget" if user else "in_group_anonymous"
            if user:
                await self._private.forget(user)
        if not (self._for_sender.take((chat, user and user.id)) and self._for_group.take(chat)):
            return
        # A language that they chose in private would show that they have been there.
        usual = self._host.community(community).language
        language = choose_language(user.language_code if user else None, default=usual)
        link = f"{self._bot.link}?start={start_argument(community, language, name)}"
        send = partial(
            self._bot.send_message,
            chat,
            say(language, phrase),
            reply_markup=Keyboard.from_button(Button(say(language, "open_private"), url=link)),
            reply_parameters=ReplyParameters(message.message_id, allow_sending_without_reply=True),
            message_thread_id=topic(message),
            disable_notification=True,
        )
        self._replies.add(chat, send)
