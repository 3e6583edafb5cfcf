"""Deletes the versions of a message that an edit has replaced."""

from sqlalchemy.orm import aliased
from sqlmodel import col, delete, exists, select, update

from monitor.store.database import Transaction
from monitor.store.message_rows import scores_of
from monitor.store.tables import Stage
from monitor.store.tables import StoredMessage as Row

_OTHER = aliased(Row)
# "+ 0" stops SQLite from using the index on `stage`, which is slow as most rows are decided.
_IS_REPLACED = (
    col(Row.stage) + 0 == Stage.DECIDED,
    col(Row.retry_at).is_(None),
    exists().where(
        col(_OTHER.origin) == Row.origin,
        col(_OTHER.id) > Row.id,
        col(_OTHER.stage) + 0 == Stage.DECIDED,
    ),
    ~exists().where(col(_OTHER.question_id) == Row.id),
)


def drop_replaced(tx: Transaction, origin: int | None = None) -> None:
    """Delete the old versions of one message, or of all messages.

    A version is kept while it awaits a retry or an unread answer needs it. If it was evidence, its
    scores are copied to the later versions, but its text never is.
    """
    replaced = [*_IS_REPLACED, *([] if origin is None else [col(Row.origin) == origin])]
    for row in tx.session.exec(select(Row).where(*replaced, Row.evidence_id == Row.id)).all():
        sealed = row.original or tx.keys.seal(scores_of(tx, row), row.key)
        tx.session.exec(update(Row).where(col(Row.origin) == row.origin).values(original=sealed))
    tx.session.exec(delete(Row).where(*replaced).execution_options(synchronize_session="fetch"))
