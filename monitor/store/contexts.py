"""Stores an urgent reading in context with each of the member's messages that were part of it."""

from dataclasses import asdict

from sqlmodel import col, select, update

from monitor.engine.conversation import ContextReading
from monitor.plugin_api.results import Reading
from monitor.store.database import Transaction
from monitor.store.tables import StoredMessage as Row


def save_context(tx: Transaction, context: ContextReading) -> None:
    parts = select(Row.origin, Row.key).where(col(Row.origin).in_(context.messages)).distinct()
    for origin, key in tx.session.exec(parts).all():
        sealed = tx.keys.seal(asdict(context), key)
        tx.session.exec(update(Row).where(col(Row.origin) == origin).values(context=sealed))


def context_of(tx: Transaction, row: Row) -> ContextReading | None:
    """Return the urgent reading in context that this message was part of, if any."""
    if row.context is None:
        return None
    fields = tx.keys.open(row.context, row.key)
    fields.update(
        messages=tuple(fields["messages"]),
        indicators=tuple(fields["indicators"]),
        readings={name: Reading(**own) for name, own in fields["readings"].items()},
    )
    return ContextReading(**fields)


def completed_by(tx: Transaction, row: Row) -> ContextReading | None:
    """Return the urgent reading in context that this message's arrival completed, if any."""
    context = context_of(tx, row)
    return context if context and context.arrival == row.origin else None
