"""Expiry by a platform's terms, members' turns in the queue, and long ids on PostgreSQL"""

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql import sqltypes

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("message", sa.Column("expires_at", sqltypes.UTCDateTime()))
    op.create_index("ix_message_expires_at", "message", ["expires_at"])
    op.create_index("turn_order", "message", ["stage", "member_id", "id"])
    if op.get_bind().dialect.name == "postgresql":
        for table, column in (
            ("message", "id"),
            ("message", "origin"),
            ("member", "judged_through"),
            ("member_case", "judged_before"),
        ):
            op.alter_column(table, column, type_=sa.BigInteger())
        op.execute("ALTER SEQUENCE message_id_seq AS bigint")
