"""The `huggingface` detector, which fine-tunes and runs any text-classification checkpoint."""

from collections.abc import Callable

from monitor import Detector, hookimpl


@hookimpl
def register_detectors(register: Callable[[type[Detector]], None]) -> None:
    from monitor_huggingface.detector import HuggingFace

    register(HuggingFace)
