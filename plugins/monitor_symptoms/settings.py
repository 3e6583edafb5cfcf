from pathlib import Path
from typing import Literal

from pydantic import Field

from monitor import Settings

Variant = Literal["attention", "bilstm", "lstm", "feedforward"]


class Recipe(Settings):
    """The training settings, from `[plugins.symptoms.training]`."""

    variant: Variant = "attention"
    epochs: int = Field(default=6, ge=1)
    patience: int = Field(default=3, ge=1)


class SymptomsSettings(Settings):
    model: Path | None = None
    vectors: Path | None = None  # a file in GloVe's format, instead of the backbone
    urgent_threshold: float = Field(default=0.95, gt=0, le=1)
    training: Recipe = Recipe()
