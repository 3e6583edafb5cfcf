"""Add urgent readings in context, and the link from an answer to its question."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    long_id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.add_column("message", sa.Column("context", sa.LargeBinary()))
    op.add_column("message", sa.Column("question_id", long_id))
    op.create_index("ix_message_question_id", "message", ["question_id"])
