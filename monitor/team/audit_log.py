"""Lists the audit log for the console."""

from dataclasses import dataclass
from datetime import datetime

from sqlmodel import col, select

from monitor.plugin_api.moderation import Moderator
from monitor.store import case_rows
from monitor.store.database import Transaction
from monitor.store.member_rows import identity
from monitor.store.tables import Audit, Member
from monitor.team import accounts, audit, permissions

PAGE = 50


@dataclass(frozen=True)
class AuditLine:
    id: int
    time: datetime
    moderator: str | None
    action: str
    case: int | None
    whom: str | None  # None once the member has been erased.


def audit_log(tx: Transaction, me: Moderator, before: int | None) -> list[AuditLine]:
    """Return a page, newest first. Only admins of every community see entries that have none."""
    audit.record_view(tx, me, "saw_audit")
    query = select(Audit).where(permissions.visible(tx, me, Audit.community, Audit.member_id))
    query = query.where(Audit.id < before) if before else query
    lines = []
    for row in tx.session.exec(query.order_by(col(Audit.id).desc()).limit(PAGE)).all():
        member = tx.session.get(Member, row.member_id) if row.member_id else None
        whom = case_rows.display_name(identity(tx, member)) if member else None
        moderator, subject = (accounts.name_of(tx, n) for n in (row.account_id, row.subject_id))
        lines.append(AuditLine(row.id, row.time, moderator, row.action, row.case, subject or whom))
    return lines
