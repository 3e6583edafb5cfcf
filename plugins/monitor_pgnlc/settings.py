from pydantic import Field

from monitor import Settings
from monitor.learn.reviewer import ReviewerSettings


class Recipe(Settings):
    """The training settings, from `[plugins.pgnlc.training]`."""

    layers: int = Field(default=1, ge=0)  # how many of the encoder's top layers get adapters
    epochs: int = Field(default=6, ge=1)
    patience: int = Field(default=3, ge=1)
    warm_up: int = Field(default=2, ge=1)  # epochs before any label is corrected
    # Correction starts when this share of labels seems wrong. 0 means always, as in the paper, and
    # 1 means never.
    correct_from: float = Field(default=0.1, ge=0, le=1)
    interpolation: float = Field(default=0.5, ge=0, le=1)  # λ: the GCN's share
    clean_from: float = Field(default=0.5, ge=0, le=1)  # τ: a label with ω up to this is noisy
    temperature: float = Field(default=0.5, gt=0)  # T
    alpha: float = Field(default=0.2, ge=0)


class PgnlcSettings(ReviewerSettings):
    training: Recipe = Recipe()
