"""Finds the one message that cannot wait."""

from collections.abc import Callable

from monitor import Detector, hookimpl


@hookimpl
def register_detectors(register: Callable[[type[Detector]], None]) -> None:
    from monitor_crisis.detector import Crisis

    register(Crisis)
