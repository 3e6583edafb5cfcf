from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from monitor import Assessment, Detector, Reading, Settings, Training
from monitor_phq9.indicators import INDICATORS, OUTPUTS, to_reading

if TYPE_CHECKING:
    from monitor.learn.backbones import Backbones

SHIPPED = Path(__file__).parent / "model"
INDICATORS_FILE = "indicators.safetensors"
HISTORY_FILE = "history.safetensors"


class Phq9Settings(Settings):
    model: Path | None = None
    urgent_threshold: float = Field(default=0.9, gt=0, le=1)


class Phq9(Detector):
    """Counts signs of the nine PHQ-9 indicators, and of their opposites."""

    name = "phq9"
    settings_model = Phq9Settings
    settings: Phq9Settings
    signals = INDICATORS
    defers_to = "crisis"

    def load(self, backbones: "Backbones") -> None:
        from monitor.learn.files import load_model
        from monitor_phq9.history import Perceptron

        folder = self.settings.model or SHIPPED
        indicators, history = (
            load_model(folder / name) for name in (INDICATORS_FILE, HISTORY_FILE)
        )
        self._digest = indicators.digest
        self._classifier = indicators.classifier(backbones, OUTPUTS)
        self._perceptron = Perceptron({k: v.double().numpy() for k, v in history.tensors.items()})

    def version(self) -> str:
        return self._digest

    def read(self, texts: Sequence[str]) -> list[Reading]:
        threshold = self.settings.urgent_threshold
        return [to_reading(outputs, threshold) for outputs in self._classifier.probabilities(texts)]

    def assess(self, readings: Sequence[Reading]) -> Assessment:
        return Assessment(self._perceptron.risk(readings))

    def train(self, training: Training) -> None:
        from monitor_phq9.training import train

        train(training, self.settings.model or SHIPPED)
