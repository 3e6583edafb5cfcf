"""The two kinds of plugin that run on the event loop, and what the service offers them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from monitor.communities import Community
from monitor.detection import Plugin
from monitor.results import Level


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


@dataclass(frozen=True)
class Alert:
    """What a notifier sends. It never holds the member's words."""

    case: int
    community: str
    user: str
    name: str
    level: Level
    indicators: tuple[str, ...]
    link: str | None
    time: datetime  # of the message that is linked to
    repeat: bool = False  # the case was already urgent
    count: int = 1  # how many urgent messages it stands for


@dataclass(frozen=True)
class Retention:
    """How long things are kept, for a source to tell its members."""

    text_days: int
    reading_days: int


class Host(Protocol):
    """The service, as sources and notifiers see it. Every write is committed when it returns."""

    @property
    def retention(self) -> Retention: ...

    def community(self, name: str) -> Community:
        """A community's settings."""

    async def submit(self, messages: Sequence[Message]) -> int:
        """Store the messages of consenting members; return how many had consent."""

    async def opt_in(self, community: str, user: str) -> None:
        """Record consent for what the member writes from now on."""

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


class Connection(Plugin):
    """Runs when config.toml has its table."""

    def __init__(self, settings: Any, host: Host) -> None:
        super().__init__(settings)
        self.host = host

    async def connect(self) -> None:
        """Open and check the connection. `InputError` stops the service from starting."""

    async def disconnect(self) -> None:
        """Close the connection, also after a failed `connect`."""


class Source(Connection):
    """Brings messages in."""

    @property
    def communities(self) -> Collection[str]:
        """The communities whose consent this source collects. The HTTP API cannot post to them."""
        return ()

    async def listen(self) -> None:
        """Submit messages until cancelled. If it raises, it is called again after a pause."""
        raise NotImplementedError


class Notifier(Connection):
    """Takes alerts to moderators."""

    def destination(self, community: str) -> str | None:
        """Where a community's alerts go, or None. Each destination has its own queue."""
        raise NotImplementedError

    async def send(self, alert: Alert) -> None:
        """Deliver the alert or raise; it is tried again until it goes through."""
        raise NotImplementedError
