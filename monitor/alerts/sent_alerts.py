"""Delivered alerts that follow their case: claimed, closed, erased."""

from dataclasses import dataclass, replace
from datetime import timedelta

from sqlmodel import col, select, update

from monitor.alerts import content
from monitor.plugin_api.moderation import Alert
from monitor.store.database import Transaction
from monitor.store.tables import Case, SentAlert

RETRY = timedelta(minutes=1)


@dataclass(frozen=True)
class Update:
    row: int
    receipt: str
    alert: Alert


def add(tx: Transaction, notifier: str, destination_key: bytes, receipt: str, alert: Alert) -> None:
    """The case may have changed, or been erased, while the alert was on its way."""
    case = tx.session.get(Case, alert.case)
    sealed = tx.keys.seal([receipt, alert.case, alert.community], destination_key)
    row = SentAlert(
        case_id=case.id if case else None,
        notifier=notifier,
        destination_key=destination_key,
        receipt=sealed,
    )
    if case is None or content.current(tx, case, alert) != alert:
        row.due_at = tx.now
    tx.session.add(row)


def latest_receipt(tx: Transaction, case_id: int, destination_key: bytes) -> str | None:
    theirs = select(SentAlert).where(
        SentAlert.case_id == case_id, SentAlert.destination_key == destination_key
    )
    row = tx.session.exec(theirs.order_by(col(SentAlert.id).desc())).first()
    return None if row is None else str(tx.keys.open(row.receipt, destination_key)[0])


def next_update(tx: Transaction, destination_key: bytes) -> Update | None:
    due = select(SentAlert).where(
        SentAlert.destination_key == destination_key, col(SentAlert.due_at) <= tx.now
    )
    row = tx.session.exec(
        due.order_by(col(SentAlert.due_at), col(SentAlert.id).desc()).limit(1)
    ).first()
    return None if row is None else _update(tx, row)


def _update(tx: Transaction, row: SentAlert) -> Update:
    receipt, number, community = tx.keys.open(row.receipt, row.destination_key)
    if row.case_id is None:
        return Update(row.id, receipt, content.erased(number, community, row.due_at or tx.now))
    alert = content.as_alert(tx, tx.session.get_one(Case, row.case_id))
    if alert.status == "resolved":
        alert = replace(alert, user="", name="", link=None, indicators=(), context=None, parts=())
    return Update(row.id, receipt, alert)


def updated(tx: Transaction, update: Update) -> None:
    """It stays due if the case has changed again meanwhile."""
    row = tx.session.get(SentAlert, update.row)
    if row and _update(tx, row) == update:
        row.due_at = None
        if row.case_id is None:
            tx.session.delete(row)


def failed(tx: Transaction, update: Update) -> None:
    if row := tx.session.get(SentAlert, update.row):
        row.due_at = tx.now + RETRY


def mark_outdated(tx: Transaction, case: Case) -> None:
    """Have its delivered alerts brought up to date."""
    tx.session.exec(
        update(SentAlert).where(col(SentAlert.case_id) == case.id).values(due_at=tx.now)
    )
