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
# The kinds of `Action`, plus `renew` (a claim by the holder) and `followed_up` (which ends one).
Offer = Literal[
    "claim",
    "renew",
    "release",
    "resolve",
    "hand_over",
    "reopen",
    "follow_up",
    "followed_up",
    "note",
    "set_usual",
]


def offered_actions(
    status: Status, waiting: bool, follow_up_due: bool, holds: bool = True, admin: bool = False
) -> tuple[Offer, ...]:
    """Return what a case offers a moderator. The defaults give all that anyone on the team sees."""
    if status == "erased":
        return ()
    unresolved, claimed = status in ("open", "claimed"), status == "claimed"
    unanswered = unresolved and (waiting or not claimed)
    may_finish = unanswered or (claimed and (holds or admin))
    offered: dict[Offer, bool] = {
        "claim": unanswered,
        "renew": claimed and holds and not waiting,
        "release": claimed and (holds or admin),
        "resolve": may_finish,
        "hand_over": may_finish,
        "reopen": not unresolved,
        "follow_up": True,
        "followed_up": follow_up_due,
        "note": True,
        "set_usual": True,
    }
    return tuple(name for name, is_offered in offered.items() if is_offered)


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
    member_ids: Mapping[str, str] = field(default_factory=dict)  # their own user id, by community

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
    waiting: bool = True  # it escalates until someone answers
    verdict: Verdict | None = None
    console: str | None = None  # the case's page
    to: Moderator | None = None  # instead of the community's destination
    earlier: str | None = None  # the receipt of the case's last alert to this destination
    # Set if the message is urgent only in context. `parts` then has the link, or None, of each of
    # the member's messages that were read, oldest first. A question is never among them.
    context: ContextKind | None = None
    parts: tuple[str | None, ...] = ()
    revision: int = 0  # What its reader has seen. Pass it back in `Action.revision`.
    outdated: bool = False  # The case has had news since this alert, so its actions are refused.
    is_reminder: bool = False  # It only asks again for an answer to the alert at `earlier`.
    follow_up_due: bool = False
    automated: bool = True  # False if a member's report, and no detector, is its cause.
    report: str | None = None  # The link in the case's latest report.
    edited: bool = False  # A message behind the case was edited afterwards.
    # The member can read this destination, so only `community`, `level` and `console` are set.
    discreet: bool = False

    @property
    def actions(self) -> tuple[Offer, ...]:
        """What to offer on this alert."""
        return (
            () if self.discreet else offered_actions(self.status, self.waiting, self.follow_up_due)
        )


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
    # The `Alert.revision` that the moderator saw. If they have missed something, it is refused.
    revision: int | None = None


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

    async def view(self, moderator: Moderator, case: int) -> Alert:
        """Return a case as it stands, if this moderator may see it."""

    async def act(self, moderator: Moderator, case: int, action: Action) -> Alert:
        """Do it, and give the case as it then stands."""

    async def advice(self, moderator: Moderator, case: int, language: Language) -> Advice: ...

    async def colleagues(self, moderator: Moderator, case: int) -> list[Moderator]:
        """To whom the case can be handed."""

    async def resend(
        self, moderator: Moderator, case: int, notifier: str, privately: bool = False
    ) -> None:
        """Send the case's alert again, to its community or only to this moderator."""
