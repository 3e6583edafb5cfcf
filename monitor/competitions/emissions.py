"""Measures energy use with CodeCarbon, which MentalRiskES requires with every submission."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from monitor.competitions.protocol import MACHINE, TOTALS
from monitor.plugin_api.errors import InputError


@contextmanager
def metering(
    country: str | None, before: Mapping[str, Any]
) -> Iterator[Callable[[], dict[str, Any]]]:
    """Yield a function that returns the totals so far, added to those from `before` a restart."""
    try:
        from codecarbon import OfflineEmissionsTracker
        from codecarbon.input import DataSource
    except ImportError:
        raise InputError(
            "this needs CodeCarbon: install the project with its `compete` extra"
        ) from None
    country = (country or "").upper()
    if country not in DataSource().get_global_energy_mix_data():
        raise InputError(
            "pass --country with this machine's three-letter country code, such as ESP"
        )
    latest: dict[str, Any] = {}

    def keep(total: Any, _: Any = None) -> None:
        latest.update(total.values)

    handler = SimpleNamespace(out=keep, live_out=keep, exit=lambda: None)
    # Use the offline tracker, because the default one asks outside services for the location.
    tracker = OfflineEmissionsTracker(
        country_iso_code=country,
        output_methods=[],
        output_handlers=[handler],
        allow_multiple_runs=True,
        log_level="critical",
    )

    def so_far() -> dict[str, Any]:
        tracker.flush()
        if not latest:
            raise InputError("CodeCarbon could not measure this machine")
        totals = {name: float(latest[name]) + before.get(name, 0) for name in TOTALS}
        return totals | {name: latest[name] for name in (*MACHINE, "country_iso_code")}

    tracker.start()
    try:
        yield so_far
    finally:
        tracker.stop()
