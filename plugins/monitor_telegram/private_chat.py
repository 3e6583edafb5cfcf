"""The private chat: gives every message, command and button its answer."""

from typing import cast

from telegram import Bot, CallbackQuery, Message, User

from monitor import FIRST_TERMS, MUTE_DAYS, Allowance, Host, Topic, languages
from monitor_telegram import authorship
from monitor_telegram.answers import Answers, other_languages
from monitor_telegram.buttons import Press, button, parse_press, parse_start, token
from monitor_telegram.chats import Chats
from monitor_telegram.consent import Consent
from monitor_telegram.groups import Groups
from monitor_telegram.notices import Notices
from monitor_telegram.people import People, Person
from monitor_telegram.rate_limit import Replies
from monitor_telegram.reports import Reports
from monitor_telegram.requests import Requests
from monitor_telegram.timeline import Timeline
from monitor_telegram.wording import say
from monitor_telegram.words import COMMANDS

FORGET = ("forget", "stop")
CONVERSATION_SECONDS = 300  # A further message within this time gets a different opening.


class PrivateChat:
    def __init__(
        self, bot: Bot, chats: Chats, host: Host, replies: Replies, notices: Notices, groups: Groups
    ) -> None:
        self._bot = bot
        self._host = host
        self._replies = replies
        self._people = people = People(chats, host, groups)
        self._answers = answers = Answers(bot, replies, people)
        self.consent = Consent(bot, host, replies, groups, people, answers, notices)
        self._requests = Requests(host, people, answers, notices)
        self._reports = Reports(chats, host, groups)
        self._introductions = Allowance(1, CONVERSATION_SECONDS)

    async def message(self, message: Message, user: User) -> bool:
        """Answer a private message, and return whether it was one of the bot's own commands."""
        name, argument = authorship.command(message, self._bot.username)
        if name not in (*COMMANDS, *FORGET):
            await self.answer_text(user)
            return False
        named, linked, linked_command = parse_start(argument if name == "start" else "")
        if name == "report":
            named = token(self._reports.community(argument))
        # Anyone can make a link, so following one never erases.
        if linked_command in COMMANDS:
            name, argument = "start" if linked_command in FORGET else linked_command, ""
        person = await self._people.get(user, named, linked)
        if name == "start" and person.community and not linked_command:
            name = "notice"
        await self._command(person, name, argument)
        return True

    async def answer_text(self, user: User) -> None:
        """Answer anything but a command. It is not read, so the answer must suit a crisis."""
        if self._replies.backlogged(user.id, "text"):
            return  # The answer that is still to be sent covers this message too.
        person = await self._people.get(user)
        await self._requests.offer_help(person, "text", self._introductions.take(user.id))

    async def forget(self, user: User) -> None:
        await self.consent.forget(await self._people.get(user))

    async def _command(self, person: Person, name: str, argument: str = "") -> None:
        language = person.language
        match name:
            case "forget" | "stop":
                await self.consent.forget(person)
            case "talk" | "talk_self" | "talk_other":
                await self._requests.offer(person, "other" if name == "talk_other" else "self")
            case "help":
                listed = "\n".join(f"/{c} \u2013 {say(language, f'command.{c}')}" for c in COMMANDS)
                text = say(language, "help", commands=listed)
                await self._requests.send_with_lines(person, "help", text)
            case "lines":
                await self._requests.offer_help(person, "text", is_first=True)
            case "notice" if person.community:
                await self.consent.show_notice(person, person.community)
            case "privacy":
                await self.consent.show_privacy(person)
            case "mydata":
                await self.consent.send_data(person)
            case "language":
                rows = [other_languages(person, "start")]
                self._answers.send(person, "language", say(language, "which_language"), rows)
            case "report":
                await self._answer_report(person, await self._reports.take(person.user, argument))
            case _ if person.joined or await self._people.groups(person):
                await self.consent.show_status(person)
            case _:
                await self._requests.refuse_outsider(person)

    async def _answer_report(self, person: Person, phrases: tuple[str, ...]) -> None:
        is_member = bool(await self._people.groups(person))
        shown = list(phrases)
        if is_member and "report_muted" not in phrases:
            # Someone who described a worry needs a moderator more than instructions for links.
            shown.insert(1 if phrases[0] == "report_only_words" else len(shown), "report_in_person")
        text = "\n\n".join(say(person.language, phrase, days=MUTE_DAYS) for phrase in shown)
        if is_member:
            self._answers.send(person, phrases, text, talk="other")
        else:
            await self._requests.send_with_lines(person, phrases, text)

    async def press(self, query: CallbackQuery, timeline: Timeline) -> None:
        """A press can carry any data, so it only ever acts on the person who pressed."""
        self._replies.add(query.id, query.answer)
        user = authorship.person(query.from_user)
        if user is None or query.message is None or query.message.chat.id != user.id:
            return
        press = parse_press(query.data or "", query.message.date)
        press = press._replace(time=timeline.time_of_press(user.id, query.message.date))
        # Under the first terms, a button had the community's language and not the member's.
        reading = "" if press.terms == FIRST_TERMS else press.language
        await self._act(await self._people.get(user, press.token, press.language, reading), press)

    async def _act(self, person: Person, press: Press) -> None:
        action, community = press.action, person.community
        if action.startswith("language_") and press.language in languages():
            await self._people.choose_language(person, press.language)
            screen = action.removeprefix("language_")
            is_screen = screen in ("notice", "lines", "talk_self", "talk_other")
            await self._command(person, screen if is_screen else "start")
        elif action in ("talk_self", "talk_other"):
            await self._command(person, action)
        elif action == "country":
            self._ask_country(person)
        elif action == "elsewhere" or action in self._countries(person):
            await self._people.choose_country(person, None if action == "elsewhere" else action)
            await self._command(person, "start" if community in person.joined else "lines")
        elif community is None:
            self._answers.send(person, "expired", say(person.language, "expired"))
        elif action in ("ask_self", "ask_other"):
            await self._requests.confirm(person, community, cast(Topic, action.partition("_")[2]))
        elif action == "not_now":
            await self._requests.send_with_lines(person, action, say(person.language, "not_now"))
        else:
            await self.consent.press(person, community, press)

    def _countries(self, person: Person) -> dict[str, str]:
        names = [person.community] if person.community else self._people.communities
        choices = (self._host.community(name).country_choices(person.language) for name in names)
        return {code: name for some in choices for code, name in some.items()}

    def _ask_country(self, person: Person) -> None:
        language = person.language
        names = self._countries(person) | {"elsewhere": say(language, "choice.elsewhere")}
        buttons = [button(name, code, person.community, language) for code, name in names.items()]
        rows = [buttons[n : n + 2] for n in range(0, len(buttons), 2)]
        self._answers.send(person, "country", say(language, "which_country"), rows)
