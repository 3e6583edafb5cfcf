"""Add the time of each consent on the platform's clock."""

import sqlalchemy as sa
from alembic import op
from sqlmodel.sql import sqltypes

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("member", sa.Column("reads_from", sqltypes.UTCDateTime()))
    op.add_column("voice_consent", sa.Column("reads_from", sqltypes.UTCDateTime()))
