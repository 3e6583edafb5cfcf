"""A community's stored readings, for fitting its threshold."""

from collections.abc import Collection

from sqlmodel import select

from monitor.results import Entry
from monitor.store.database import Transaction
from monitor.store.members import identity
from monitor.store.queue import decided_rows, entry
from monitor.store.tables import Case, Member

MOST_MESSAGES = 5000  # of one member


def community_members(tx: Transaction, community: str) -> dict[int, bool]:
    """Each member, and whether a moderator has reached out to them, so that they are no control."""
    helped = set(tx.session.exec(select(Case.member_id).where(Case.verdict == "reached_out")))
    members = tx.session.exec(select(Member))
    return {m.id: m.id in helped for m in members if identity(tx, m).community == community}


def history(tx: Transaction, member: int, detectors: Collection[str]) -> list[Entry]:
    entries = (entry(tx, row, detectors) for row in decided_rows(tx, member, MOST_MESSAGES))
    return [found for found in entries if found.readings]
