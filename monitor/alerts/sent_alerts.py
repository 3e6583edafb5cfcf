"""Delivered alerts that follow their case: claimed, closed, erased."""

from dataclasses import dataclass, replace
from datetime import timedelta

from sqlmodel import col, select

from monitor.moderation import Alert
from monitor.store import states
from monitor.store.database import Transaction
from monitor.store.tables import Case, Posted

RETRY = timedelta(minutes=1)


@dataclass(frozen=True)
class Update:
    row: int
    receipt: str
    alert: Alert


def add(tx: Transaction, notifier: str, lane: bytes, receipt: str, alert: Alert) -> None:
    """The case may have changed, or been erased, while the alert was on its way."""
    case = tx.session.get(Case, alert.case)
    sealed = tx.keys.seal([receipt, alert.case, alert.community], lane)
    row = Posted(case_id=case.id if case else None, notifier=notifier, lane=lane, receipt=sealed)
    if case is None or states.current(tx, case, alert) != alert:
        row.due_at = tx.now
    tx.session.add(row)


def latest_receipt(tx: Transaction, case_id: int, lane: bytes) -> str | None:
    theirs = select(Posted).where(Posted.case_id == case_id, Posted.lane == lane)
    row = tx.session.exec(theirs.order_by(col(Posted.id).desc())).first()
    return None if row is None else str(tx.keys.open(row.receipt, lane)[0])


def next_update(tx: Transaction, lane: bytes) -> Update | None:
    due = select(Posted).where(Posted.lane == lane, col(Posted.due_at) <= tx.now)
    row = tx.session.exec(due.order_by(col(Posted.due_at), col(Posted.id).desc()).limit(1)).first()
    return None if row is None else _update(tx, row)


def _update(tx: Transaction, row: Posted) -> Update:
    receipt, number, community = tx.keys.open(row.receipt, row.lane)
    if row.case_id is None:
        return Update(row.id, receipt, states.erased(number, community, row.due_at or tx.now))
    alert = states.as_alert(tx, tx.session.get_one(Case, row.case_id))
    if alert.status == "resolved":
        alert = replace(alert, user="", name="", link=None, indicators=(), context=None, parts=())
    return Update(row.id, receipt, alert)


def updated(tx: Transaction, update: Update) -> None:
    """It stays due if the case has changed again meanwhile."""
    row = tx.session.get(Posted, update.row)
    if row and _update(tx, row) == update:
        row.due_at = None
        if row.case_id is None:
            tx.session.delete(row)


def failed(tx: Transaction, update: Update) -> None:
    if row := tx.session.get(Posted, update.row):
        row.due_at = tx.now + RETRY
