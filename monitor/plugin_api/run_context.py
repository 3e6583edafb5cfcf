"""What a research-only detector may ask of the run that it is part of."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class RunContext:
    """Given to `Detector.start_run`. Any thread may call its methods.

    In this base class they do nothing, which suits a detector that is used outside the engine.
    """

    folder: Path | None = None  # The run's output folder, if it has one. It may not exist yet.

    def count(self, **amounts: int) -> None:
        """Add to the detector's usage counts, which the run reports: `count(requests=1)`."""

    def extend_deadline(self, seconds: float) -> None:
        """Give the engine's current call until at least `seconds` from now to return."""
