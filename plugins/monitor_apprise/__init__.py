"""Sends alerts by email, Slack, Discord, ntfy and whatever else Apprise knows."""

from collections.abc import Callable

from monitor import Notifier, hookimpl


@hookimpl
def register_notifiers(register: Callable[[type[Notifier]], None]) -> None:
    from monitor_apprise.notifier import AppriseNotifier

    register(AppriseNotifier)
