import math
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from monitor import Assessment, Detector, InputError, Reading, Training
from monitor.files.classes import mildest_first
from monitor_huggingface.settings import HuggingFaceSettings

if TYPE_CHECKING:
    from monitor.learn.backbones import Backbones


class HuggingFace(Detector):
    """Runs a text-classification checkpoint on each message, the latest few, or the history."""

    name = "huggingface"
    settings_model = HuggingFaceSettings
    settings: HuggingFaceSettings

    @classmethod
    def follows(cls, settings: HuggingFaceSettings) -> int | None:
        if isinstance(settings.input, int):
            return settings.input
        return sys.maxsize if settings.input == "history" else None

    def load(self, backbones: "Backbones") -> None:
        from monitor_huggingface.checkpoint import Checkpoint

        settings = self.settings
        if not settings.model:
            raise InputError("give it a `model` under [plugins.huggingface], or with --model")
        self._checkpoint = Checkpoint(settings.model, settings.revision, settings.device)
        # The default comes from a folder's config.json. A hub model's was not at hand for that.
        if not settings.chosen_input and self._checkpoint.input not in (None, settings.input):
            raise InputError(f"set `input` to {self._checkpoint.input!r}, which it was trained on")
        checkpoint_labels = self._checkpoint.labels
        if unknown := settings.labels.keys() - set(checkpoint_labels):
            raise InputError(
                f"labels: the model has no {min(unknown)}, only {', '.join(checkpoint_labels)}"
            )
        self._names = [settings.labels.get(label, label) for label in checkpoint_labels]
        self._mildest = None
        if self._checkpoint.is_exclusive or settings.mildest:
            self._mildest = self._find_mildest()

    def _find_mildest(self) -> str:
        names = {name.removeprefix("LABEL_"): name for name in self._names}
        trained = self._checkpoint.mildest
        given = self.settings.mildest or (trained and self.settings.labels.get(trained, trained))
        ordered = mildest_first(names, given and given.removeprefix("LABEL_"))
        # In a sentiment model, "negative" is the worse class, so it is not taken as the mildest.
        if not ordered or (not given and ordered[0].lower() == "negative"):
            raise InputError(
                f"set `mildest` to the class without signs: {', '.join(names.values())}"
            )
        return names[ordered[0]]

    def version(self) -> str:
        return self._checkpoint.version

    def read(self, texts: Sequence[str]) -> list[Reading]:
        """Read the texts. A text too long for the model gets the score of its highest part."""
        found = self._checkpoint.classify_parts(texts)
        return [max(map(self._reading, parts), key=lambda part: part.score) for parts in found]

    def assess(self, readings: Sequence[Reading]) -> Assessment:
        highest = max(readings, key=lambda reading: reading.score)
        classes = {**highest.extra, **highest.signals}
        return Assessment(highest.score, highest.label, classes if len(classes) > 2 else {})

    def review(self, texts: Sequence[str]) -> Assessment:
        return self.assess([self._reading(self._checkpoint.classify_end(texts))])

    def train(self, training: Training) -> None:
        from monitor_huggingface.training import train

        train(training, self.settings.training, self.settings.chosen_input)

    def _reading(self, row: Sequence[float]) -> Reading:
        """Build a reading. The mildest class is not a signal, as it would be shown as a sign."""
        signals = dict.fromkeys(self._names, 0.0)
        for name, probability in zip(self._names, row, strict=True):
            signals[name] = min(signals[name] + probability, 1)
        label = max(signals, key=signals.__getitem__) if len(signals) > 1 else None
        mildest = {self._mildest: signals.pop(self._mildest)} if self._mildest else {}
        independent = signals and not self._checkpoint.is_exclusive
        score = max(signals.values()) if independent else 1 - sum(mildest.values())
        urgent = score >= (self.settings.urgent_threshold or math.inf)
        return Reading(score, signals, urgent, label, mildest)
