import json
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PositiveInt, ValidationInfo, field_validator

from monitor import Settings

# The key in a checkpoint's config.json under which `monitor train` notes `input` and `mildest`.
CONFIG_KEY = "early_risk_monitor"
# A number means that many of the latest messages.
Input = Literal["message", "history"] | PositiveInt


class Recipe(Settings):
    """The training settings, from `[plugins.huggingface.training]`."""

    epochs: PositiveInt = 5
    patience: PositiveInt = 2  # epochs without a lower dev loss before training stops
    learning_rate: float = Field(default=3e-5, gt=0, le=1)
    batch_size: PositiveInt = 16
    accumulation_steps: PositiveInt = 1
    max_tokens: int = Field(default=512, ge=16)
    prefixes: PositiveInt = 10  # the most examples that are made from one history
    balanced: bool = True  # whether each class has the same weight in the loss


class HuggingFaceSettings(Settings):
    model: str | None = None  # a hub name or a folder
    revision: str | None = None
    labels: dict[str, str] = Field(default_factory=dict)  # renames the checkpoint's labels
    mildest: str | None = None
    device: str = "cpu"
    input: Input = Field(default=None, validate_default=True)
    urgent_threshold: float | None = Field(default=None, gt=0, le=1)
    training: Recipe = Recipe()

    @field_validator("model", mode="before")
    @classmethod
    def _folder_or_name(cls, value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, str | Path):
            return value
        folder = (info.context or {}).get("path", Path.absolute)(Path(value))
        return str(folder if folder.is_dir() else value)

    @field_validator("input", mode="before")
    @classmethod
    def _as_trained(cls, value: Any, info: ValidationInfo) -> Any:
        """By default, a checkpoint gets the kind of input that it was trained on."""
        if value is not None:
            return value
        with suppress(OSError, ValueError, KeyError, TypeError):  # no folder from `monitor train`
            config = Path(info.data["model"], "config.json").read_text("utf-8")
            return json.loads(config)[CONFIG_KEY]["input"]
        return "message"

    @property
    def chosen_input(self) -> Input | None:
        """The `input`, if the user has set it."""
        return self.input if "input" in self.model_fields_set else None
