"""The tables. Every `bytes` column is a keyed hash or is encrypted.

A change here needs a migration.
"""

from datetime import date, datetime
from enum import IntEnum
from typing import Any

from sqlalchemy import JSON, BigInteger, Index, Integer, false, text
from sqlmodel import Field, SQLModel

# Work in progress finds its row by id, so the id of an erased row must never be reused.
_NEVER_REUSE_IDS = {"sqlite_autoincrement": True}
_UNRESOLVED = text("status != 'resolved'")
# The 64-bit type of a message's id. On SQLite, only INTEGER autoincrements, and it has 64 bits.
_MESSAGE_ID: Any = BigInteger().with_variant(Integer, "sqlite")


# `column` is the name in the database, where that differs from the attribute's.
def _flag(column: str | None = None, **options: Any) -> Any:
    return Field(
        default=False, sa_column_kwargs={"name": column, "server_default": false()}, **options
    )


def _count(column: str | None = None, **options: Any) -> Any:
    return Field(default=0, sa_column_kwargs={"name": column, "server_default": "0"}, **options)


class Stage(IntEnum):
    STORED = 0
    READ = 1
    DECIDED = 2


class Keyring(SQLModel, table=True):
    """The encryption and lookup keys, wrapped with the master key."""

    id: int = Field(default=1, primary_key=True)
    wrapped: bytes


class ServiceState(SQLModel, table=True):
    """The one row that says where this database stands in time, and against the ledger."""

    __tablename__ = "service_state"

    id: int = Field(default=1, primary_key=True)
    ran_at: datetime | None = None  # The service's clock, saved every few seconds.
    backed_up_at: datetime | None = None  # Set only in a backup.
    expired_through: datetime | None = None  # The time of the newest erasure that has expired.
    # When it last took the place of another database, and its highest ids at that time.
    restored_at: datetime | None = None
    last_member_id: int = 0
    last_message_id: int = Field(default=0, sa_type=_MESSAGE_ID)


class Erasure(SQLModel, table=True):
    """An erasure that has been carried out here. The ledger file has a table like this too."""

    token: bytes = Field(primary_key=True)  # Random.
    subject: bytes = Field(index=True)  # A keyed hash of the member's or the message's key.
    time: datetime = Field(index=True)


class PluginState(SQLModel, table=True):
    """A value that a plugin keeps across restarts."""

    __tablename__ = "memo"

    key: bytes = Field(primary_key=True)
    value: bytes


class Member(SQLModel, table=True):
    __table_args__ = (_NEVER_REUSE_IDS,)

    id: int = Field(default=None, primary_key=True)
    key: bytes = Field(unique=True)
    identity: bytes  # The community, user id, name and wishes.
    opted_in_at: datetime | None = None  # None if consent comes with each message.
    # The same moment on the platform's clock, which dates their messages, if the source gave it.
    reads_from: datetime | None = None
    judged_through: int = Field(default=0, sa_type=_MESSAGE_ID)  # The last message under a verdict.
    review: bytes | None = None  # The fields of `LastReview`.
    community: bytes | None = Field(default=None, index=True)
    usual_id: int | None = Field(default=None, foreign_key="account.id")
    terms: int = _count()  # The version that they agreed to; 0 if they have agreed to none.
    terms_offered: int = _count()  # The latest version that they were offered afterwards.
    erase_at: datetime | None = Field(default=None, index=True)  # Set once they have left.
    care_note: bytes | None = None  # It is deleted with their last case.


class UnreadMedia(SQLModel, table=True):
    """A voice note or an image. It is counted, but not read or stored."""

    __tablename__ = "unread"

    key: bytes = Field(primary_key=True)  # Built like `StoredMessage.key`.
    member_id: int = Field(foreign_key="member.id", ondelete="CASCADE", index=True)
    kind: str
    received_at: datetime = Field(index=True)


