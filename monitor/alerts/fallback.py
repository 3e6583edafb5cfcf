"""Sends an urgent alert by other routes when its own is stuck."""

from collections.abc import Collection

from sqlmodel import col, select

from monitor.alerts import outbox
from monitor.alerts.routes import Alerting, Routes
from monitor.plugin_api.results import Level
from monitor.store.database import Transaction
from monitor.store.tables import Case, OutboxEntry

ALERTS_AT_ONCE = 50


def divert(tx: Transaction, paused: Collection[bytes], alerting: Alerting) -> None:
    """Send urgent alerts that are stuck by every other way too."""
    waiting = col(OutboxEntry.destination_key).in_(paused) & (col(OutboxEntry.due_at) <= tx.now)
    stuck = select(OutboxEntry).where(
        OutboxEntry.level == Level.URGENT,
        OutboxEntry.kind == "alert",
        ~col(OutboxEntry.diverted),
        col(OutboxEntry.account_id).is_(None),
        waiting | (col(OutboxEntry.attempts) > 0),
    )
    for row in tx.session.exec(stuck.limit(ALERTS_AT_ONCE)).all():
        row.diverted, case = True, tx.session.get_one(Case, row.case_id)
        if case.waiting_since:
            fallback = Routes(tx, case, alerting).fallback()
            outbox.enqueue(tx, fallback, outbox.decrypt_alert(tx, row), tx.now, is_reminder=True)
