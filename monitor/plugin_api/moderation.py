"""Moderators, the alerts that they get, and what they can do about a case."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal, Protocol

from monitor.plugin_api.crisis_lines import Language
from monitor.plugin_api.results import ContextKind, Level

Verdict = Literal["reached_out", "false_alarm", "no_action"]
# `follow_up` is a resolved case whose reminder has come; `erased` one that no longer exists.
Status = Literal["open", "claimed", "resolved", "follow_up", "erased"]
Reason = Literal["raised", "reported", "unclaimed", "expired", "handed_over", "follow_up"]


class CaseError(Exception):
    """An action is not possible. `phrase` names the sentence that says why."""

    def __init__(self, phrase: str, holder: str = "") -> None:
        super().__init__(phrase)
        self.phrase = phrase
        self.holder = holder


@dataclass(frozen=True)
class Moderator:
    id: int
    name: str
    admin: bool = False
    communities: tuple[str, ...] | None = None  # None for all
    handles: Mapping[str, str] = field(default_factory=dict)  # their user id, by platform
    named: bool = True  # by an admin; anyone else chose their own name, which proves nothing

    def serves(self, community: str) -> bool:
        return self.communities is None or community in self.communities


@dataclass(frozen=True)
class Alert:
    """What a notifier sends. It never holds the member's words."""

    case: int
    community: str
    user: str  # empty for a reported message whose writer has not opted in
    name: str
    level: Level
    indicators: tuple[str, ...]
    link: str | None
    time: datetime  # of the message that is linked to
    repeat: bool = False  # moderators have had an alert of this level for the case
    count: int = 1  # how many urgent messages it stands for
    reason: Reason = "raised"
    # The rest is as it stands when the alert is sent.
    status: Status = "open"
    holder: str | None = None  # the name of the moderator who claimed it
    waiting: bool = True  # it climbs until someone answers
    verdict: Verdict | None = None
    console: str | None = None  # the case's page
    to: Moderator | None = None  # instead of the community's destination
    earlier: str | None = None  # the receipt of the case's last alert to this destination
    # Set if the message is urgent only in context. `parts` then has the link, or None, of each of
    # the member's messages that were read, oldest first. A question is never among them.
    context: ContextKind | None = None
    parts: tuple[str | None, ...] = ()


@dataclass(frozen=True)
class Action:
    """`claim` also says "I am on it"; `release` undoes a claim, and `reopen` a verdict."""

    kind: Literal[
        "claim", "release", "resolve", "reopen", "note", "hand_over", "follow_up", "set_usual"
    ]
    verdict: Verdict | None = None
    text: str = ""
    moderator: int | None = None  # to hand over to, or to make the member's usual one
    after: timedelta | None = None  # until the reminder; None ends the follow-up


@dataclass(frozen=True)
class Advice:
    """What to do now."""

    steps: tuple[str, ...]  # in the moderator's language
    drafts: tuple[str, ...]  # in the member's, like the lines
    lines: tuple[str, ...]


class Desk(Protocol):
    """Casework for a platform. A method raises `CaseError` if it cannot be done."""

    async def enrol(self, platform: str, user: str, name: str, community: str) -> Moderator:
        """The moderator behind a user whom the platform has just shown to be on the team."""

    async def pair(self, code: str, platform: str, user: str) -> Moderator:
        """Use up a one-time code, and tie this user to the moderator whom it was made for."""

    async def state(self, case: int) -> Alert:
        """A case as it stands. Only for deciding whether to show it: no one is checked."""

    async def act(self, moderator: Moderator, case: int, action: Action) -> Alert:
        """Do it, and give the case as it then stands."""

    async def advice(self, moderator: Moderator, case: int, language: Language) -> Advice: ...

    async def colleagues(self, moderator: Moderator, case: int) -> list[Moderator]:
        """To whom the case can be handed."""

    async def resend(self, moderator: Moderator, case: int, notifier: str) -> None:
        """Send the case's alert to its community again."""