class VoiceConsent(SQLModel, table=True):
    """A member's separate consent to the transcription of their voice notes."""

    __tablename__ = "voice_consent"

    key: bytes = Field(primary_key=True)  # The ledger of erasures names a withdrawal by it.
    member_id: int = Field(foreign_key="member.id", ondelete="CASCADE", unique=True)
    given_at: datetime
    reads_from: datetime | None = None  # As in `Member`.


class VoiceNote(SQLModel, table=True):
    """A voice note that waits for its transcript, or that was skipped. It holds no audio."""

    __tablename__ = "voice_note"

    id: int = Field(default=None, primary_key=True)
    key: bytes = Field(foreign_key="unread.key", ondelete="CASCADE", unique=True)
    member_id: int = Field(foreign_key="member.id", ondelete="CASCADE", index=True)
    received_at: datetime
    due_at: datetime
    message: bytes | None = None  # Its `Message`, with the platform's file id, while it waits.
    skipped: str | None = Field(default=None, index=True)  # A value of `Skipped`.


class Case(SQLModel, table=True):
    """Only `monitor.cases.runner` writes this table."""

    __tablename__ = "member_case"  # CASE is an SQL keyword.
    __table_args__ = (
        Index(
            "one_open_case",
            "member_id",
            unique=True,
            sqlite_where=_UNRESOLVED,
            postgresql_where=_UNRESOLVED,
        ),
        _NEVER_REUSE_IDS,
    )

    id: int = Field(default=None, primary_key=True)
    member_id: int = Field(foreign_key="member.id", ondelete="CASCADE", index=True)
    community: bytes = Field(index=True)
    level: int
    status: str = "open"
    indicators: bytes
    opened_at: datetime
    # When its concern alert and its latest urgent alert were, or will be, due.
    concern_at: datetime | None = None
    urgent_at: datetime | None = None
    resolved_at: datetime | None = None
    verdict: str | None = None
    details: bytes | None = None  # Reported links, the highest risk and the reviews.
    shadow: bool = _flag()  # It opened in shadow mode, so no alert has been sent.
    confidential: bool = _flag()  # The member is also a moderator.
    judged_before: int = _count(sa_type=_MESSAGE_ID)  # The `judged_through` that an undo restores.

    # The revision rises with each change that can make an action stale.
    revision: int = _count()
    news_revision: int = _count()  # The revision of the latest decision or report that alerted.
    urgent_revision: int = _count()  # The revision of the latest urgent one.
    holder_revision: int = _count()  # The revision of the latest claim or hand-over.
    announced_revision: int = _count()  # The latest that was delivered or answered.
    last_action: bytes | None = None  # A keyed hash, for recognising a double click.
    last_action_at: datetime | None = None

    holder_id: int | None = Field(default=None, foreign_key="account.id", index=True)
    in_contact: bool = _flag()  # It is claimed, and its holder is talking to the member.
    waiting_since: datetime | None = None  # Set while it waits for a moderator's answer.
    step: int = _count(column="rung")  # The step of the chain; 0 is the whole team.
    # Each follow-up as [owner's id, time, is due]. The next two columns summarise them for queries.
    follow_ups: list[Any] = Field(
        default_factory=list, sa_type=JSON, sa_column_kwargs={"server_default": "[]"}
    )
    follow_up_due: bool = _flag(column="reminded")
    follow_up_at: datetime | None = Field(default=None, index=True)
    escalate_at: datetime | None = Field(
        default=None, index=True, sa_column_kwargs={"name": "climb_at"}
    )
    claim_expires_at: datetime | None = Field(
        default=None, index=True, sa_column_kwargs={"name": "idle_at"}
    )
    safety_net_at: datetime | None = Field(default=None, index=True)
    asked: str | None = None  # The topic of the member's latest request to talk.
    asked_answered_at: datetime | None = None  # When a moderator claimed that request.


class Reporter(SQLModel, table=True):
    """The sender of a case's latest report, kept briefly so that they can be muted."""

    case_id: int = Field(primary_key=True, foreign_key="member_case.id", ondelete="CASCADE")
    sender: bytes = Field(index=True)  # A keyed hash, which differs from their key as a member.
    time: datetime


