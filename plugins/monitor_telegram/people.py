"""What the bot knows of someone in the private chat: their language, country and groups."""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass, replace
from datetime import datetime

from telegram import User

from monitor import Host, Language, Wishes, choose_language, crisis_lines
from monitor_telegram.buttons import token
from monitor_telegram.chats import Chats
from monitor_telegram.groups import Groups, Standing

MOST_REMEMBERED = 10_000


@dataclass
class _Choices:
    """These stay in memory, because nothing is stored about someone who has not opted in."""

    language: Language | None = None
    country: str | None = None
    community: str | None = None  # The one whose link or button they last used.


@dataclass
class Person:
    user: User
    joined: dict[str, Wishes]  # The communities that they have opted in to.
    language: Language
    language_chosen: bool
    country: str | None
    community: str | None  # The one that this message or press names, if any.
    groups: list[str] | None = None  # See `People.groups`.

    @property
    def id(self) -> str:
        return str(self.user.id)

    def wishes(self, community: str) -> Wishes:
        before = self.joined.get(community, Wishes(country=self.country))
        return replace(before, language=self.language, language_chosen=self.language_chosen)


class People:
    def __init__(self, chats: Chats, host: Host, groups: Groups) -> None:
        self._chats = chats
        self._host = host
        self._groups = groups
        self.private = chats.private
        self.communities = [*chats.watched, *filter(None, [chats.private])]
        self._choices: OrderedDict[int, _Choices] = OrderedDict()

    async def get(self, user: User, named: str = "", linked: str = "", reading: str = "") -> Person:
        """Describe a user. `named` is a community's token.

        Their language is the one that they chose, or that of the message that they are `reading`,
        or their app's, or that of the link that they followed, or their community's.
        """
        found = {name: await self._host.wishes(name, str(user.id)) for name in self.communities}
        joined = {name: wishes for name, wishes in found.items() if wishes}
        community = next((name for name in self.communities if token(name) == named), None)
        if community:
            self._remember(user).community = community
        own = self._choices.get(user.id, _Choices())
        stored = (wishes.language for wishes in joined.values() if wishes.language_chosen)
        chosen = own.language or next(stored, None)
        usual = [wishes.language for wishes in joined.values()]
        default = self._host.community(own.community).language if own.community else None
        language = choose_language(
            chosen,
            reading,
            user.language_code,
            linked,
            *usual,
            default,
            default=self._chats.language,
        )
        countries = (wishes.country for wishes in joined.values() if wishes.country)
        country = own.country or next(countries, None)
        return Person(user, joined, language, bool(chosen), country, community)

    async def groups(self, person: Person) -> list[str]:
        """Return the communities whose moderators the person can ask for."""
        if person.groups is None:
            names = list(self._chats.watched)
            standings = await asyncio.gather(
                *(self._groups.standing(person.user, n) for n in names)
            )
            # Anyone could be a commenter, so they must have shown that they know the group.
            known = {*person.joined, self._choices.get(person.user.id, _Choices()).community}
            person.groups = [
                name
                for name, standing in zip(names, standings, strict=True)
                if standing is Standing.MEMBER or (standing is Standing.COMMENTER and name in known)
            ] or [*filter(None, [self._chats.private])]
        return person.groups

    async def lines(self, person: Person) -> str:
        """Return the crisis lines of the person's country, or else those of their communities."""
        theirs = [self._host.community(n) for n in await self.groups(person) or self.communities]
        named = [(person.country,)] if person.country else [one.countries for one in theirs]
        # Where a community names no country, its members may be anywhere.
        countries = tuple(code for some in named for code in some) if all(named) else ()
        own = {code: line for one in theirs for code, line in one.crisis_lines.items()}
        return "\n".join(crisis_lines(countries, person.language, own))

    async def choose_language(self, person: Person, language: Language) -> None:
        self._remember(person.user).language = person.language = language
        person.language_chosen = True
        for community in person.joined:
            await self.save(person, community, person.wishes(community))

    async def choose_country(self, person: Person, country: str | None) -> None:
        self._remember(person.user).country = person.country = country
        for community in person.joined:
            await self.save(person, community, replace(person.wishes(community), country=country))

    async def save(
        self,
        person: Person,
        community: str,
        wishes: Wishes,
        terms: int | None = None,
        requested_at: datetime | None = None,
        agreed_at: datetime | None = None,
    ) -> bool:
        saved = await self._host.opt_in(
            community, person.id, wishes, terms, requested_at, agreed_at
        )
        if saved:
            person.joined[community] = wishes
        return saved

    def forget(self, user: User) -> None:
        self._choices.pop(user.id, None)

    def _remember(self, user: User) -> _Choices:
        choices = self._choices[user.id] = self._choices.pop(user.id, _Choices())
        if len(self._choices) > MOST_REMEMBERED:
            self._choices.popitem(last=False)
        return choices
