"""Add case revisions, follow-ups for each moderator, confidential cases and edited evidence."""

import sqlalchemy as sa
from alembic import context, op
from sqlmodel.sql import sqltypes

from monitor.store.keys import Keys

revision = "0005"
down_revision = "0004"

URGENT = 2
SETTLED = "settled "


def upgrade() -> None:
    _add_columns()
    _number_revisions()
    _move_follow_ups()
    _link_evidence()
    _index_members_by_community()
    _add_settled_flag_to_reviews()
    # The service then finds the cases of members who are also moderators.
    op.execute("UPDATE account SET changed = true")


def _add_columns() -> None:
    counters = ("", "news_", "urgent_", "holder_", "announced_")
    for table, name in (
        *(("member_case", f"{prefix}revision") for prefix in counters),
        *((table, "revision") for table in ("case_event", "outbox", "posted")),
        ("message", "wording"),
    ):
        op.add_column(table, sa.Column(name, sa.Integer(), nullable=False, server_default="0"))
    for table, name in (("member_case", "confidential"), ("account", "changed")):
        op.add_column(
            table, sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())
        )
    op.add_column(
        "member_case", sa.Column("follow_ups", sa.JSON(), nullable=False, server_default="[]")
    )
    op.add_column("member_case", sa.Column("last_action", sa.LargeBinary()))
    op.add_column("member_case", sa.Column("last_action_at", sqltypes.UTCDateTime()))
    long_id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.add_column("message", sa.Column("evidence_id", long_id))
    op.add_column("message", sa.Column("original", sa.LargeBinary()))
    op.add_column("message", sa.Column("news_revision", sa.Integer()))
    op.add_column("message", sa.Column("urgent_wording", sa.Integer()))
    op.add_column("posted", sa.Column("account_id", sa.Integer()))
    op.add_column("account", sa.Column("merged_into", sa.Integer()))


def _number_revisions() -> None:
    """Start cases at revision 1. Sent alerts stay at 0, since what they showed is unknown."""
    op.execute(f"""
        UPDATE member_case SET revision = 1, news_revision = 1, holder_revision = 1,
            urgent_revision = CASE WHEN level = {URGENT} THEN 1 ELSE 0 END,
            announced_revision = CASE WHEN EXISTS (
                SELECT 1 FROM outbox WHERE case_id = member_case.id AND NOT nudge
            ) THEN 0 ELSE 1 END
    """)
    op.execute("""
        UPDATE outbox SET revision = 1
        WHERE id IN (SELECT max(id) FROM outbox WHERE NOT nudge GROUP BY case_id, lane)
    """)


def _move_follow_ups() -> None:
    time = sqltypes.UTCDateTime()
    cases = sa.table(
        "member_case",
        *map(sa.column, ("id", "follower_id")),
        *(sa.column(name, time) for name in ("follow_up_at", "resolved_at", "opened_at")),
        sa.column("reminded", sa.Boolean()),
        sa.column("follow_ups", sa.JSON()),
    )
    connection = op.get_bind()
    with_one = sa.select(cases).where(cases.c.reminded | cases.c.follow_up_at.is_not(None))
    for case in connection.execute(with_one).all():
        found = []
        if case.reminded:
            # Beside a planned follow-up, a due one comes from a verdict given before an alert.
            owner = None if case.follow_up_at else case.follower_id
            found.append([owner, (case.resolved_at or case.opened_at).isoformat(), True])
        if case.follow_up_at:
            found.append([case.follower_id, case.follow_up_at.isoformat(), False])
        connection.execute(cases.update().where(cases.c.id == case.id).values(follow_ups=found))
    _drop_follower()


def _drop_follower() -> None:
    connection = op.get_bind()
    if connection.dialect.name != "sqlite":
        op.drop_column("member_case", "follower_id")
        return
    # SQLite copies the table, which would forget the numbers of erased cases.
    last = connection.scalar(sa.text("SELECT seq FROM sqlite_sequence WHERE name = 'member_case'"))
    with op.batch_alter_table("member_case", table_kwargs={"sqlite_autoincrement": True}) as batch:
        batch.drop_column("follower_id")
    op.execute("DELETE FROM sqlite_sequence WHERE name = 'member_case'")
    if last:
        restore = sa.text("INSERT INTO sqlite_sequence VALUES ('member_case', :last)")
        connection.execute(restore, {"last": last})


def _link_evidence() -> None:
    """Record the first version of each case's messages as its evidence.

    A message that was edited before the upgrade shows as edited, without its first scores.
    """
    op.execute("""
        UPDATE message SET evidence_id = origin,
            news_revision = CASE WHEN raised_urgent OR context IS NOT NULL THEN 1 END
        WHERE case_id IS NOT NULL
    """)
    op.execute("UPDATE message SET urgent_wording = 0 WHERE raised_urgent OR context IS NOT NULL")


def _index_members_by_community() -> None:
    """Fill in `member.community`, which revision 0001 kept only in the encrypted identity."""
    connection = op.get_bind()
    lacking = sa.text("SELECT id, key, identity FROM member WHERE community IS NULL")
    if not (members := connection.execute(lacking).all()):
        return
    keys = _keys()
    fill = sa.text("UPDATE member SET community = :community WHERE id = :id")
    for number, key, identity in members:
        name = keys.open(bytes(identity), bytes(key))[0]
        connection.execute(fill, {"community": keys.community(name), "id": number})


def _add_settled_flag_to_reviews() -> None:
    """Convert a member's last review from `[key, reviews]` to `[key, reviews, settled]`.

    The old format marked a settled review with a prefix on its key.
    """
    connection = op.get_bind()
    reviewed = sa.text("SELECT id, key, review FROM member WHERE review IS NOT NULL")
    if not (members := connection.execute(reviewed).all()):
        return
    keys = _keys()
    save = sa.text("UPDATE member SET review = :review WHERE id = :id")
    for number, key, sealed in members:
        review = keys.open(bytes(sealed), bytes(key))
        if len(review) == 2:
            old, reviews = review
            converted = [old.removeprefix(SETTLED), reviews, old.startswith(SETTLED)]
            connection.execute(save, {"review": keys.seal(converted, bytes(key)), "id": number})


def _keys() -> Keys:
    wrapped = op.get_bind().scalar(sa.text("SELECT wrapped FROM keyring"))
    return Keys(context.config.attributes["master"], bytes(wrapped))