class Mute(SQLModel, table=True):
    """Stops someone's requests and reports. It outlasts their erasure, which would else end it."""

    id: int = Field(default=None, primary_key=True)
    sender: bytes = Field(index=True)  # As in `Reporter`.
    until: datetime
    case_id: int | None = Field(foreign_key="member_case.id", ondelete="SET NULL", index=True)
    action: str  # Whether that case's requester or its reporter was muted.


class CaseEvent(SQLModel, table=True):
    __tablename__ = "case_event"

    id: int = Field(default=None, primary_key=True)
    case_id: int = Field(foreign_key="member_case.id", ondelete="CASCADE", index=True)
    time: datetime
    kind: str
    account_id: int | None = Field(default=None, foreign_key="account.id")
    text: bytes | None = None  # A note, or the name of the moderator whom the event is about.
    revision: int = _count()  # The case's revision after the event.


class CaseStatistic(SQLModel, table=True):
    """How a case fared at one level. The row is kept when the case is deleted."""

    __tablename__ = "case_statistic"

    id: int = Field(default=None, primary_key=True)
    case_id: int | None = Field(foreign_key="member_case.id", ondelete="SET NULL", index=True)
    community: bytes
    day: date = Field(index=True)  # When it reached the level, in the community's time zone.
    level: int
    first_of_month: bool  # The member's first at this level. Counting these counts members.
    confidential: bool = False
    shadow: bool = False
    answered: bool = False
    alerted: bool | None = False  # An alert was delivered. None if the case predates this table.
    first_wait: int | None = None  # The seconds until the first answer, or so far.
    longest_wait: int | None = None  # This also covers further crises and hand-overs.
    outcome: str | None = None  # The verdict, or that the case became urgent.
    answered_by: int | None = Field(default=None, foreign_key="account.id")
    closed_by: int | None = Field(default=None, foreign_key="account.id")


class StoredMessage(SQLModel, table=True):
    """One version of a message.

    An edit is a new row, which replaces the earlier one once it has been decided.
    """

    __tablename__ = "message"
    __table_args__ = (
        Index("window_order", "member_id", "time", "origin"),
        Index("queue_order", "stage", "id"),
        Index("turn_order", "stage", "member_id", "id"),
        _NEVER_REUSE_IDS,
    )

    id: int = Field(default=None, primary_key=True, sa_type=_MESSAGE_ID)
    origin: int = Field(index=True, sa_type=_MESSAGE_ID)  # The id of the first version.
    key: bytes = Field(index=True)
    member_id: int = Field(foreign_key="member.id", ondelete="CASCADE")
    time: datetime
    received_at: datetime = Field(index=True)
    edited_at: datetime | None = None
    expires_at: datetime | None = Field(default=None, index=True)  # Set by the platform's terms.
    text_hash: bytes
    text: bytes | None  # None after retention has deleted it.
    details: bytes  # The platform's id, link, digest, the id that it replies to and an edit's time.
    readings: bytes | None = None
    decision: bytes | None = None
    fingerprint: str = ""  # It identifies the detectors that read the message.
    stage: int = Stage.STORED
    attempts: int = 0
    retry_at: datetime | None = Field(default=None, index=True)  # Set after a failure.
    raised_urgent: bool = False
    case_id: int | None = Field(
        default=None, foreign_key="member_case.id", ondelete="SET NULL", index=True
    )
    marks: bytes | None = None  # The positions of the words to highlight.
    unmarked: bool = _flag(index=True)  # It is evidence, and `marks` has yet to be computed.
    context: bytes | None = None  # The urgent reading in context that it was part of.
    # The version of the question that this answer has yet to be read with. It is not a foreign
    # key: ids are never reused, so an id without a row means that the question has been erased.
    question_id: int | None = Field(default=None, index=True, sa_type=_MESSAGE_ID)
    evidence_id: int | None = Field(
        default=None, sa_type=_MESSAGE_ID
    )  # The version behind the case.
    original: bytes | None = None  # Its scores, once an edit or a new model has replaced them.
    news_revision: int | None = None  # Its case's revision when it was found urgent or reported.
    wording: int = _count()  # It rises with each edit that changes the digest.
    urgent_wording: int | None = None  # The latest wording that was urgent, alone or in context.
    support: bool = _flag()  # It was written in a support topic, which has a window of its own.

    @property
    def is_reworded(self) -> bool:
        """Whether the message was urgent, and its words have changed since."""
        return self.urgent_wording is not None and self.urgent_wording < self.wording

    @property
    def is_edited_evidence(self) -> bool:
        return self.evidence_id is not None and self.evidence_id < self.id


