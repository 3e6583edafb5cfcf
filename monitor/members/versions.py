"""Deletes the versions of a message that an edit has replaced."""

from sqlalchemy import Delete
from sqlalchemy.orm import aliased
from sqlmodel import col, delete, exists

from monitor.store.database import Transaction
from monitor.store.tables import Stage
from monitor.store.tables import StoredMessage as Row

_OTHER = aliased(Row)
# "+ 0" keeps SQLite off the stage's index, since nearly every row is decided.
_REPLACED: Delete = (
    delete(Row)
    .where(
        col(Row.stage) + 0 == Stage.DECIDED,
        col(Row.retry_at).is_(None),
        exists().where(
            col(_OTHER.origin) == Row.origin,
            col(_OTHER.id) > Row.id,
            col(_OTHER.stage) + 0 == Stage.DECIDED,
        ),
        ~exists().where(col(_OTHER.question_id) == Row.id),
    )
    .execution_options(synchronize_session="fetch")
)


def drop_replaced(tx: Transaction, origin: int | None = None) -> None:
    """Of one message, or of all. Spares one that awaits a retry, or that an unread answer needs."""
    tx.session.exec(_REPLACED if origin is None else _REPLACED.where(col(Row.origin) == origin))
