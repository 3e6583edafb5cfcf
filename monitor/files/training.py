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
    """What `monitor train` was asked for."""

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
    read_messages: ReadMessages | None = None  # in any format that an installed reader knows

    def samples(self) -> list[Sample]:
        """The posts or histories of `data`, each with the row that gives its label."""
        return read_samples(self.data, self.gold, self.gold_column, self.read_messages)
