"""Reports failed deliveries, and clears them once nothing that failed is left to send."""

from collections.abc import Collection
from typing import NamedTuple

from sqlmodel import col, select

from monitor.plugin_api.health import Health
from monitor.plugin_api.problems import Problem, ProblemKind
from monitor.store.database import Store, Transaction, read_only
from monitor.store.tables import OutboxEntry, SentAlert


class _Unsent(NamedTuple):
    failed_alerts: set[bytes]  # The keys of destinations with an alert that has failed.
    updates: set[bytes]  # The keys of destinations with a pending update.
    notifiers: set[str]  # The notifiers that have anything left to send.


@read_only
def _unsent(tx: Transaction) -> _Unsent:
    failed = select(OutboxEntry.destination_key).where(OutboxEntry.attempts > 0).distinct()
    pending = select(SentAlert.destination_key, SentAlert.notifier).where(
        col(SentAlert.due_at).is_not(None)
    )
    updates = dict(tx.session.exec(pending.distinct()).all())
    notifiers = tx.session.exec(select(OutboxEntry.notifier).distinct()).all()
    return _Unsent(set(tx.session.exec(failed)), set(updates), {*notifiers, *updates.values()})


class DeliveryProblems:
    def __init__(self, store: Store, health: Health) -> None:
        self._store = store
        self._health = health
        self._subjects: dict[tuple[bytes, ProblemKind], str] = {}
        self._removed: set[str] = set()

    def report(self, notifier: str, destination_key: bytes, kind: ProblemKind, detail: str) -> None:
        part = f"notifier {notifier}"
        what = "updates to" if kind is ProblemKind.UPDATE_FAILED else "destination"
        subject = self._subjects[destination_key, kind] = (
            f"{part} ({what} {destination_key.hex()[:6]})"
        )
        self._health.report(subject, Problem(kind, detail, part=part))

    def report_removed(self, notifier: str) -> None:
        """Report that something is due for a notifier that is not running."""
        self._removed.add(notifier)
        problem = Problem(ProblemKind.NOTIFIER_REMOVED, "it has unsent alerts but is not set up")
        self._health.report(f"notifier {notifier} (unsent alerts)", problem)

    async def clear_resolved(self, busy: Collection[bytes]) -> None:
        """Clear what has been delivered or dropped, except for destinations that are `busy`."""
        if not (self._subjects or self._removed):
            return
        before = self._subjects.copy()
        unsent = await self._store.run(_unsent)
        for (key, kind), subject in before.items():
            left = unsent.updates if kind is ProblemKind.UPDATE_FAILED else unsent.failed_alerts
            if key not in busy and key not in left:
                self._subjects.pop((key, kind), None)
                self._health.report(subject, None)
        for notifier in self._removed - unsent.notifiers:
            self._removed.discard(notifier)
            self._health.report(f"notifier {notifier} (unsent alerts)", None)
