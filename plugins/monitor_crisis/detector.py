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
    from monitor.learn.classifier import Classifier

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
        if self.settings.prefilter and (prefilter := load_prefilter(folder)):
            self._classifier.prefilter = prefilter.prefilter(backbones)
            self._digest += prefilter.digest
        # A model that never learned from replies would take the asker's words for the member's.
        self._for_replies: Classifier | None = None
        if (shift := file.about.get("reply_shift")) is not None:
            blend = file.about.get("reply_blend", self._classifier.blend.tolist())
            self._for_replies = self._classifier.with_blend(blend, shift)

    def version(self) -> str:
        return self._digest

    def read(self, texts: Sequence[str]) -> list[Reading]:
        return self._readings(self._classifier, [passages(text) for text in texts])

    def urgency(self, texts: Sequence[str]) -> list[float] | None:
        """The prefilter's score of the highest passage, where 0.5 is its threshold."""
        if (prefilter := self._classifier.prefilter) is None:
            return None
        groups = [passages(text) for text in texts]
        margins = iter(prefilter.margins([passage for group in groups for passage in group]))
        highest = (max(islice(margins, len(group)), default=-inf) for group in groups)
        return [(1 + tanh(margin / URGENCY_SCALE)) / 2 for margin in highest]

    def read_replies(self, replies: Sequence[Reply]) -> Sequence[Reading | None]:
        if self._for_replies is None:
            return [None] * len(replies)
        groups = [reply_passages(reply.question, reply.answer) for reply in replies]
        return self._readings(self._for_replies, groups)

    def _readings(self, model: "Classifier", groups: Sequence[Sequence[str]]) -> list[Reading]:
        readings = []
        for (score,) in model.read_groups(groups).sigmoid().tolist():
            urgent = score >= self.settings.urgent_threshold
            readings.append(Reading(score, {"crisis": score}, urgent, label=str(int(urgent))))
        return readings
