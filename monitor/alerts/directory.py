"""Asks the notifiers where alerts can go. An error in one does not affect the others."""

from collections.abc import Callable, Mapping

from monitor.plugin_api.connections import ManagedConnection
from monitor.plugin_api.errors import describe
from monitor.plugin_api.health import Health
from monitor.plugin_api.moderation import Moderator
from monitor.plugin_api.platforms import Notifier
from monitor.plugin_api.problems import Problem, ProblemKind

UNKNOWN_DESTINATION = "?"
Question = Callable[[Notifier], str | None]


class Directory:
    """Each mapping that it returns is keyed by the notifier's name."""

    def __init__(
        self, notifiers: Mapping[str, ManagedConnection[Notifier]], health: Health
    ) -> None:
        self._notifiers = notifiers
        self._health = health
        self._failed: dict[str, Question] = {}  # The latest call that raised, by notifier.

    def shared(self, community: str) -> dict[str, str]:
        # A notifier that fails to answer still gets the alert, in case it was meant for it.
        return self._ask(lambda notifier: notifier.destination(community), UNKNOWN_DESTINATION)

    def private(self, community: str, moderator: Moderator) -> dict[str, str]:
        return self._ask(lambda notifier: notifier.private_destination(community, moderator))

    def to_members(self, community: str) -> str | None:
        """Return the name of a notifier that can write to the community's members."""
        return next(iter(self._ask(lambda n: "" if n.reaches_members(community) else None)), None)

    def recheck(self) -> None:
        """Repeat each call that raised, and clear its problem if it now succeeds."""
        for name, question in self._failed.copy().items():
            connection = self._notifiers[name]
            try:
                question(connection.plugin)
            except Exception:
                continue
            self._failed.pop(name, None)
            self._health.report(f"{connection.subject} (routing)", None)

    def _ask(self, question: Question, on_error: str | None = None) -> dict[str, str]:
        found = {}
        for name, connection in self._notifiers.items():
            try:
                answer = question(connection.plugin)
            except Exception as error:
                part = connection.subject
                problem = Problem(ProblemKind.ROUTING_FAILED, describe(error), part=part)
                self._health.report(f"{part} (routing)", problem)
                self._failed[name], answer = question, on_error
            if answer is not None:
                found[name] = str(answer)
        return found
