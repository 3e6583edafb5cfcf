"""The `longformer` detector, which rates the severity of the signs in a long history."""

from collections.abc import Callable

from monitor import Detector, hookimpl


@hookimpl
def register_detectors(register: Callable[[type[Detector]], None]) -> None:
    from monitor_longformer.detector import Longformer

    register(Longformer)
