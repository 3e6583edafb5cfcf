from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from monitor import Training
from monitor.learn.reviewer import Reviewer
from monitor_longformer.settings import LongformerSettings

if TYPE_CHECKING:
    from torch import Tensor

    from monitor.learn.backbones import Backbones
    from monitor.learn.files import ModelFile


class Longformer(Reviewer):
    """Reviews up to 4,096 tokens, and rates the severity of the signs of depression."""

    name = "longformer"
    settings_model = LongformerSettings
    settings: LongformerSettings
    shipped = Path(__file__).parent / "model"

    def restore(self, file: "ModelFile", backbones: "Backbones") -> None:
        from monitor_longformer.body import Body
        from monitor_longformer.network import Network

        body = Body(file.encoder(backbones), file.about["layers"])
        self._network = Network.restored(body, file.tensors)
        self._by_message: bool = file.about.get("by_message", False)

    def probabilities(self, texts: Sequence[str]) -> "Tensor":
        return self._network.probabilities(self._network.body.encode(texts))

    def history_probabilities(self, messages: Sequence[str]) -> "Tensor":
        # Only a model that was trained on this cheaper encoding can be given it.
        if not self._by_message:
            return super().history_probabilities(messages)
        return self._network.probabilities(self._network.body.encode_histories([messages]))

    def train(self, training: Training) -> None:
        from monitor_longformer.training import train

        train(training, self.settings.training)
