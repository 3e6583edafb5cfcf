"""Sources and notifiers, which run on the event loop, and what the service offers them."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Literal, Protocol

from monitor.plugin_api.communities import Community
from monitor.plugin_api.consent_terms import PlatformTerms
from monitor.plugin_api.detection import Plugin
from monitor.plugin_api.duty import Rota
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.languages import Language
from monitor.plugin_api.moderation import Alert, Desk, Moderator, RequestStatus, Topic
from monitor.plugin_api.problems import Problem
from monitor.plugin_api.results import Level
from monitor.plugin_api.voice import Recording

Media = Literal["voice", "image"]


@dataclass(frozen=True)
class Message:
    """A member's own words. Submitting an id again changes nothing, unless the text was edited."""

    community: str
    id: str  # Unique in its community.
    user: str
    text: str
    time: datetime | None = None  # When it was first written; by default, when received.
    edited: datetime | None = None  # If given, an older version cannot replace a newer one.
    name: str | None = None  # The name that moderators see; by default, `user`.
    link: str | None = None
    consent: bool = False  # The sender confirms consent. Otherwise the member must have opted in.
    unread: Media | None = None  # An attachment that is counted but not read.
    # It may arrive out of order, so it is stored only if it was written after the consent.
    unordered: bool = False
    # The platform's retention limit. The message and its scores go then, even in an open case.
    keep_hours: int | None = None
    reply_to: str | None = None  # The `id` of the message in this community that it replies to.
    language: Language | None = None  # The member's, as of now, unless they have chosen another.
    country: str | None = None  # The country whose crisis lines suit the member.
    terms: int | None = None  # With `consent`: the version of the terms that they agreed to.
    support: bool = False  # It is in a part of a general community that is meant for support.
    recording: Recording | None = None  # With `unread="voice"`: where to get it for transcription.
    transcript: str = ""  # Set by the service: the end of `text`, if that was transcribed.


@dataclass(frozen=True)
class Wishes:
    """A member's preferences."""

    language: Language | None = None  # By default, the community's.
    country: str | None = None  # The country whose crisis lines they are given.
    safety_net: bool = False  # Whether to send them those lines if nobody claims their urgent case.
    language_chosen: bool = False  # They picked `language`, so `Message.language` leaves it alone.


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

    @property
    def rota(self) -> Rota: ...

    def community(self, name: str) -> Community:
        """Return a community's settings."""

    def consent_notice(self, community: str, language: Language, platform: PlatformTerms) -> str:
        """Return the notice that a member must be shown before they opt in."""

    async def submit(self, messages: Sequence[Message]) -> int:
        """Store the messages of consenting members, and return how many had consent."""

    async def amend(self, messages: Sequence[Message]) -> None:
        """Apply edits as `submit` does, but ignore messages that are not stored already."""

    async def kept_messages(self, community: str) -> list[str]:
        """Return the stored ids, oldest first, for a source that polls for edits and deletions."""

    async def consenting(self, community: str) -> list[str]:
        """Return the users who have opted in."""

    def hook_address(self, source: str) -> str | None:
        """Return the public URL that leads to `Source.receive`, or None if there is none."""

    async def opt_in(
        self,
        community: str,
        user: str,
        wishes: Wishes | None = None,
        terms: int | None = None,
        requested_at: datetime | None = None,
        agreed_at: datetime | None = None,
    ) -> bool:
        """Record consent for what the member writes from now on, or change their wishes.

        `terms` is the value of `TERMS` when their notice was composed. Without it, a member keeps
        their terms, and a new one has the first.

        `requested_at` is when they agreed, or the earliest time that it can have been. If that
        request is outdated, nothing is recorded and the result is False: show the notice again.

        `agreed_at` is when they agreed on the clock that gives `Message.time`. Without it, their
        messages are compared with the local clock, which may be wrong.
        """

    async def is_outdated(self, community: str, user: str, requested_at: datetime) -> bool:
        """Return whether the member has, or may have, been erased since they made a request."""

    async def agreed_terms(self, community: str, user: str) -> int | None:
        """Return the version of the terms that the member agreed to, if they have opted in."""

    async def offer_terms(self, community: str, user: str) -> bool:
        """Return whether to offer the member newer terms now. It is true once for each version."""

    async def member_left(self, community: str, user: str) -> bool:
        """End the consent of a member who has left or was removed, and erase as their terms say.

        Return whether anything was erased at once.
        """

    async def request_moderator(
        self, community: str, user: str, name: str, topic: Topic, wishes: Wishes
    ) -> RequestStatus:
        """Open a case for a member who asks to talk and has seen `request_notice`.

        It needs no opt-in, and gives none. `wishes` are used only if they have not opted in.
        """

    async def request_status(self, community: str, user: str) -> RequestStatus:
        """Return what `request_moderator` would return, and change nothing."""

    def request_notice(self, language: Language, place: str, topic: Topic) -> str:
        """Return what a member must confirm before their request is passed on."""

    def likely_answer(self, community: str, language: Language) -> str:
        """Return a sentence on when a moderator is likely to answer a request that is made now."""

    async def wishes(self, community: str, user: str) -> Wishes | None:
        """Return the member's preferences, or None if they have not opted in."""

    async def export(self, community: str, user: str) -> dict[str, Any] | None:
        """Return all that is kept about a member, as JSON. Give it only to that member."""

    async def report_message(
        self, community: str, message_id: str, link: str, level: Level, sender: str | None = None
    ) -> bool:
        """Open a case for a message that another member reported. Nothing is read or scored.

        Moderators can mute `sender` without learning who it is. Return False if they have.
        """

    def count_members(self, community: str, count: int) -> None:
        """Record how many people a community has, opted in or not."""

    async def has_consent(self, community: str, user: str) -> bool:
        """Return whether the member has opted in."""

    async def set_voice_consent(
        self, community: str, user: str, given: bool, agreed_at: datetime | None = None
    ) -> None:
        """Record or withdraw an opted-in member's separate consent to transcription."""

    async def has_voice_consent(self, community: str, user: str) -> bool:
        """Return whether the member has agreed to have their voice notes transcribed."""

    async def erase_member(self, community: str, user: str) -> bool:
        """Erase all that is kept about a member, and return whether there was anything."""

    async def erase_message(self, community: str, message_id: str) -> bool:
        """Erase a message and its readings. Return whether it existed."""

    async def recall(self, key: str) -> Any:
        """Return what `remember` stored, or None."""

    async def remember(self, key: str, value: Any) -> None:
        """Keep a JSON value, encrypted, across restarts. Store nothing about a member here."""

    def report(self, subject: str, problem: Problem | str | None) -> None:
        """Set the subject's health problem, or clear it with None. Include no names or text.

        A `Problem` has the severity of its kind. Plain text counts as vital.
        """


