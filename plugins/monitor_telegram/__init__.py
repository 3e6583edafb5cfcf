"""Telegram: a source for the watched groups and a notifier for the moderators' chats."""

from collections.abc import Callable

from monitor import Notifier, Source, hookimpl


@hookimpl
def register_sources(register: Callable[[type[Source]], None]) -> None:
    from monitor_telegram.source import TelegramSource

    register(TelegramSource)


@hookimpl
def register_notifiers(register: Callable[[type[Notifier]], None]) -> None:
    from monitor_telegram.notifier import TelegramNotifier

    register(TelegramNotifier)
