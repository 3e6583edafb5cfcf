"""Ties a short answer to the version of the question that its writer saw.

The question is never copied. The answer holds the id of that version's row until it has been read,
so erasing the question, or its writer, leaves nothing of it.
"""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import col, select

from monitor.store.database import Transaction
from monitor.store.tables import StoredMessage as Row


def link_answers(tx: Transaction, answers: Sequence[tuple[Row, bytes]]) -> None:
    """Link each answer, given with its question's key. Call this after storing the whole batch."""
    if not answers:
        return
    stored = select(Row).where(col(Row.key).in_({key for _, key in answers}))
    versions: dict[bytes, list[Row]] = {}
    for row in tx.session.exec(stored.order_by(col(Row.id))):
        versions.setdefault(row.key, []).append(row)
    for answer, key in answers:
        seen = [row for row in versions.get(key, ()) if _written_before(tx, row, answer)]
        if seen and seen[-1].member_id != answer.member_id:
            answer.question_id = seen[-1].id


def _written_before(tx: Transaction, version: Row, answer: Row) -> bool:
    """Return whether this version of a message had been written when the answer was.

    If an edit has no time of its own, or the times are equal, the order of arrival decides.
    """
    if version.time > answer.time:
        return False
    changed = tx.keys.open(version.details, version.key).get("changed")
    changed_at = datetime.fromisoformat(changed) if changed else version.edited_at
    if changed_at and changed_at != answer.time:
        return changed_at < answer.time
    return version.id == version.origin or version.id < answer.origin
