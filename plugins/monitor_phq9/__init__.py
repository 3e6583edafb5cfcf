"""Signs of the nine PHQ-9 indicators, in English and Spanish."""

from collections.abc import Callable

from monitor import Detector, hookimpl


@hookimpl
def register_detectors(register: Callable[[type[Detector]], None]) -> None:
    from monitor_phq9.detector import Phq9

    register(Phq9)
