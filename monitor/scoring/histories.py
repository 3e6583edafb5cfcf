"""Loads a community's stored readings, for calibrating its threshold."""

from collections.abc import Collection

from sqlmodel import select

from monitor.engine.history import History, text_key
from monitor.scoring.decision_queue import decided_rows, entry
from monitor.store.database import Transaction, read_only
from monitor.store.message_rows import text_of
from monitor.store.tables import Case, Member

MAX_MESSAGES_PER_MEMBER = 5000


@read_only
def community_members(tx: Transaction, community: str) -> dict[int, bool]:
    """Map each member's id to whether a moderator has reached out to them.

    Such a member must not be used as a control.
    """
    helped = set(tx.session.exec(select(Case.member_id).where(Case.verdict == "reached_out")))
    members = select(Member.id).where(Member.community == tx.keys.community(community))
    return {member: member in helped for member in tx.session.exec(members)}


@read_only
def history(tx: Transaction, member: int, detectors: Collection[str]) -> History:
    """Return a member's readings, with the text that is still kept, which reviews need."""
    rows = decided_rows(tx, member, MAX_MESSAGES_PER_MEMBER)
    pairs = [(entry(tx, row, detectors), text_of(tx, row)) for row in rows]
    texts = {text_key(found): text for found, text in pairs if text is not None}
    return History((), [found for found, _ in pairs if found.readings], texts)
