from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from monitor import Detector, Reading, Settings

if TYPE_CHECKING:
    from monitor.learn.backbones import Backbones

SHIPPED = Path(__file__).parent / "model"
MODEL_FILE = "crisis.safetensors"


class CrisisSettings(Settings):
    model: Path | None = None
    urgent_threshold: float = Field(default=0.5, gt=0, lt=1)


class Crisis(Detector):
    """Does this message show the writer's own present suicidal thoughts or self-harm?"""

    name = "crisis"
    settings_model = CrisisSettings
    settings: CrisisSettings
    signals = ("crisis",)

    def load(self, backbones: "Backbones") -> None:
        from monitor.learn.files import load_model

        file = load_model((self.settings.model or SHIPPED) / MODEL_FILE)
        self._digest = file.digest
        self._classifier = file.classifier(backbones, outputs=1)

    def version(self) -> str:
        return self._digest

    def read(self, texts: Sequence[str]) -> list[Reading]:
        readings = []
        for (score,) in self._classifier.read(texts).sigmoid().tolist():
            urgent = score >= self.settings.urgent_threshold
            readings.append(Reading(score, {"crisis": score}, urgent, label=str(int(urgent))))
        return readings
