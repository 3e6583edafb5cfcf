"""The `pgnlc` detector: a graph network over an encoder, trained to tolerate wrong labels."""

from collections.abc import Callable

from monitor import Detector, hookimpl


@hookimpl
def register_detectors(register: Callable[[type[Detector]], None]) -> None:
    from monitor_pgnlc.detector import Pgnlc

    register(Pgnlc)
