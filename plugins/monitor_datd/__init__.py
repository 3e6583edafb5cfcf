"""The `datd` detector, for the task of the Depression and Anxiety in Twitter Dataset (DATD)."""

from collections.abc import Callable

from monitor import Detector, hookimpl


@hookimpl
def register_detectors(register: Callable[[type[Detector]], None]) -> None:
    from monitor_datd.detector import Datd

    register(Datd)
