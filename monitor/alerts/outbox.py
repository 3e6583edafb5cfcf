"""Alerts that have yet to be sent. A row goes only when its notifier has delivered it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from sqlmodel import col, delete, select

from monitor.alerts import content, sent_alerts
from monitor.alerts.routes import Route
from monitor.plugin_api.moderation import Alert
from monitor.plugin_api.results import Level
from monitor.store import case_rows
from monitor.store.database import Transaction
from monitor.store.tables import Case, OutboxEntry, SentAlert
from monitor.team import accounts

LONGEST_PAUSE_SECONDS = 60  # an alert is never given up, and must leave soon after an outage
DIGEST_CASES = 20  # in one message
Kind = Literal["alert", "digest", "safety_net"]
_KEPT = (
    "case",
    "community",
    "user",
    "name",
    "indicators",
    "link",
    "repeat",
    "reason",
    "context",
    "parts",
)


@dataclass(frozen=True)
class AlertBatch:
    """What one call to a notifier delivers."""

    kind: str
    alerts: dict[int, Alert]  # by row


def enqueue(
    tx: Transaction,
    routes: Iterable[Route],
    alert: Alert,
    due: datetime,
    kind: Kind = "alert",
    is_reminder: bool = False,
) -> None:
    for route in routes:
        destination_key = tx.keys.lookup("lane", route.notifier, route.destination)
        row = OutboxEntry(
            case_id=alert.case,
            notifier=route.notifier,
            destination_key=destination_key,
            level=alert.level,
            alert=_seal(tx, alert, destination_key),
            due_at=due,
            kind=kind,
            account_id=route.moderator,
            is_reminder=is_reminder or route.moderator is not None,
        )
        if not _merged(tx, row, alert):
            tx.session.add(row)


def _merged(tx: Transaction, row: OutboxEntry, alert: Alert) -> bool:
    """Whether an unsent alert of the case can stand for this one too."""
    same = select(OutboxEntry).where(
        OutboxEntry.case_id == row.case_id, OutboxEntry.destination_key == row.destination_key
    )
    for unsent in tx.session.exec(same).all():
        sooner = row.level == Level.CONCERN and unsent.due_at > row.due_at and not unsent.attempts
        if unsent.level < row.level or unsent.is_reminder > row.is_reminder or sooner:
            tx.session.delete(unsent)
        elif row.is_reminder or row.level == Level.CONCERN:
            return True
        elif unsent.due_at > tx.now or unsent.attempts:  # so it is not on its way
            merged = replace(alert, repeat=decrypt_alert(tx, unsent).repeat)
            unsent.alert, unsent.count = _seal(tx, merged, unsent.destination_key), unsent.count + 1
            return True
    return False


def answered(tx: Transaction, case: Case) -> None:
    """Drop what would only ask for an answer, and a concern alert that is being held back."""
    held = (col(OutboxEntry.level) == Level.CONCERN) & (col(OutboxEntry.due_at) > tx.now)
    needless = col(OutboxEntry.is_reminder) | (held & (col(OutboxEntry.attempts) == 0))
    tx.session.exec(delete(OutboxEntry).where(col(OutboxEntry.case_id) == case.id, needless))
    if case.concern_at and case.concern_at > tx.now:
        case.concern_at = None  # its place under the weekly cap is free again


def expedite(tx: Transaction, case: Case) -> bool:
    """Send now what stands for further urgent messages; say whether there is any such alert."""
    unsent = select(OutboxEntry).where(
        OutboxEntry.case_id == case.id, OutboxEntry.level == Level.URGENT
    )
    rows = [
        r
        for r in tx.session.exec(unsent)
        if not r.is_reminder and (r.count > 1 or decrypt_alert(tx, r).repeat)
    ]
    for row in rows:
        row.due_at = tx.now
    return bool(rows)


def due_destinations(tx: Transaction) -> list[tuple[str, bytes]]:
    alerts = select(OutboxEntry.notifier, OutboxEntry.destination_key).where(
        OutboxEntry.due_at <= tx.now
    )
    updates = select(SentAlert.notifier, SentAlert.destination_key).where(
        col(SentAlert.due_at) <= tx.now
    )
    return list({*tx.session.exec(alerts.distinct()), *tx.session.exec(updates.distinct())})


def next_alert(tx: Transaction, destination_key: bytes) -> AlertBatch | None:
    """Urgent first; then news before reminders; then the oldest."""
    due = select(OutboxEntry).where(
        OutboxEntry.destination_key == destination_key, OutboxEntry.due_at <= tx.now
    )
    due = due.order_by(
        col(OutboxEntry.level).desc(), col(OutboxEntry.is_reminder), col(OutboxEntry.id)
    )
    first = tx.session.exec(due.limit(1)).first()
    if first is None:
        return None
    rows = [first]
    if first.kind == "digest":
        community = tx.session.get_one(Case, first.case_id).community
        alike = due.join(Case).where(OutboxEntry.kind == "digest", Case.community == community)
        rows = list(tx.session.exec(alike.limit(DIGEST_CASES)))
    return AlertBatch(first.kind, {row.id: _as_it_stands(tx, row) for row in rows})


def _as_it_stands(tx: Transaction, row: OutboxEntry) -> Alert:
    alert = content.current(tx, tx.session.get_one(Case, row.case_id), decrypt_alert(tx, row))
    earlier = sent_alerts.latest_receipt(tx, row.case_id, row.destination_key)
    return replace(alert, to=accounts.get(tx, row.account_id), earlier=earlier)


def sent(
    tx: Transaction, notifier: str, destination_key: bytes, batch: AlertBatch, receipt: str | None
) -> None:
    for row_id, alert in batch.alerts.items():
        row = tx.session.get(OutboxEntry, row_id)
        if row and row.count == alert.count:
            tx.session.delete(row)
        elif row:  # more messages were merged in while it was on its way
            row.count -= alert.count
            row.alert = _seal(tx, replace(decrypt_alert(tx, row), repeat=True), row.destination_key)
        if receipt:
            sent_alerts.add(tx, notifier, destination_key, receipt, alert)
        if row and batch.kind == "safety_net":
            case_rows.log_event(tx, tx.session.get_one(Case, row.case_id), "safety_net")


def failed(tx: Transaction, batch: AlertBatch) -> None:
    for row in tx.session.exec(select(OutboxEntry).where(col(OutboxEntry.id).in_(batch.alerts))):
        pause = min(2 ** min(row.attempts, 16), LONGEST_PAUSE_SECONDS)
        row.due_at, row.attempts = tx.now + timedelta(seconds=pause), row.attempts + 1


def _seal(tx: Transaction, alert: Alert, destination_key: bytes) -> bytes:
    fields = {name: getattr(alert, name) for name in _KEPT}
    return tx.keys.seal(fields | {"time": alert.time.isoformat()}, destination_key)


def decrypt_alert(tx: Transaction, row: OutboxEntry) -> Alert:
    fields = tx.keys.open(row.alert, row.destination_key)
    fields.update(
        level=Level(row.level),
        indicators=tuple(fields["indicators"]),
        parts=tuple(fields.get("parts", ())),  # one queued by an earlier release has none
        time=datetime.fromisoformat(fields["time"]),
        count=row.count,
    )
    return Alert(**fields)
