"""The data files and options of one training run."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from monitor.files.labelled import ReadMessages, Sample, read_samples

if TYPE_CHECKING:
    from monitor.learn.backbones import Backbones


@dataclass(frozen=True)
class Training:
    """The arguments of `monitor train`, as they are passed to a detector."""

    data: Path
    gold: Path | None
    out: Path
    seed: int
    backbone: str | None  # a hub name or folder; None for the default
    backbones: "Backbones"
    progress: Callable[[str], None]
    dev: Path | None = None  # labelled data for early stopping
    mildest: str | None = None  # the class that a score of 0 stands for
    gold_column: str | None = None
    read_messages: ReadMessages | None = None  # reads any format that has an installed reader

    def samples(self) -> list[Sample]:
        """Read the posts or histories in `data`, each with the row that holds its label."""
        return read_samples(self.data, self.gold, self.gold_column, self.read_messages)
