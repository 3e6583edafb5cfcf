"""Alerts that have yet to be sent. A row goes only when its notifier has delivered it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from sqlmodel import col, delete, select

from monitor.moderation import Alert
from monitor.results import Level
from monitor.store import accounts, posted, states
from monitor.store.database import Transaction
from monitor.store.routes import Route
from monitor.store.tables import Case, Outgoing, Posted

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
class Parcel:
    """What one call to a notifier delivers."""

    kind: str
    alerts: dict[int, Alert]  # by row


def enqueue(
    tx: Transaction,
    routes: Iterable[Route],
    alert: Alert,
    due: datetime,
    kind: Kind = "alert",
    nudge: bool = False,
) -> None:
    for route in routes:
        lane = tx.keys.lookup("lane", route.notifier, route.destination)
        row = Outgoing(
            case_id=alert.case,
            notifier=route.notifier,
            lane=lane,
            level=alert.level,
            alert=_seal(tx, alert, lane),
            due_at=due,
            kind=kind,
            account_id=route.moderator,
            nudge=nudge or route.moderator is not None,
        )
        if not _merged(tx, row, alert):
            tx.session.add(row)


def _merged(tx: Transaction, row: Outgoing, alert: Alert) -> bool:
    """Whether an unsent alert of the case can stand for this one too."""
    same = select(Outgoing).where(Outgoing.case_id == row.case_id, Outgoing.lane == row.lane)
    for unsent in tx.session.exec(same).all():
        sooner = row.level == Level.CONCERN and unsent.due_at > row.due_at and not unsent.attempts
        if unsent.level < row.level or unsent.nudge > row.nudge or sooner:
            tx.session.delete(unsent)
        elif row.nudge or row.level == Level.CONCERN:
            return True
        elif unsent.due_at > tx.now or unsent.attempts:  # so it is not on its way
            merged = replace(alert, repeat=opened(tx, unsent).repeat)
            unsent.alert, unsent.count = _seal(tx, merged, unsent.lane), unsent.count + 1
            return True
    return False


def answered(tx: Transaction, case: Case) -> None:
    """Drop what would only ask for an answer, and a concern alert that is being held back."""
    held = (col(Outgoing.level) == Level.CONCERN) & (col(Outgoing.due_at) > tx.now)
    needless = col(Outgoing.nudge) | (held & (col(Outgoing.attempts) == 0))
    tx.session.exec(delete(Outgoing).where(col(Outgoing.case_id) == case.id, needless))
    if case.concern_at and case.concern_at > tx.now:
        case.concern_at = None  # its place under the weekly cap is free again


def hasten(tx: Transaction, case: Case) -> bool:
    """Send now what stands for further urgent messages; say whether there is any such alert."""
    unsent = select(Outgoing).where(Outgoing.case_id == case.id, Outgoing.level == Level.URGENT)
    rows = [
        r for r in tx.session.exec(unsent) if not r.nudge and (r.count > 1 or opened(tx, r).repeat)
    ]
    for row in rows:
        row.due_at = tx.now
    return bool(rows)


def due_lanes(tx: Transaction) -> list[tuple[str, bytes]]:
    alerts = select(Outgoing.notifier, Outgoing.lane).where(Outgoing.due_at <= tx.now)
    updates = select(Posted.notifier, Posted.lane).where(col(Posted.due_at) <= tx.now)
    return list({*tx.session.exec(alerts.distinct()), *tx.session.exec(updates.distinct())})


def next_alert(tx: Transaction, lane: bytes) -> Parcel | None:
    """Urgent first; then news before reminders; then the oldest."""
    due = select(Outgoing).where(Outgoing.lane == lane, Outgoing.due_at <= tx.now)
    due = due.order_by(col(Outgoing.level).desc(), col(Outgoing.nudge), col(Outgoing.id))
    first = tx.session.exec(due.limit(1)).first()
    if first is None:
        return None
    rows = [first]
    if first.kind == "digest":
        community = tx.session.get_one(Case, first.case_id).community
        alike = due.join(Case).where(Outgoing.kind == "digest", Case.community == community)
        rows = list(tx.session.exec(alike.limit(DIGEST_CASES)))
    return Parcel(first.kind, {row.id: _as_it_stands(tx, row) for row in rows})


def _as_it_stands(tx: Transaction, row: Outgoing) -> Alert:
    alert = states.current(tx, tx.session.get_one(Case, row.case_id), opened(tx, row))
    earlier = posted.latest_receipt(tx, row.case_id, row.lane)
    return replace(alert, to=accounts.get(tx, row.account_id), earlier=earlier)


def sent(tx: Transaction, notifier: str, lane: bytes, parcel: Parcel, receipt: str | None) -> None:
    for row_id, alert in parcel.alerts.items():
        row = tx.session.get(Outgoing, row_id)
        if row and row.count == alert.count:
            tx.session.delete(row)
        elif row:  # more messages were merged in while it was on its way
            row.count -= alert.count
            row.alert = _seal(tx, replace(opened(tx, row), repeat=True), row.lane)
        if receipt:
            posted.add(tx, notifier, lane, receipt, alert)
        if row and parcel.kind == "safety_net":
            states.log(tx, tx.session.get_one(Case, row.case_id), "safety_net")


def failed(tx: Transaction, parcel: Parcel) -> None:
    for row in tx.session.exec(select(Outgoing).where(col(Outgoing.id).in_(parcel.alerts))):
        pause = min(2 ** min(row.attempts, 16), LONGEST_PAUSE_SECONDS)
        row.due_at, row.attempts = tx.now + timedelta(seconds=pause), row.attempts + 1


def _seal(tx: Transaction, alert: Alert, lane: bytes) -> bytes:
    fields = {name: getattr(alert, name) for name in _KEPT}
    return tx.keys.seal(fields | {"time": alert.time.isoformat()}, lane)


def opened(tx: Transaction, row: Outgoing) -> Alert:
    fields = tx.keys.open(row.alert, row.lane)
    fields.update(
        level=Level(row.level),
        indicators=tuple(fields["indicators"]),
        parts=tuple(fields.get("parts", ())),  # one queued by an earlier release has none
        time=datetime.fromisoformat(fields["time"]),
        count=row.count,
    )
    return Alert(**fields)
