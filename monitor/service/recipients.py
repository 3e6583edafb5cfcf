"""Checks that alerts have somebody to go to.

The checks read the database and the config afresh, so their problems survive a restart and end
when the cause does.
"""

from collections.abc import Collection

from monitor.alerts import coverage
from monitor.alerts.routes import Alerting
from monitor.cases import delivery_results
from monitor.config import Config
from monitor.plugin_api.health import Health
from monitor.plugin_api.problems import Problem, ProblemKind
from monitor.store.database import Store
from monitor.team import accounts


def alerts_subject(community: str) -> str:
    """An API caller chooses the name, so one that could forge a line of the log is escaped."""
    return f"alerts of {community if community.isprintable() else ascii(community)}"


class RecipientChecks:
    def __init__(
        self,
        config: Config,
        store: Store,
        health: Health,
        alerting: Alerting,
        known: Collection[str],
    ) -> None:
        """`known` has the communities that the config or a source names."""
        self._config = config
        self._store = store
        self._health = health
        self._alerting = alerting
        self._known = known

    async def check_cases(self) -> None:
        """Report the waiting cases whose alerts reach nobody."""
        problems = {
            alerts_subject(name): Problem(ProblemKind.NO_NOTIFIER, self.no_notifier(name), name)
            for name in await self._store.run(coverage.without_notifier, self._alerting)
            if not self._config.is_console_only(name)
        }
        self._health.replace(ProblemKind.NO_NOTIFIER, problems)
        # The member may be a moderator who reads the warning, so it says nothing of the case.
        unreached = await self._store.run(delivery_results.any_confidential_unreached)
        problem = Problem(ProblemKind.NO_RECIPIENT) if unreached else None
        self._health.report("outbox (no recipient)", problem)

    async def check_chains(self) -> None:
        """Report unreachable steps. Accounts change at any time, so this is no config error."""
        for name, community in self._config.communities.items():
            for number, step in enumerate(community.chain, 1):
                if step.moderator:
                    found = await self._store.run(accounts.named, step.moderator)
                    reached = found and found.serves(name) and self._alerting.private(name, found)
                    problem = Problem(ProblemKind.CHAIN_STEP_UNREACHABLE, community=name)
                    subject = f"chain of {name}, step {number}"
                    self._health.report(subject, None if reached else problem)

    def no_notifier(self, community: str) -> str:
        """Describe the problem, with the likely spelling if the name differs only in case."""
        folded = community.strip().casefold()
        for name in (*self._known, folded):
            if (
                name != community
                and name.casefold() == folded
                and self._alerting.destinations(name)
            ):
                return f"they reach only the console (did you mean {name!r}?)"
        return "they reach only the console"
