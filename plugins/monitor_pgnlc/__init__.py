"""A graph network over an encoder, trained so that wrong labels do little harm."""

from collections.abc import Callable

from monitor import Detector, hookimpl


@hookimpl
def register_detectors(register: Callable[[type[Detector]], None]) -> None:
    from monitor_pgnlc.detector import Pgnlc

    register(Pgnlc)