class Setup(Protocol):
    """What `monitor setup` offers a source, while the service is stopped."""

    @property
    def name(self) -> str | None:
        """The name that the operator chose for the new community, if any."""

    def write(self, community: str, table: dict[str, Any]) -> None:
        """Put a community's table under `[plugins.NAME.communities]` in config.toml."""

    async def pairing_codes(self, community: str) -> dict[str, str]:
        """Return a code for `Desk.pair` for each moderator whom the operator named."""


class Connection(Plugin):
    """The base of sources and notifiers. One runs only if config.toml has its table."""

    def __init__(self, settings: Any, host: Host) -> None:
        super().__init__(settings)
        self.host = host

    async def connect(self) -> None:
        """Open and check the connection. `InputError` stops the service from starting."""

    async def check(self) -> None:
        """For `monitor doctor`: raise or report what is wrong, and how to fix it.

        Called instead of `connect`. A service may be running, so change nothing.
        """

    async def recheck(self) -> None:
        """Clear the reported problems whose cause has ended. Called each minute while connected."""

    async def disconnect(self) -> None:
        """Close the connection, also after a failed `connect`."""


class Source(Connection):
    """Submits a platform's messages to the service."""

    # If set, the source counts as stalled after this many seconds without a call to `heard`.
    stalls_after: ClassVar[float | None] = None

    def heard(self) -> None:
        """Record that the platform has answered, even if it had no new messages."""
        self._heard_at = time.monotonic()

    @property
    def silent_seconds(self) -> float:
        if not hasattr(self, "_heard_at"):
            self.heard()
        return time.monotonic() - self._heard_at

    def admits(self, headers: Mapping[str, str]) -> bool:
        """Return whether a request to `Host.hook_address` really comes from the platform."""
        return False

    async def receive(self, body: bytes) -> None:
        """Handle an admitted request. It is answered with 200 on return, or 503 if this raises."""

    @property
    def communities(self) -> Collection[str]:
        """The communities whose consent this source collects. The HTTP API cannot post to them."""
        return ()

    async def listen(self) -> None:
        """Submit messages until cancelled. If it raises, it is called again after a pause."""
        raise NotImplementedError

    async def download(self, reference: str) -> bytes:
        """Return a `Recording`'s file, and write it nowhere.

        Raise `InputError` if it will never be available. After any other error it is tried again.
        """
        raise InputError(f"{self.name} cannot download voice notes")

    async def set_up(self, setup: Setup) -> None:
        """Guide the operator through adding a community. Called when connected."""
        raise InputError(f"{self.name} has no guided set-up")


class Notifier(Connection):
    """Delivers alerts to moderators."""

    def destination(self, community: str) -> str | None:
        """Return where a community's alerts go, or None. Each destination has its own queue."""
        raise NotImplementedError

    async def send(self, alert: Alert) -> str | None:
        """Deliver the alert or raise; it is tried again until it goes through.

        Return a receipt to have `update` called. It is kept after erasure, so name no member in it.
        """
        raise NotImplementedError

    async def update(self, receipt: str, alert: Alert) -> None:
        """Show the case as it now stands. A closed or erased one comes without name and link."""

    async def send_digest(self, alerts: Sequence[Alert]) -> None:
        """Deliver one community's concern alerts of the day."""
        for alert in alerts:
            await self.send(alert)

    async def tell_operator(self, text: str) -> None:
        """Send an outage warning or a recovery message. The database may be down."""

    def private_destination(self, community: str, moderator: Moderator) -> str | None:
        """Return where this moderator's private alerts go, or None if they cannot be reached."""
        return None

    async def can_read(self, community: str, user: str) -> bool:
        """Return whether this member can read the community's destination, as a moderator can."""
        return False

    def reaches_members(self, community: str) -> bool:
        """Return whether `write_to_member` works in this community."""
        return False

    async def write_to_member(self, user: str, text: str) -> None:
        """Privately send a member the safety net's message, or news of their request."""
        raise NotImplementedError

    async def write_in_language(self, user: str, text: str, language: Language) -> None:
        """Override this instead of `write_to_member` to add something, such as a button."""
        await self.write_to_member(user, text)
