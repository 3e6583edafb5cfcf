from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from monitor import Detector, Reading, Settings, Training

if TYPE_CHECKING:
    from monitor.learn.backbones import Backbones

SHIPPED = Path(__file__).parent / "model"
MODEL_FILE = "datd.safetensors"


class DatdSettings(Settings):
    model: Path | None = None


class Datd(Detector):
    """Does the writer show signs of having depression or anxiety now?"""

    name = "datd"
    settings_model = DatdSettings
    settings: DatdSettings
    signals = ("depression_or_anxiety",)

    def load(self, backbones: "Backbones") -> None:
        from monitor.learn.files import load_model

        file = load_model((self.settings.model or SHIPPED) / MODEL_FILE)
        self._digest = file.digest
        self._classifier = file.classifier(backbones, outputs=1)

    def version(self) -> str:
        return self._digest

    def read(self, texts: Sequence[str]) -> list[Reading]:
        scores = self._classifier.read(texts).sigmoid()[:, 0].tolist()
        return [Reading(score, {self.signals[0]: score}) for score in scores]

    def train(self, training: Training) -> None:
        from monitor_datd.training import train

        train(training)
