from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from monitor import Assessment, Detector, Reading, Settings, Training
from monitor_phq9.history import Perceptron
from monitor_phq9.indicators import INDICATORS, OUTPUTS, to_readings
from monitor_phq9.sign import SignLayer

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

        folder = self.settings.model or SHIPPED
        indicators, history = (
            load_model(folder / name) for name in (INDICATORS_FILE, HISTORY_FILE)
        )
        arrays = {name: tensor.double().numpy() for name, tensor in history.tensors.items()}
        self._digest = indicators.digest + history.digest
        self._classifier = indicators.classifier(backbones, OUTPUTS)
        self._sign = SignLayer(arrays["sign_weight"], arrays["sign_bias"])
        self._perceptron = Perceptron(arrays)

    def version(self) -> str:
        return self._digest

    def read(self, texts: Sequence[str]) -> list[Reading]:
        logits = self._classifier.read(texts).double().numpy()
        return to_readings(logits, self._sign.scores(logits), self.settings.urgent_threshold)

    def assess(self, readings: Sequence[Reading]) -> Assessment:
        return Assessment(self._perceptron.risk(readings))

    def train(self, training: Training) -> None:
        from monitor_phq9.training import train

        train(training, self.settings.model or SHIPPED)
