"""Hands each update to the part that handles it, and submits members' messages in batches."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import telegram
from telegram import Bot, ChatMember, ChatMemberUpdated, Update, User
from telegram.constants import ChatType
from telegram.error import TelegramError

from monitor import Host, InputError, Message, choose_language
from monitor_telegram.authorship import author, command, person, replied_to, topic
from monitor_telegram.casework import PAIRING, Casework
from monitor_telegram.chats import Chats, is_in_group
from monitor_telegram.consent import AGREE
from monitor_telegram.group_commands import GroupCommands
from monitor_telegram.groups import Groups
from monitor_telegram.links import link_to
from monitor_telegram.names import display_name
from monitor_telegram.notices import Notices
from monitor_telegram.parsing import SHAPE_ERRORS, Received
from monitor_telegram.private_chat import PrivateChat
from monitor_telegram.rate_limit import Replies
from monitor_telegram.settings import TelegramSettings
from monitor_telegram.team_commands import TeamCommands
from monitor_telegram.timeline import Timeline
from monitor_telegram.voice import recording
from monitor_telegram.words import Json, is_only_command, others_can_edit, own_words, unread

log = logging.getLogger(__name__)

UPDATES = (
    "message",
    "edited_message",
    "callback_query",
    "chat_member",
    "my_chat_member",
    "chat_join_request",
)


class Dispatcher:
    def __init__(
        self,
        bot: Bot,
        chats: Chats,
        host: Host,
        replies: Replies,
        groups: Groups,
        settings: TelegramSettings,
    ) -> None:
        self._bot = bot
        self._chats = chats
        self._host = host
        self._groups = groups
        self._settings = settings
        parts = (bot, chats, host, replies)
        self.notices = Notices(*parts, groups)
        self._private = PrivateChat(*parts, self.notices, groups)
        self._group_commands = GroupCommands(bot, host, replies, self._private)
        self._casework = Casework(*parts)
        self._team_commands = TeamCommands(*parts)
        self._timeline = Timeline(host)
        self._unknown_blocks: Counter[str] = Counter()

    async def start(self) -> None:
        await self._timeline.load()
        await self._private.consent.start()
        self._team_commands.offer_menus()

    async def handle(self, batch: Sequence[Received]) -> int | None:
        """Commit a batch, or the first part of it, and return the offset that confirms that part.

        An error that may pass, such as the database's, is raised, so that the updates come again.
        An update that would always fail is left out, because it would block all behind it.
        """
        if batch:
            await self._chats.refresh()
        offset = None
        messages: list[Message] = []
        for update, content in batch:
            if offset is not None and _agrees(update):
                # Confirm what came before first. Otherwise a crash would bring those messages
                # back after consent was stored, and they would be kept.
                break
            if not _is_ordinary_group_message(update):
                await self._submit(messages)
                messages = []
            try:
                self._timeline.add(update)
                messages += await self._dispatch(update, content)
            except SHAPE_ERRORS as error:
                log.error("an update could not be read (%s), and is left out", type(error).__name__)
            offset = (update.update_id or 0) + 1
        await self._submit(messages)
        if batch:
            await self._timeline.save()
        return offset

    async def _submit(self, messages: Sequence[Message]) -> None:
        try:
            if messages:
                await self._host.submit(messages)
        except InputError as error:
            if len(messages) == 1:
                log.error("a message was refused, and is left out: %s", error)
                return
            for message in messages:
                await self._submit([message])

    async def _dispatch(self, update: Update, content: Json) -> list[Message]:
        if query := update.callback_query:
            if Casework.owns(query):
                await self._casework.press(query)
            else:
                await self._private.press(query, self._timeline)
        elif change := update.chat_member:
            await self._status_changed(change)
        elif request := update.chat_join_request:
            if community := await self._groups.community(request.chat.id):
                await self._private.consent.join_request(request, community)
        elif update.my_chat_member:
            await self._own_status_changed(update.my_chat_member)
        elif message := update.message or update.edited_message:
            return await self._message(message, content, edited=update.message is None)
        return []

    async def _message(
        self, message: telegram.Message, content: Json, edited: bool
    ) -> list[Message]:
        user = author(message)
        if message.chat.type == ChatType.PRIVATE:
            community = await self._private_message(message, user, edited) if user else None
        else:
            community = await self._group_message(message, user, edited)
        if user is None or community is None or (edited and others_can_edit(content)):
            return []
        text, attachment = self._words(content), unread(content)
        if not (text or edited or attachment):
            return []
        chat, parent = message.chat.id, replied_to(message)
        is_support = topic(message) in self._settings.communities[community].support_topics
        return [
            Message(
                community=community,
                id=f"{chat}:{message.message_id}",  # an upgraded group counts from 1 again
                user=str(user.id),
                text=text,
                time=message.date,
                edited=(message.edit_date or message.date) if edited else None,
                name=display_name(user),
                link=link_to(message),
                unread=attachment,
                recording=recording(content),
                unordered=self._settings.webhook,
                reply_to=f"{chat}:{parent}" if parent else None,
                language=choose_language(user.language_code, default="") or None,
                support=is_support and self._host.community(community).kind == "general",
            )
        ]

    async def _private_message(
        self, message: telegram.Message, user: User, edited: bool
    ) -> str | None:
        """Answer a private message, and return the community that reads it, if any."""
        if edited:
            # A reaction can arrive as an edit, so a command is not carried out again.
            is_command = bool(command(message, self._bot.username)[0])
            if message.text or message.caption:
                await self._private.answer_text(user)
            return None if is_command else self._chats.private
        name, argument = command(message, self._bot.username)
        if name == "start" and argument.startswith(PAIRING):
            await self._casework.pair(user, argument.removeprefix(PAIRING))
            return None
        if await self._team_commands.handle(message, user):
            return None
        was_command = await self._private.message(message, user)
        return None if was_command else self._chats.private

    async def _group_message(
        self, message: telegram.Message, user: User | None, edited: bool
    ) -> str | None:
        """Act on a group's notices and commands, and return the community that reads it, if any."""
        chat = message.chat
        if message.migrate_to_chat_id:
            await self._chats.upgraded(chat.id, message.migrate_to_chat_id)
        if message.migrate_from_chat_id:
            await self._chats.upgraded(message.migrate_from_chat_id, chat.id)
        if not edited:
            await self._team_commands.handle(message, user)
        community = await self._groups.community(chat.id)
        if community is None:
            return None
        self._chats.titles[community] = chat.title or community
        if message.left_chat_member:
            await self._left(community, message.left_chat_member)
        self._joined(community, message.new_chat_members)
        name, argument = command(message, self._bot.username)
        if user and name == "notice" and not edited:
            self.notices.post(message, user, community, argument)
        if not self._group_commands.name(message):
            return community
        if not edited:
            await self._group_commands.handle(message, user, community)
        return None if is_only_command(message.text or "") else community

    def _words(self, content: Json) -> str:
        before = self._unknown_blocks.total()
        text = own_words(content, self._unknown_blocks)
        if self._unknown_blocks.total() > before:
            log.warning("rich-text blocks that could not be read: %d", self._unknown_blocks.total())
        return text

    async def _status_changed(self, change: ChatMemberUpdated) -> None:
        community = await self._groups.community(change.chat.id)
        if community is None:
            return
        status = change.new_chat_member
        was_in, is_in = is_in_group(change.old_chat_member), is_in_group(status)
        # A commenter was never in the group, so muting or unmuting one is not leaving.
        if (was_in and not is_in) or status.status == ChatMember.BANNED:
            await self._left(community, status.user)
        elif is_in and not was_in:
            self._joined(community, [status.user])

    def _joined(self, community: str, users: Sequence[User]) -> None:
        if self._settings.communities[community].welcome and any(map(person, users)):
            self.notices.welcome(community)

    async def _left(self, community: str, user: User) -> None:
        await self._host.member_left(community, str(user.id))

    async def _own_status_changed(self, change: ChatMemberUpdated) -> None:
        chat, status = change.chat, change.new_chat_member
        if chat.type == ChatType.PRIVATE:
            if self._chats.private and not is_in_group(status):  # Blocking the bot is leaving.
                await self._host.member_left(self._chats.private, str(chat.id))
        elif community := await self._groups.community(chat.id):
            # The update may be old, or about the group before its upgrade, so Telegram is asked.
            with suppress(TelegramError):  # It is asked again within a minute.
                await self._groups.check(community)
        elif is_in_group(status):
            log.warning("the bot is in chat %d, which is not watched", chat.id)


def _agrees(update: Update) -> bool:
    return bool(update.callback_query and (update.callback_query.data or "").startswith(AGREE))


def _is_ordinary_group_message(update: Update) -> bool:
    """Return whether the update cannot change consent, and so can be committed in a batch."""
    message = update.message or update.edited_message
    in_group = message and message.chat and message.chat.type != ChatType.PRIVATE
    is_command = message and (message.text or "").lstrip().startswith("/")
    return bool(message and in_group and not (message.left_chat_member or is_command))
