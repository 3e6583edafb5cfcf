"""Casework, accounts and the audit log"""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql import sqltypes

revision = "0002"
down_revision = "0001"


def _create_tables() -> None:
    op.create_table(
        "account",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.Column("profile", sa.LargeBinary(), nullable=False),
        sa.Column("password", sa.LargeBinary(), nullable=True),
        sa.Column("removed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("key"),
    )
    op.create_table(
        "pass",
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.Column("kind", sqltypes.AutoString(), nullable=False),
        sa.Column("account_id", sa.Integer(), nullable=False),
        sa.Column("expires_at", sqltypes.UTCDateTime(), nullable=False),
        sa.ForeignKeyConstraint(["account_id"], ["account.id"]),
        sa.PrimaryKeyConstraint("key"),
    )

    op.create_table(
        "audit",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("time", sqltypes.UTCDateTime(), nullable=False),
        sa.Column("account_id", sa.Integer(), nullable=True),
        sa.Column("action", sqltypes.AutoString(), nullable=False),
        sa.Column("community", sa.LargeBinary(), nullable=True),
        sa.Column("case", sa.Integer(), nullable=True),
        sa.Column("member_id", sa.Integer(), nullable=True),
        sa.Column("subject_id", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["account_id"], ["account.id"]),
        sa.ForeignKeyConstraint(["member_id"], ["member.id"], ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["subject_id"], ["account.id"]),
        sa.PrimaryKeyConstraint("id"),
    )

    op.create_table(
        "unread",
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.Column("member_id", sa.Integer(), nullable=False),
        sa.Column("kind", sqltypes.AutoString(), nullable=False),
        sa.Column("received_at", sqltypes.UTCDateTime(), nullable=False),
        sa.ForeignKeyConstraint(["member_id"], ["member.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key"),
    )

    op.create_table(
        "case_event",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("time", sqltypes.UTCDateTime(), nullable=False),
        sa.Column("kind", sqltypes.AutoString(), nullable=False),
        sa.Column("account_id", sa.Integer(), nullable=True),
        sa.Column("text", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["account_id"], ["account.id"]),
        sa.ForeignKeyConstraint(["case_id"], ["member_case.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )

    op.create_table(
        "posted",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=True),
        sa.Column("notifier", sqltypes.AutoString(), nullable=False),
        sa.Column("lane", sa.LargeBinary(), nullable=False),
        sa.Column("receipt", sa.LargeBinary(), nullable=False),
        sa.Column("due_at", sqltypes.UTCDateTime(), nullable=True),
        sa.ForeignKeyConstraint(["case_id"], ["member_case.id"], ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )


def _add_columns() -> None:
    """Not in a batch: that copies the table, and would let an erased row's id come back."""

    def flag(name: str) -> sa.Column[Any]:
        return sa.Column(name, sa.Boolean(), server_default=sa.false(), nullable=False)

    def account(name: str) -> sa.Column[Any]:
        return sa.Column(name, sa.Integer(), sa.ForeignKey("account.id"))

    times = ("waiting_since", "climb_at", "idle_at", "safety_net_at", "follow_up_at")
    added: dict[str, list[sa.Column[Any]]] = {
        "member": [sa.Column("community", sa.LargeBinary()), account("usual_id")],
        "member_case": [
            sa.Column("details", sa.LargeBinary()),
            sa.Column("judged_before", sa.Integer(), server_default="0", nullable=False),
            sa.Column("rung", sa.Integer(), server_default="0", nullable=False),
            sa.Column("claim_seconds", sa.Float()),
            *map(flag, ("shadow", "reminded")),
            *map(account, ("holder_id", "follower_id")),
            *(sa.Column(name, sqltypes.UTCDateTime()) for name in times),
        ],
        "message": [sa.Column("marks", sa.LargeBinary()), flag("unmarked")],
        "outbox": [
            sa.Column("kind", sqltypes.AutoString(), server_default="alert", nullable=False),
            account("account_id"),
            *map(flag, ("nudge", "diverted")),
        ],
    }
    for table, columns in added.items():
        for column in columns:
            op.add_column(table, column, inline_references=True)


def upgrade() -> None:
    _create_tables()
    _add_columns()
    for table, columns in {
        "pass": ["account_id"],
        "audit": ["member_id", "time"],
        "unread": ["member_id", "received_at"],
        "case_event": ["case_id"],
        "posted": ["case_id", "due_at"],
        "member": ["community"],
        "member_case": ["climb_at", "follow_up_at", "holder_id", "idle_at", "safety_net_at"],
        "message": ["unmarked"],
    }.items():
        for column in columns:
            op.create_index(f"ix_{table}_{column}", table, [column])
    # Open cases wait in the queue, but do not start to climb: they may have been seen long ago.
    op.execute("UPDATE member_case SET waiting_since = opened_at WHERE status != 'resolved'")
    op.execute(
        "UPDATE member_case SET judged_before = "
        "(SELECT judged_through FROM member WHERE member.id = member_id)"
    )
    op.execute("UPDATE message SET unmarked = true WHERE case_id IS NOT NULL")
