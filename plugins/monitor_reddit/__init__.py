"""Reddit: a source for the watched subreddits and a notifier for their moderators' modmail."""

from collections.abc import Callable

from monitor import Notifier, Source, hookimpl


@hookimpl
def register_sources(register: Callable[[type[Source]], None]) -> None:
    from monitor_reddit.source import RedditSource

    register(RedditSource)


@hookimpl
def register_notifiers(register: Callable[[type[Notifier]], None]) -> None:
    from monitor_reddit.notifier import RedditNotifier

    register(RedditNotifier)
