"""Opting in and out in the private chat, a member's settings, and their copy of their data."""

import json
from dataclasses import replace

from telegram import Bot, ChatJoinRequest
from telegram import InlineKeyboardMarkup as Keyboard
from telegram.error import Forbidden

from monitor import TERMS, Allowance, Host
from monitor_telegram.answers import Answers, Row, choice, other_languages, split
from monitor_telegram.buttons import Press, token
from monitor_telegram.groups import Groups, Standing
from monitor_telegram.notices import Notices
from monitor_telegram.people import People, Person
from monitor_telegram.rate_limit import Replies
from monitor_telegram.voice import AGREE_TO_VOICE, READ_VOICE, STOP_VOICE, VoiceConsent
from monitor_telegram.wording import say

# Every action that gives consent starts with `AGREE`.
AGREE, AGREE_WITH_NET, AGREE_TO_NEW = "agree", "agree_net", "agree_new"
APPLICANT_SECONDS = 7 * 86400


class Consent:
    def __init__(
        self,
        bot: Bot,
        host: Host,
        replies: Replies,
        groups: Groups,
        people: People,
        answers: Answers,
        notices: Notices,
    ) -> None:
        self._bot = bot
        self._host = host
        self._replies = replies
        self._groups = groups
        self._people = people
        self._answers = answers
        self._notices = notices
        self._voice = VoiceConsent(host, answers)
        self._ever_watched: list[str] = []
        self._exports_allowed = Allowance(3, seconds=3600)
        self._applicants = Allowance(1, APPLICANT_SECONDS)  # Users who have asked to join.

    async def start(self) -> None:
        # /forget must also reach a community that has since been taken out of the config.
        known = await self._host.recall("telegram communities") or []
        self._ever_watched = sorted({*known, *self._people.communities})
        await self._host.remember("telegram communities", self._ever_watched)

    async def join_request(self, request: ChatJoinRequest, community: str) -> None:
        """Offer the notice to an applicant. Their choice has no effect on their join request."""
        user = request.from_user
        if self._applicants.used((community, user.id)):
            return
        person = await self._people.get(user, token(community))
        self._applicants.take((community, user.id))
        notice = self._notices.text(community, person.language)
        *first, last = split(f"{say(person.language, 'applicant')}\n\n{notice}")
        keyboard = Keyboard([row for row in self._choices(person, community) if row])

        async def offer() -> None:
            try:
                while first:
                    await self._bot.send_message(request.user_chat_id, first[0])
                    del first[0]
                await self._bot.send_message(request.user_chat_id, last, reply_markup=keyboard)
            except Forbidden:  # The five minutes for writing are over. They may ask again.
                self._applicants.give_back((community, user.id))

        self._replies.add(user.id, offer)

    async def press(self, person: Person, community: str, press: Press) -> None:
        action, language = press.action, person.language
        if action in ("out", "young"):
            await self._host.erase_member(community, person.id)
            group = self._notices.title(community, language)
            text = say(language, "opted_out" if action == "out" else "young", group=group)
            self._answers.send(person, (action, community), text)
        elif action in (AGREE, AGREE_WITH_NET):
            if await self._admitted(person, community):
                wishes = replace(person.wishes(community), safety_net=action == AGREE_WITH_NET)
                # Telegram may deliver a press again after its member has been erased.
                earliest = None if community in person.joined else press.earliest
                if await self._people.save(
                    person, community, wishes, press.terms, earliest, press.time
                ):
                    await self.show_wishes(person, community)
                else:
                    await self.show_notice(person, community)
        elif action in ("show", "read", "read_new") or community not in person.joined:
            await self.show_notice(person, community)
        elif action == READ_VOICE and self._host.community(community).voice:
            self._voice.show_notice(person, community, self._notices.title(community, language))
        elif action in (AGREE_TO_VOICE, STOP_VOICE):
            given = action == AGREE_TO_VOICE
            await self._host.set_voice_consent(community, person.id, given, press.time)
            await self.show_wishes(person, community)
        else:
            await self._change(person, community, press)

    async def _change(self, person: Person, community: str, press: Press) -> None:
        """Handle a button of someone who has opted in."""
        wishes = person.wishes(community)
        if press.action in ("net_on", "net_off"):
            wishes = replace(wishes, safety_net=press.action == "net_on")
        terms = press.terms if press.action == AGREE_TO_NEW else None
        await self._people.save(person, community, wishes, terms)
        await self.show_wishes(person, community)

    async def forget(self, person: Person) -> None:
        for community in self._ever_watched:
            await self._host.erase_member(community, person.id)
        self._people.forget(person.user)
        self._answers.send(person, "forgotten", say(person.language, "forgotten"))

    async def _admitted(self, person: Person, community: str) -> bool:
        if self._applicants.used((community, person.user.id)):
            return True
        if await self._groups.standing(person.user, community) is not Standing.OUTSIDER:
            return True
        self._answers.send(person, "not a member", say(person.language, "not_a_member"))
        return False

    async def show_notice(self, person: Person, community: str) -> None:
        language = person.language
        text = self._notices.text(community, language)
        if terms := await self._host.agreed_terms(community, person.id):
            rows = [self._choice(person, "out", community)]
            text = f"{text}\n\n{say(language, 'await_confirmation')}"
            if terms < TERMS:
                await self._host.offer_terms(community, person.id)
                text = f"{say(language, 'notice.changed')}\n\n{text}"
                rows[:0] = [self._choice(person, a, community) for a in (AGREE_TO_NEW, "keep")]
            rows.append(other_languages(person, "notice", community))
        elif await self._admitted(person, community):
            rows = self._choices(person, community)
        else:
            return
        self._answers.send(person, ("notice", community), text, rows)

    async def show_privacy(self, person: Person) -> None:
        communities = list(person.joined) or await self._people.groups(person)
        for community in communities:
            await self.show_notice(person, community)
        if not communities:
            await self.show_status(person)

    async def show_status(self, person: Person) -> None:
        for community in person.joined:
            await self.show_wishes(person, community)
        if not person.joined:
            rows = [self._choice(person, "read", n) for n in await self._people.groups(person)]
            rows.append(other_languages(person, "start"))
            text = say(person.language, "status_out")
            self._answers.send(person, "status", text, rows, talk_first=True)

    async def show_wishes(self, person: Person, community: str) -> None:
        language, wishes = person.language, person.joined[community]
        is_current = await self._host.agreed_terms(community, person.id) == TERMS
        paragraphs = [
            say(language, "opted_in", group=self._notices.title(community, language)),
            say(language, "net_is_on" if wishes.safety_net else "net_is_off"),
        ]
        if wishes.country:
            line = self._host.community(community).lines_for(language, wishes.country)[0]
            paragraphs.append(say(language, "own_line", line=line))
        actions = ["out", "net_off" if wishes.safety_net else "net_on", "country"]
        voice_paragraphs, voice_actions = await self._voice.status(person, community)
        paragraphs += voice_paragraphs
        actions += voice_actions
        if not is_current:
            paragraphs.append(say(language, "earlier_terms"))
            actions.append("read_new")
        text = "\n\n".join([*paragraphs, say(language, "await_confirmation")])
        rows = [self._choice(person, action, community) for action in actions]
        rows.append(other_languages(person, "start"))
        self._answers.send(person, ("wishes", community), text, rows)
        await self._offer_terms(person, community)

    async def _offer_terms(self, person: Person, community: str) -> None:
        """Offer newer terms, once. It follows only answers about consent, never crisis lines."""
        if await self._host.offer_terms(community, person.id):
            await self.show_notice(person, community)

    async def send_data(self, person: Person) -> None:
        language = person.language
        if not self._exports_allowed.take(person.id):
            return self._answers.send(person, "data", say(language, "data_too_often"))
        found = [await self._host.export(name, person.id) for name in self._ever_watched]
        if not any(found):
            return self._answers.send(person, "data", say(language, "no_data"))
        text = json.dumps(list(filter(None, found)), ensure_ascii=False, indent=1)
        file = text.encode(errors="replace")
        self._answers.send_file(person, "my-data.json", file, say(language, "data"))
        for community in person.joined:
            await self._offer_terms(person, community)
        return None

    def _choices(self, person: Person, community: str) -> list[Row]:
        rows = [self._choice(person, a, community) for a in (AGREE, AGREE_WITH_NET, "young")]
        return [*rows, other_languages(person, "notice", community)]

    def _choice(self, person: Person, action: str, community: str) -> Row:
        group = self._notices.title(community, person.language)
        age = self._host.community(community).least_age
        return choice(person, action, community, group=group, age=age)
