"""A BiLSTM with attention over the nine PHQ-9 indicators, which shows the words that it heeded."""

from collections.abc import Callable

from monitor import Detector, hookimpl


@hookimpl
def register_detectors(register: Callable[[type[Detector]], None]) -> None:
    from monitor_symptoms.detector import Symptoms

    register(Symptoms)
