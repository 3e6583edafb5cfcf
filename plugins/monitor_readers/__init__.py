"""Readers for the file formats of common research corpora and platform exports."""

from collections.abc import Callable

from monitor import Reader, hookimpl


@hookimpl
def register_readers(register: Callable[[type[Reader]], None]) -> None:
    from monitor_readers.erisk import Erisk
    from monitor_readers.erisk_threads import EriskThreads
    from monitor_readers.objects import JsonLines, MentalRiskEs
    from monitor_readers.reddit import RedditDump, RedditTable
    from monitor_readers.telegram import TelegramExport

    # They are asked in this order, so the readers of any JSON or table come last.
    for reader in (
        TelegramExport,
        RedditDump,
        Erisk,
        EriskThreads,
        MentalRiskEs,
        JsonLines,
        RedditTable,
    ):
        register(reader)
