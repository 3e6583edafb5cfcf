"""The `symptoms` detector: a BiLSTM with attention that finds the nine PHQ-9 indicators."""

from collections.abc import Callable

from monitor import Detector, hookimpl


@hookimpl
def register_detectors(register: Callable[[type[Detector]], None]) -> None:
    from monitor_symptoms.detector import Symptoms

    register(Symptoms)
