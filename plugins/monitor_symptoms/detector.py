from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from monitor import INDICATORS, Detector, InputError, Reading, Span, Training
from monitor_symptoms.settings import SymptomsSettings

if TYPE_CHECKING:
    from monitor.learn.backbones import Backbones

SHIPPED = Path(__file__).parent / "model"


class Symptoms(Detector):
    """Finds signs of the nine PHQ-9 indicators, and marks the words with the most attention."""

    name = "symptoms"
    settings_model = SymptomsSettings
    settings: SymptomsSettings
    signals = INDICATORS
    defers_to = "crisis"

    def load(self, backbones: "Backbones") -> None:
        from monitor.learn.files import load_model
        from monitor.learn.words import BackboneWords, Glove, WordVectors
        from monitor_symptoms.network import Network
        from monitor_symptoms.training import MODEL_FILE

        file = load_model((self.settings.model or SHIPPED) / MODEL_FILE)
        self._vectors: WordVectors
        self._version = file.digest
        with file.fitting():
            if file.about["vectors"]:
                path = self.settings.vectors or Path(file.about["vectors"])
                self._vectors = Glove(path)
                self._version += f" {path.stat().st_mtime_ns}"
            elif self.settings.vectors:
                raise InputError(f"{file.path} was not trained on a file of vectors")
            else:
                self._vectors = BackboneWords(file.encoder(backbones))
            self._network = Network(self._vectors.width, file.about["variant"]).eval()
            self._network.load_state_dict(file.tensors)
        self._network.requires_grad_(False)

    def version(self) -> str:
        return self._version

    def read(self, texts: Sequence[str]) -> list[Reading]:
        rows = self._network.probabilities(self._vectors.passages(texts)).tolist() if texts else []
        found = (dict(zip(INDICATORS, row, strict=True)) for row in rows)
        return [
            Reading(max(s.values()), s, s["self_harm"] >= self.settings.urgent_threshold)
            for s in found
        ]

    def mark(self, text: str) -> list[Span] | None:
        from monitor_symptoms.marks import most_attended, spans_in_text

        if self._network.attention is None:
            return None
        (passages,) = self._vectors.passages([text])
        (logits,), (weights,) = self._network([passages])
        shown = weights.T[logits >= 0].tolist()
        return spans_in_text(
            text, passages, {place for some in shown for place in most_attended(some)}
        )

    def train(self, training: Training) -> None:
        from monitor_symptoms.training import train

        train(training, self.settings)
