"""The tables. Every `bytes` column is a keyed hash or sealed; a change here needs a migration."""

from datetime import datetime
from enum import IntEnum

from sqlalchemy import Index, text
from sqlmodel import Field, SQLModel

# A result in flight finds its row by id, so an erased row's id must never come back.
_NEVER_REUSE_IDS = {"sqlite_autoincrement": True}
_UNRESOLVED = text("status != 'resolved'")


class Stage(IntEnum):
    STORED = 0
    READ = 1
    DECIDED = 2


class Keyring(SQLModel, table=True):
    id: int = Field(default=1, primary_key=True)
    wrapped: bytes


class Memo(SQLModel, table=True):
    """What plugins ask the host to remember."""

    key: bytes = Field(primary_key=True)
    value: bytes


class Member(SQLModel, table=True):
    __table_args__ = (_NEVER_REUSE_IDS,)

    id: int = Field(default=None, primary_key=True)
    key: bytes = Field(unique=True)
    identity: bytes  # community, user, name
    opted_in_at: datetime | None = None  # None where consent comes with each message
    judged_through: int = 0  # the last message that a verdict covers
    review: bytes | None = None


class Case(SQLModel, table=True):
    __tablename__ = "member_case"  # CASE is an SQL keyword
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


class StoredMessage(SQLModel, table=True):
    """One version of a message. An edit is a new row, which replaces this once it is decided."""

    __tablename__ = "message"
    __table_args__ = (
        Index("window_order", "member_id", "time", "origin"),
        Index("queue_order", "stage", "id"),
        _NEVER_REUSE_IDS,
    )

    id: int = Field(default=None, primary_key=True)
    origin: int = Field(index=True)  # the id of the first version
    key: bytes = Field(index=True)
    member_id: int = Field(foreign_key="member.id", ondelete="CASCADE")
    time: datetime
    received_at: datetime = Field(index=True)
    edited_at: datetime | None = None
    text_hash: bytes
    text: bytes | None  # None once retention has taken it
    details: bytes  # platform id, link, digest
    readings: bytes | None = None
    decision: bytes | None = None
    fingerprint: str = ""  # of the detectors that read it
    stage: int = Stage.STORED
    attempts: int = 0
    retry_at: datetime | None = Field(default=None, index=True)  # set while a step has failed
    raised_urgent: bool = False
    case_id: int | None = Field(
        default=None, foreign_key="member_case.id", ondelete="SET NULL", index=True
    )


class Outgoing(SQLModel, table=True):
    """An alert that one notifier has yet to send."""

    __tablename__ = "outbox"
    __table_args__ = (_NEVER_REUSE_IDS,)

    id: int = Field(default=None, primary_key=True)
    case_id: int = Field(foreign_key="member_case.id", ondelete="CASCADE", index=True)
    notifier: str
    lane: bytes = Field(index=True)  # notifier and destination
    level: int
    alert: bytes
    count: int = 1
    due_at: datetime
    attempts: int = 0