class OutboxEntry(SQLModel, table=True):
    """An alert that one notifier has yet to send."""

    __tablename__ = "outbox"
    __table_args__ = (_NEVER_REUSE_IDS,)

    id: int = Field(default=None, primary_key=True)
    case_id: int = Field(foreign_key="member_case.id", ondelete="CASCADE", index=True)
    notifier: str
    # A keyed hash of the notifier and the destination.
    destination_key: bytes = Field(index=True, sa_column_kwargs={"name": "lane"})
    level: int
    alert: bytes
    count: int = 1
    due_at: datetime
    attempts: int = 0
    kind: str = Field(default="alert", sa_column_kwargs={"server_default": "alert"})
    # The recipient, if the alert is private.
    account_id: int | None = Field(default=None, foreign_key="account.id")
    # It only asks for an answer, and is dropped when one comes.
    is_reminder: bool = _flag(column="nudge")
    diverted: bool = _flag()  # Delivery is stuck, and the fallback routes have been tried.
    revision: int = _count()  # The revision of the case that it shows.


class SentAlert(SQLModel, table=True):
    """An alert that its notifier can edit. Kept after the case is deleted, until it is redacted."""

    __tablename__ = "posted"
    __table_args__ = (_NEVER_REUSE_IDS,)

    id: int = Field(default=None, primary_key=True)
    case_id: int | None = Field(foreign_key="member_case.id", ondelete="SET NULL", index=True)
    notifier: str
    destination_key: bytes = Field(sa_column_kwargs={"name": "lane"})
    receipt: bytes  # The notifier's receipt, the case's id and its community.
    due_at: datetime | None = Field(default=None, index=True)  # Set while it needs an update.
    revision: int = _count()  # The revision of the case when it was delivered.
    account_id: int | None = None  # The recipient, if it is private.


class Account(SQLModel, table=True):
    """A moderator. The row outlives removal, so that cases and the audit log can name them."""

    id: int = Field(default=None, primary_key=True)
    key: bytes = Field(unique=True)
    profile: bytes  # The name, role, communities and platform handles.
    password: bytes | None = None  # The password's argon2 hash.
    removed: bool = False
    changed: bool = _flag()  # The cases have yet to be brought up to date with it.
    merged_into: int | None = None  # The account that replaced it at pairing.
    schedule: bytes | None = None  # Their time zone, duty hours and days away.


class Chain(SQLModel, table=True):
    """A community's escalation chain, as an admin has ordered it in the console."""

    community: bytes = Field(primary_key=True)
    steps: bytes
    changed: bool = True  # The escalating cases have yet to be brought up to date with it.


class Token(SQLModel, table=True):
    """A secret that someone holds: a browser's sign-in, an invitation or a pairing code."""

    __tablename__ = "pass"

    key: bytes = Field(primary_key=True)
    kind: str
    account_id: int = Field(foreign_key="account.id", index=True)
    expires_at: datetime


class Audit(SQLModel, table=True):
    id: int = Field(default=None, primary_key=True)
    time: datetime = Field(index=True)
    account_id: int | None = Field(foreign_key="account.id")  # None for the command line.
    action: str
    community: bytes | None = None
    case: int | None = None
    member_id: int | None = Field(
        default=None, foreign_key="member.id", ondelete="SET NULL", index=True
    )
    subject_id: int | None = Field(default=None, foreign_key="account.id")
    until: datetime | None = None  # The last time of an entry that stands for repeats.
    details: bytes | None = None  # What a change changed. It never names a member.
