"""A costly detector that sorts a text, or a member's joined messages, into classes."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from monitor.plugin_api.detection import Detector, Settings
from monitor.plugin_api.results import Abstention, Assessment, Reading

if TYPE_CHECKING:
    from torch import Tensor

    from monitor.learn.backbones import Backbones
    from monitor.learn.files import ModelFile


class ReviewerSettings(Settings):
    model: Path | None = None
    languages: tuple[str, ...] | None = None  # instead of the model's own; empty for any


class Reviewer(Detector):
    reviews = True
    settings: ReviewerSettings
    shipped: ClassVar[Path]

    def restore(self, file: "ModelFile", backbones: "Backbones") -> None:
        raise NotImplementedError

    def probabilities(self, texts: Sequence[str]) -> "Tensor":
        """A row for each text, and a column for each class, mildest first."""
        raise NotImplementedError

    def history_probabilities(self, messages: Sequence[str]) -> "Tensor":
        """One such row, for a member's messages together."""
        return self.probabilities(["\n".join(messages)])

    def load(self, backbones: "Backbones") -> None:
        from monitor.learn.files import load_model

        file = load_model((self.settings.model or self.shipped) / f"{self.name}.safetensors")
        with file.fitting():
            self._classes: list[str] = file.about["classes"]
            own = self.settings.languages
            self._languages: Sequence[str] = file.about["languages"] if own is None else own
            self.restore(file, backbones)
        self._digest = file.digest

    def version(self) -> str:
        return self._digest

    def read(self, texts: Sequence[str]) -> list[Reading | None]:
        known = [text for text in texts if self._knows(text)]
        assessments = self._assessments(self.probabilities(known)) if known else []
        found = dict(zip(known, assessments, strict=True))
        return [
            Reading(a.score, a.classes, label=a.label) if (a := found.get(text)) else None
            for text in texts
        ]

    def review(self, texts: Sequence[str]) -> Assessment | Abstention:
        if not self._knows("\n".join(texts)):
            return Abstention("language")
        return self._assessments(self.history_probabilities(texts))[0]

    def _knows(self, text: str) -> bool:
        from monitor.learn.languages import is_in

        return not self._languages or is_in(text, self._languages)

    def _assessments(self, probabilities: "Tensor") -> list[Assessment]:
        return [
            Assessment(
                1 - row[0],
                self._classes[row.index(max(row))],
                # With two classes, the score already gives both probabilities.
                dict(zip(self._classes, row, strict=True)) if len(row) > 2 else {},
            )
            for row in probabilities.clamp(0, 1).tolist()
        ]
