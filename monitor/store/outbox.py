"""Alerts that have yet to be sent. A row goes only when its notifier has delivered it."""

from dataclasses import asdict, replace
from datetime import datetime, timedelta

from sqlmodel import col, select

from monitor.platforms import Alert
from monitor.results import Level
from monitor.store.database import Transaction
from monitor.store.tables import Outgoing

LONGEST_PAUSE_SECONDS = 60  # an alert is never given up, and must leave soon after an outage


def enqueue(tx: Transaction, notifier: str, destination: str, alert: Alert, due: datetime) -> None:
    lane = tx.keys.lookup("lane", notifier, destination)
    same = select(Outgoing).where(Outgoing.case_id == alert.case, Outgoing.notifier == notifier)
    for unsent in tx.session.exec(same).all():
        if unsent.level < alert.level:
            tx.session.delete(unsent)
        elif unsent.due_at > tx.now or unsent.attempts:
            # Not on its way, so it can stand for this message too.
            merged = replace(alert, repeat=_open(tx, unsent).repeat)
            unsent.alert, unsent.count = _seal(tx, merged, unsent.lane), unsent.count + 1
            return
    row = Outgoing(
        case_id=alert.case,
        notifier=notifier,
        lane=lane,
        level=alert.level,
        alert=_seal(tx, alert, lane),
        due_at=due,
    )
    tx.session.add(row)


def due_lanes(tx: Transaction) -> list[tuple[str, bytes]]:
    query = select(Outgoing.notifier, Outgoing.lane).where(Outgoing.due_at <= tx.now).distinct()
    return list(tx.session.exec(query))


def next_alert(tx: Transaction, lane: bytes) -> tuple[int, Alert] | None:
    """Urgent first, then the oldest."""
    due = select(Outgoing).where(Outgoing.lane == lane, Outgoing.due_at <= tx.now)
    row = tx.session.exec(
        due.order_by(col(Outgoing.level).desc(), col(Outgoing.id)).limit(1)
    ).first()
    return None if row is None else (row.id, _open(tx, row))


def sent(tx: Transaction, row_id: int, count: int) -> None:
    row = tx.session.get(Outgoing, row_id)
    if row and row.count == count:
        tx.session.delete(row)
    elif row:  # more messages were merged in while it was on its way
        row.count -= count
        row.alert = _seal(tx, replace(_open(tx, row), repeat=True), row.lane)


def failed(tx: Transaction, row_id: int) -> None:
    if row := tx.session.get(Outgoing, row_id):
        pause = min(2 ** min(row.attempts, 16), LONGEST_PAUSE_SECONDS)
        row.due_at, row.attempts = tx.now + timedelta(seconds=pause), row.attempts + 1


def _seal(tx: Transaction, alert: Alert, lane: bytes) -> bytes:
    return tx.keys.seal(asdict(alert) | {"time": alert.time.isoformat()}, lane)


def _open(tx: Transaction, row: Outgoing) -> Alert:
    fields = tx.keys.open(row.alert, row.lane)
    fields.update(
        level=Level(row.level),
        indicators=tuple(fields["indicators"]),
        time=datetime.fromisoformat(fields["time"]),
        count=row.count,
    )
    return Alert(**fields)
