"""Posts signed alerts to an address of your own."""

from collections.abc import Callable

from monitor import Notifier, hookimpl


@hookimpl
def register_notifiers(register: Callable[[type[Notifier]], None]) -> None:
    from monitor_webhook.notifier import WebhookNotifier

    register(WebhookNotifier)
