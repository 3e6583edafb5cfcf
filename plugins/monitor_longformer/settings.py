from pydantic import Field

from monitor import Settings
from monitor.learn.reviewer import ReviewerSettings


class Recipe(Settings):
    """The training settings, from `[plugins.longformer.training]`."""

    layers: int = Field(default=2, ge=0)  # how many of the top layers get adapters
    head_epochs: int = Field(default=6, ge=1)  # the first stage, with the Longformer frozen
    epochs: int = Field(default=2, ge=0)  # the second stage, which trains the adapters too
    patience: int = Field(default=1, ge=1)
    composed: float = Field(default=0.04, ge=0, le=1)  # composed histories per training post


class LongformerSettings(ReviewerSettings):
    training: Recipe = Recipe()
