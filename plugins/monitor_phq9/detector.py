from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from monitor import INDICATORS, Assessment, Detector, Reading, Settings, Training
from monitor_phq9.history import Perceptron
from monitor_phq9.indicators import to_readings
from monitor_phq9.sign import SignLayer

if TYPE_CHECKING:
    from monitor.learn.backbones import Backbones

SHIPPED = Path(__file__).parent / "model"
INDICATORS_FILE = "indicators.safetensors"
HISTORY_FILE = "history.safetensors"


class Recipe(Settings):
    """`[plugins.phq9.training]`."""

    paper: bool = False  # eight indicators with a model each, and counts of the whole history


class Phq9Settings(Settings):
    model: Path | None = None
    urgent_threshold: float = Field(default=0.9, gt=0, le=1)
    prefilter: bool = True
    training: Recipe = Recipe()


class Phq9(Detector):
    """Counts signs of the nine PHQ-9 indicators, and of their opposites."""

    name = "phq9"
    settings_model = Phq9Settings
    settings: Phq9Settings
    signals = INDICATORS
    defers_to = "crisis"

    def load(self, backbones: "Backbones") -> None:
        from monitor.learn.classifier import Classifier
        from monitor.learn.files import load_model, load_prefilter
        from monitor_phq9.paper import first_stage, is_papers

        folder = self.settings.model or SHIPPED
        indicators, history = (
            load_model(folder / name) for name in (INDICATORS_FILE, HISTORY_FILE)
        )
        arrays = {name: tensor.double().numpy() for name, tensor in history.tensors.items()}
        self._digest = indicators.digest + history.digest
        self._classifier = first_stage(indicators, backbones)
        prefilter = load_prefilter(folder) if self.settings.prefilter else None
        if prefilter and isinstance(self._classifier, Classifier):
            self._classifier.prefilter = prefilter.prefilter(backbones)
            self._digest += prefilter.digest
        self._sign = SignLayer(arrays["sign_weight"], arrays["sign_bias"])
        self._perceptron = Perceptron(arrays, is_papers(indicators))
        self._classes = history.about.get("classes", ("0", "1"))

    def version(self) -> str:
        return self._digest

    def read(self, texts: Sequence[str]) -> list[Reading]:
        logits = self._classifier.read(texts).double().numpy()
        return to_readings(logits, self._sign.scores(logits), self.settings.urgent_threshold)

    def assess(self, readings: Sequence[Reading]) -> Assessment:
        chances = dict(zip(self._classes, self._perceptron.chances(readings), strict=True))
        risk = 1 - chances[self._classes[0]]
        if len(chances) == 2:
            return Assessment(risk)
        return Assessment(risk, max(chances, key=chances.__getitem__), chances)

    def train(self, training: Training) -> None:
        from monitor_phq9.training import train

        train(training, self.settings.model or SHIPPED, self.settings.training.paper)
