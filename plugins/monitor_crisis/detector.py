from collections.abc import Sequence
from itertools import islice
from math import inf, tanh
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from monitor import Detector, Reading, Reply, Settings
from monitor_crisis.passages import passages, reply_passages

if TYPE_CHECKING:
    from monitor.learn.backbones import Backbones

SHIPPED = Path(__file__).parent / "model"
MODEL_FILE = "crisis.safetensors"
URGENCY_SCALE = 8  # keeps the urgency of plain statements apart, instead of all near 1


class CrisisSettings(Settings):
    model: Path | None = None
    urgent_threshold: float = Field(default=0.5, gt=0, lt=1)
    prefilter: bool = True


class Crisis(Detector):
    """Does this message show the writer's own present suicidal thoughts or self-harm?"""

    name = "crisis"
    settings_model = CrisisSettings
    settings: CrisisSettings
    signals = ("crisis",)

    def load(self, backbones: "Backbones") -> None:
        from monitor.learn.files import load_model, load_prefilter

        folder = self.settings.model or SHIPPED
        file = load_model(folder / MODEL_FILE)
        self._digest = file.digest
        self._classifier = file.classifier(backbones, outputs=1)
        # A model that never learned from replies would take the asker's words for the member's.
        self._reply_shift: float | None = file.about.get("reply_shift")
        if self.settings.prefilter and (prefilter := load_prefilter(folder)):
            self._classifier.prefilter = prefilter.prefilter(backbones)
            self._digest += prefilter.digest

    def version(self) -> str:
        return self._digest

    def read(self, texts: Sequence[str]) -> list[Reading]:
        return self._readings([passages(text) for text in texts])

    def urgency(self, texts: Sequence[str]) -> list[float] | None:
        """The prefilter's score of the highest passage, where 0.5 is its threshold."""
        if (prefilter := self._classifier.prefilter) is None:
            return None
        groups = [passages(text) for text in texts]
        margins = iter(prefilter.margins([passage for group in groups for passage in group]))
        highest = (max(islice(margins, len(group)), default=-inf) for group in groups)
        return [(1 + tanh(margin / URGENCY_SCALE)) / 2 for margin in highest]

    def read_replies(self, replies: Sequence[Reply]) -> Sequence[Reading | None]:
        if self._reply_shift is None:
            return [None] * len(replies)
        groups = [reply_passages(reply.question, reply.answer) for reply in replies]
        return self._readings(groups, self._reply_shift)

    def _readings(self, groups: Sequence[Sequence[str]], shift: float = 0.0) -> list[Reading]:
        readings = []
        for (score,) in (self._classifier.read_groups(groups) + shift).sigmoid().tolist():
            urgent = score >= self.settings.urgent_threshold
            readings.append(Reading(score, {"crisis": score}, urgent, label=str(int(urgent))))
        return readings
