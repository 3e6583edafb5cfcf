"""Erases a member or a message on request."""

from sqlmodel import col, delete, select, update

from monitor.store.database import Transaction
from monitor.store.tables import Case, Member, SentAlert, StoredMessage, UnreadMedia


def erase_member(tx: Transaction, community: str, user: str) -> bool:
    """Delete a member, and return whether there was one.

    The deletion cascades to their messages, cases, notes and unsent alerts.
    """
    key = tx.keys.lookup("member", community, user)
    theirs = col(SentAlert.case_id).in_(select(Case.id).join(Member).where(Member.key == key))
    tx.session.exec(update(SentAlert).where(theirs).values(due_at=tx.now))
    return bool(tx.session.exec(delete(Member).where(col(Member.key) == key)).rowcount)


def erase_message(tx: Transaction, community: str, message_id: str) -> bool:
    """Delete every version of a message, and return whether it was stored."""
    key = tx.keys.lookup("message", community, message_id)
    rows = tx.session.exec(select(StoredMessage).where(StoredMessage.key == key)).all()
    for row in rows:
        tx.session.get_one(Member, row.member_id).review = None
        tx.session.delete(row)
    counted = tx.session.exec(delete(UnreadMedia).where(col(UnreadMedia.key) == key)).rowcount
    return bool(rows or counted)
