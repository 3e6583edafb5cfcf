"""The `llm` detector, which asks a language model at any OpenAI-compatible endpoint."""

from collections.abc import Callable

from monitor import Detector, hookimpl


@hookimpl
def register_detectors(register: Callable[[type[Detector]], None]) -> None:
    from monitor_llm.detector import LanguageModel

    register(LanguageModel)
