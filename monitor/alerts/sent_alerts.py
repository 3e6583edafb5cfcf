"""Keeps delivered alerts up to date when their case is claimed, closed or erased."""

from dataclasses import dataclass, replace
from datetime import timedelta

from sqlmodel import col, select, update

from monitor.alerts import content
from monitor.plugin_api.moderation import Alert
from monitor.plugin_api.results import Level
from monitor.store.database import Transaction, read_only
from monitor.store.tables import Case, SentAlert
from monitor.team import permissions

RETRY = timedelta(minutes=1)


@dataclass(frozen=True)
class Update:
    row: int
    receipt: str
    alert: Alert
    shared: bool  # It is in one of the team's destinations, and not one moderator's.


def add(tx: Transaction, notifier: str, destination_key: bytes, receipt: str, alert: Alert) -> None:
    """Record a delivered alert. Its case may have changed or been erased during the delivery."""
    case = tx.session.get(Case, alert.case)
    sealed = tx.keys.seal([receipt, alert.case, alert.community], destination_key)
    row = SentAlert(
        case_id=case.id if case else None,
        notifier=notifier,
        destination_key=destination_key,
        receipt=sealed,
        revision=alert.revision,
        account_id=alert.to.id if alert.to else None,
    )
    if case is None or case.confidential or content.current(tx, case, alert) != alert:
        row.due_at = tx.now
    tx.session.add(row)


def latest(tx: Transaction, case_id: int, destination_key: bytes) -> tuple[str, int] | None:
    """Return the receipt and the revision of the case's last alert to a destination."""
    theirs = select(SentAlert).where(
        SentAlert.case_id == case_id, SentAlert.destination_key == destination_key
    )
    row = tx.session.exec(theirs.order_by(col(SentAlert.id).desc())).first()
    return None if row is None else (tx.keys.open(row.receipt, destination_key)[0], row.revision)


@read_only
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
    case = tx.session.get(Case, row.case_id) if row.case_id else None
    if case is None:
        alert = content.erased(number, community, row.due_at or tx.now)
    elif permissions.must_withhold(tx, case, row.account_id):
        alert = content.discreet(community, Level.NONE, case.opened_at)
    else:
        alert = replace(content.as_alert(tx, case), revision=row.revision)
        alert = content.current(tx, case, alert)
        alert = content.anonymised(alert) if alert.status == "resolved" else alert
    return Update(row.id, receipt, alert, shared=row.account_id is None)


def updated(tx: Transaction, update: Update) -> None:
    """Mark an update as done, unless the case has changed again in the meantime."""
    row = tx.session.get(SentAlert, update.row)
    if row and _update(tx, row) == update:
        row.due_at = None
        if row.case_id is None:
            tx.session.delete(row)


def failed(tx: Transaction, update: Update) -> None:
    if row := tx.session.get(SentAlert, update.row):
        row.due_at = tx.now + RETRY


def mark_outdated(tx: Transaction, case: Case) -> None:
    """Schedule an update of each delivered alert of the case."""
    tx.session.exec(
        update(SentAlert).where(col(SentAlert.case_id) == case.id).values(due_at=tx.now)
    )
