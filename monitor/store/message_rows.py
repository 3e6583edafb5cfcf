"""Loads messages' rows, and decrypts their text and readings."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy
from sqlmodel import col, select

from monitor.engine.reading import Results
from monitor.plugin_api.results import Reading
from monitor.store.database import Transaction
from monitor.store.tables import Stage
from monitor.store.tables import StoredMessage as Row

# "+ 0" stops SQLite from using the index on `stage`, which is slow as most rows are decided.
DECIDED = col(Row.stage) + 0 == Stage.DECIDED
_UPDATE = sqlalchemy.update(Row).where(col(Row.id) == sqlalchemy.bindparam("row"))


class Version(NamedTuple):
    """The columns that a member's window needs. A whole row takes several times as long to load."""

    id: int
    origin: int
    key: bytes
    time: datetime
    text: bytes | None
    details: bytes
    readings: bytes | None


EncryptedRow = Row | Version


def columns(*names: str) -> sqlalchemy.Select[Any]:
    """Select only these columns, which is several times as fast as loading whole rows."""
    return sqlalchemy.select(*(getattr(Row, name) for name in names))


def rows_of(tx: Transaction, ids: Collection[int]) -> Sequence[Row]:
    return tx.session.exec(
        select(Row).where(col(Row.id).in_(list(ids))).order_by(col(Row.id))
    ).all()


def update_rows(tx: Transaction, changes: Mapping[int, Mapping[str, Any]]) -> None:
    """Set the same columns in each row, by id. Rows that are already loaded do not change."""
    if changes:
        each = [{"row": row, **values} for row, values in changes.items()]
        tx.session.connection().execute(_UPDATE, each)


def text_of(tx: Transaction, row: EncryptedRow) -> str | None:
    return None if row.text is None else str(tx.keys.open(row.text, row.key))


def results_of(tx: Transaction, row: EncryptedRow) -> Results:
    stored: dict[str, Any] = tx.keys.open(row.readings, row.key) if row.readings else {}
    return {name: fields and Reading(**fields) for name, fields in stored.items()}


def scores_of(tx: Transaction, row: Row) -> dict[str, Any]:
    """Return a version's readings and the member's risk after it, as JSON."""
    return {
        "scores": tx.keys.open(row.readings, row.key) if row.readings else None,
        "risk": tx.keys.open(row.decision, row.key)["score"] if row.decision else None,
    }


def original_scores(tx: Transaction, row: Row) -> dict[str, Any] | None:
    """Return the scores that a message had as evidence, if it has been edited since."""
    if not row.is_edited_evidence:
        return None
    original = tx.session.get(Row, row.evidence_id) or row
    return saved_scores(tx, original) or (None if original is row else scores_of(tx, original))


def saved_scores(tx: Transaction, row: Row) -> dict[str, Any] | None:
    """Return the scores that a message had as evidence, if an edit or a new model replaced them."""
    return dict(tx.keys.open(row.original, row.key)) if row.original else None
