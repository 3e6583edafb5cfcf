"""Opens a case for a member who asks to talk to a moderator. It takes no text and no opt-in."""

from datetime import datetime, timedelta

from sqlmodel import col, func, select

from monitor.alerts.routes import Alerting
from monitor.cases import departures, runner
from monitor.cases.machine.checks import open_request
from monitor.cases.state import Requested
from monitor.members import muting
from monitor.plugin_api.moderation import RequestStatus, Topic
from monitor.plugin_api.platforms import Wishes
from monitor.store import case_rows, member_rows
from monitor.store.database import Transaction, read_only
from monitor.store.tables import Case, CaseEvent, Member

PER_DAY = 3
DAY = timedelta(days=1)


class Requests:
    """Its methods are queries, which all run on the store's one thread."""

    def __init__(self, alerting: Alerting) -> None:
        self._alerting = alerting
        # Erasure deletes a member's requests from the database, and must not lift their limit.
        self._recent: list[tuple[datetime, tuple[str, str]]] = []

    @read_only
    def status(self, tx: Transaction, community: str, user: str) -> RequestStatus:
        self._recent = [(time, who) for time, who in self._recent if time > tx.now - DAY]
        if muting.muted_until(tx, community, user):
            return "muted"
        member = member_rows.find(tx, community, user)
        case = member and case_rows.unresolved(tx, member.id)
        if case and (state := open_request(runner.load(tx, case, self._alerting), tx.now)):
            return state
        remembered = sum(who == (community, user) for _, who in self._recent)
        stored = _count_today(tx, member) if member else 0
        return "too_many" if max(remembered, stored) >= PER_DAY else "accepted"

    def make(
        self, tx: Transaction, community: str, user: str, name: str, topic: Topic, wishes: Wishes
    ) -> RequestStatus:
        if (status := self.status(tx, community, user)) != "accepted":
            return status
        member = member_rows.find(tx, community, user) or member_rows.add(tx, community, user)
        member_rows.update_identity(tx, member, name=name)
        if member.opted_in_at is None:
            member_rows.update_identity(
                tx, member, language=wishes.language, country=wishes.country
            )
        if member.erase_at:  # They had left, and the request must not go with their earlier case.
            member.erase_at = tx.now + departures.LIMIT
        case = runner.open_case(tx, member, self._alerting)
        runner.apply(tx, case, Requested(topic), self._alerting)
        return status

    @read_only
    def count(self, tx: Transaction, community: str, user: str) -> None:
        """Remember a request once it is committed, so that a failed attempt uses up nothing."""
        self._recent.append((tx.now, (community, user)))


def _count_today(tx: Transaction, member: Member) -> int:
    own = select(func.count()).select_from(CaseEvent).join(Case).where(Case.member_id == member.id)
    asked = col(CaseEvent.kind).in_(("asked_self", "asked_other"))
    return tx.session.exec(own.where(asked, CaseEvent.time > tx.now - DAY)).one()
