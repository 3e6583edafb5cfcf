"""The two kinds of plugin that run on the event loop, and what the service offers them."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Literal, Protocol

from monitor.plugin_api.communities import Community
from monitor.plugin_api.crisis_lines import Language
from monitor.plugin_api.detection import Plugin
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.moderation import Alert, Desk, Moderator
from monitor.plugin_api.results import Level

Media = Literal["voice", "image"]


@dataclass(frozen=True)
class Message:
    """One member's own words. Sent again it is the same message; with other text, an edit."""

    community: str
    id: str  # unique in its community
    user: str
    text: str
    time: datetime | None = None  # when first written; by default, when received
    edited: datetime | None = None  # if given, an older version cannot replace a newer one
    name: str | None = None  # how moderators know the member; by default `user`
    link: str | None = None
    consent: bool = False  # the sender vouches for consent; otherwise the member must have opted in
    unread: Media | None = None  # what it holds that cannot be read, which is only counted
    # It may come out of order with its writer's consent, and so is stored only if written later.
    unordered: bool = False
    keep_hours: int | None = None  # by its platform's terms: all of it goes then, case or no case
    reply_to: str | None = None  # the `id` of the message in this community that it replies to


@dataclass(frozen=True)
class Wishes:
    """What a member has asked for."""

    language: Language | None = None  # by default, the community's
    country: str | None = None  # whose crisis lines suit them
    safety_net: bool = False  # to be sent those lines when nobody claims their urgent case


@dataclass(frozen=True)
class Retention:
    """How long things are kept, for a source to tell its members."""

    text_days: int
    reading_days: int


class Host(Protocol):
    """The service, as sources and notifiers see it. Every write is committed when it returns."""

    @property
    def retention(self) -> Retention: ...

    @property
    def desk(self) -> Desk: ...

    def community(self, name: str) -> Community:
        """A community's settings."""

    async def submit(self, messages: Sequence[Message]) -> int:
        """Store the messages of consenting members; return how many had consent."""

    async def amend(self, messages: Sequence[Message]) -> None:
        """As `submit`, but only for messages that are stored already."""

    async def kept_messages(self, community: str) -> list[str]:
        """Their ids, oldest first, for a source that must ask what has been edited or deleted."""

    async def consenting(self, community: str) -> list[str]:
        """The users who have opted in."""

    def hook_address(self, source: str) -> str | None:
        """Where its platform can call `Source.receive`, if the service has a public address."""

    async def opt_in(self, community: str, user: str, wishes: Wishes | None = None) -> None:
        """Record consent for what the member writes from now on, or change their wishes."""

    async def wishes(self, community: str, user: str) -> Wishes | None:
        """None unless the member has opted in."""

    async def export(self, community: str, user: str) -> dict[str, Any] | None:
        """All that is kept about a member, as JSON, for them alone."""

    async def report_message(
        self, community: str, message_id: str, link: str, level: Level
    ) -> None:
        """Pass on a link that worries another member. Nothing is read or scored."""

    def count_members(self, community: str, count: int) -> None:
        """Say how many people a community has, opted in or not."""

    async def has_consent(self, community: str, user: str) -> bool:
        """Whether the member has opted in."""

    async def erase_member(self, community: str, user: str) -> bool:
        """Erase consent, messages, readings, cases and unsent alerts; say if there were any."""

    async def erase_message(self, community: str, message_id: str) -> bool:
        """Erase a message and its readings; say if it was there."""

    async def recall(self, key: str) -> Any:
        """What `remember` stored, or None."""

    async def remember(self, key: str, value: Any) -> None:
        """Keep a JSON value, encrypted, across restarts. Not for anything about a member."""

    def report(self, subject: str, problem: str | None) -> None:
        """Tell the operator about a problem, or with None that it is over. No names or text."""


class Setup(Protocol):
    """What `monitor setup` offers a source, while the service is stopped."""

    @property
    def name(self) -> str | None:
        """What the operator wants the new community called."""

    def write(self, community: str, table: dict[str, Any]) -> None:
        """Put a community's table under `[plugins.NAME.communities]` in config.toml."""

    async def pairing_codes(self, community: str) -> dict[str, str]:
        """For each moderator whom the operator named, a code for `Desk.pair`."""


class Connection(Plugin):
    """Runs when config.toml has its table."""

    def __init__(self, settings: Any, host: Host) -> None:
        super().__init__(settings)
        self.host = host

    async def connect(self) -> None:
        """Open and check the connection. `InputError` stops the service from starting."""

    async def check(self) -> None:
        """For `monitor doctor`: raise or report what is wrong, and how to mend it.

        Called instead of `connect`. A service may be running, so change nothing.
        """

    async def disconnect(self) -> None:
        """Close the connection, also after a failed `connect`."""


class Source(Connection):
    """Brings messages in."""

    # With a number, it has stalled when it has not called `heard` for so many seconds.
    stalls_after: ClassVar[float | None] = None

    def heard(self) -> None:
        """The platform has answered, even if only that there is nothing new."""
        self._heard_at = time.monotonic()

    @property
    def silent_seconds(self) -> float:
        if not hasattr(self, "_heard_at"):
            self.heard()
        return time.monotonic() - self._heard_at

    def admits(self, headers: Mapping[str, str]) -> bool:
        """Whether a call to its `Host.hook_address` comes from its platform."""
        return False

    async def receive(self, body: bytes) -> None:
        """Take such a call. It is answered when this returns, and as a failure if it raises."""

    @property
    def communities(self) -> Collection[str]:
        """The communities whose consent this source collects. The HTTP API cannot post to them."""
        return ()

    async def listen(self) -> None:
        """Submit messages until cancelled. If it raises, it is called again after a pause."""
        raise NotImplementedError

    async def set_up(self, setup: Setup) -> None:
        """Guide the operator through adding a community. Called when connected."""
        raise InputError(f"{self.name} has no guided set-up")


class Notifier(Connection):
    """Takes alerts to moderators."""

    def destination(self, community: str) -> str | None:
        """Where a community's alerts go, or None. Each destination has its own queue."""
        raise NotImplementedError

    async def send(self, alert: Alert) -> str | None:
        """Deliver the alert or raise; it is tried again until it goes through.

        Return a receipt to have `update` called. It outlives erasure, so it must name no member.
        """
        raise NotImplementedError

    async def update(self, receipt: str, alert: Alert) -> None:
        """Show the case as it now stands. A closed or erased one comes without name and link."""

    async def send_digest(self, alerts: Sequence[Alert]) -> None:
        """Deliver one community's concern alerts of the day."""
        for alert in alerts:
            await self.send(alert)

    async def tell_operator(self, text: str) -> None:
        """Pass on that the service is failing, or working again. The database may be down."""

    def private_destination(self, community: str, moderator: Moderator) -> str | None:
        """Where an alert with `to` set goes, or None if this moderator cannot be reached here."""
        return None

    async def can_read(self, community: str, user: str) -> bool:
        """Whether this member can read the community's destination, as a moderator can."""
        return False

    def reaches_members(self, community: str) -> bool:
        """Whether `write_to_member` works there."""
        return False

    async def write_to_member(self, user: str, text: str) -> None:
        """Send the crisis lines that a member asked for, privately."""
        raise NotImplementedError
