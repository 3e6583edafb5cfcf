"""Decides where a case's alerts go."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from sqlmodel import col, select

from monitor.plugin_api.communities import Community
from monitor.plugin_api.moderation import Moderator
from monitor.plugin_api.rota import Step
from monitor.store import case_rows
from monitor.store.database import Transaction
from monitor.store.tables import Case
from monitor.team import accounts


@dataclass(frozen=True)
class Alerting:
    """What the store needs to know of the config and the notifiers. Mappings are by notifier."""

    destinations: Callable[[str], Mapping[str, str]]  # of a community
    private: Callable[[str, Moderator], Mapping[str, str]]
    to_members: Callable[[str], str | None]  # the notifier that can write to them
    community: Callable[[str], Community]
    burst: timedelta  # further urgent messages within this time share one alert


class Route(NamedTuple):
    notifier: str
    destination: str
    moderator: int | None = None


class Routes:
    """Of one case, now."""

    def __init__(self, tx: Transaction, case: Case, alerting: Alerting) -> None:
        self._tx, self._case, self._alerting = tx, case, alerting
        self._name = case_rows.who(tx, case).community
        self.community = alerting.community(self._name)
        self._local = tx.now.astimezone(self.community.timezone)

    def team(self) -> list[Route]:
        fallback = self.community.fallback
        every = self.shared()
        return [route for route in every if route.notifier not in fallback] or every

    def shared(self, notifiers: Iterable[str] | None = None) -> list[Route]:
        found = self._alerting.destinations(self._name)
        names = found if notifiers is None else notifiers
        return [Route(name, found[name]) for name in names if name in found]

    def private(self, moderator: Moderator | None) -> list[Route]:
        if moderator is None or not moderator.serves(self._name):
            return []
        found = self._alerting.private(self._name, moderator)
        return [Route(name, destination, moderator.id) for name, destination in found.items()]

    def first(self) -> list[Route]:
        """Whoever holds the case, or else the member's usual moderator if they are on duty."""
        if holder := accounts.get(self._tx, self._case.holder_id):
            return self.private(holder)
        moderator = usual(self._tx, self._case)
        shifts = [step for step in self.community.chain if self._moderator(step) == moderator]
        around = not shifts or any(step.on_duty(self._local) for step in shifts)
        return self.private(moderator) if around else []

    def step(self, number: int) -> list[Route]:
        if number == 0:
            return self.first() + self.team()
        step = self.community.chain[number - 1]
        if not step.on_duty(self._local):
            return []
        return (
            self.shared([step.notifier]) if step.notifier else self.private(self._moderator(step))
        )

    def fallback(self) -> list[Route]:
        """Every other way to someone on duty. Without a chain, all moderators are."""
        steps = range(1, len(self.community.chain) + 1)
        people = [self.step(number) for number in steps] or [
            self.private(moderator) for moderator in accounts.team(self._tx, self._name)
        ]
        return self.shared(self.community.fallback) + [route for some in people for route in some]

    def _moderator(self, step: Step) -> Moderator | None:
        return accounts.named(self._tx, step.moderator) if step.moderator else None


def usual(tx: Transaction, case: Case) -> Moderator | None:
    """The one who was chosen, or else the last to reach out to the member."""
    helped = select(Case.holder_id).where(
        Case.member_id == case.member_id, Case.verdict == "reached_out"
    )
    last = tx.session.exec(helped.order_by(col(Case.id).desc())).first()
    return accounts.get(tx, case_rows.member_of(tx, case).usual_id) or accounts.get(tx, last)
