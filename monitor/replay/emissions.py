"""Measures energy use with CodeCarbon, for papers and for MentalRiskES's submissions."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from monitor.files.cells import write_table
from monitor.plugin_api.errors import InputError

TOTALS = ("duration", "emissions", "cpu_energy", "gpu_energy", "ram_energy", "energy_consumed")
MACHINE = ("cpu_count", "gpu_count", "cpu_model", "gpu_model", "ram_total_size")
# CodeCarbon takes no new sample within 0.05 s of its last, so a shorter run would show no energy.
SHORTEST_SECONDS = 0.06

Meter = Callable[[], dict[str, Any]]  # returns the totals so far, and a description of the machine
Emissions = dict[str, dict[str, Any]]  # the same for the time that each system ran, by system


@contextmanager
def metering(country: str | None, before: Mapping[str, Any]) -> Iterator[Meter]:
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


def optional_meter(country: str | None) -> AbstractContextManager[Meter | None]:
    """Start a meter only if the user has named their country."""
    return nullcontext() if country is None else metering(country, {})


@contextmanager
def measuring(meter: Meter | None, emissions: Emissions, system: str) -> Iterator[None]:
    """Add to `emissions` what the machine uses during the block, if there is a meter."""
    before = meter() if meter else {}
    started = time.monotonic()
    yield
    if meter:
        time.sleep(max(started + SHORTEST_SECONDS - time.monotonic(), 0))
        after = meter()
        emissions[system] = after | {name: after[name] - before[name] for name in TOTALS}


def write_emissions(folder: Path, emissions: Emissions) -> None:
    """Write emissions.csv, or remove an earlier run's if nothing was measured."""
    (path := folder / "emissions.csv").unlink(missing_ok=True)
    if emissions:
        # A short run takes less than a millionth of a kWh, which six decimals would show as 0.
        rows = (
            [system, *(f"{v:.6g}" if isinstance(v, float) else v for v in own.values())]
            for system, own in emissions.items()
        )
        write_table(path, ["system", *next(iter(emissions.values()))], rows)
