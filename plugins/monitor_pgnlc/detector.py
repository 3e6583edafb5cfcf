from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from monitor import Training
from monitor.learn.reviewer import Reviewer
from monitor_pgnlc.settings import PgnlcSettings

if TYPE_CHECKING:
    from torch import Tensor

    from monitor.learn.backbones import Backbones
    from monitor.learn.files import ModelFile


class Pgnlc(Reviewer):
    """Reviews how similar a member's words are to those of people who report depression."""

    name = "pgnlc"
    settings_model = PgnlcSettings
    settings: PgnlcSettings
    shipped = Path(__file__).parent / "model"

    def restore(self, file: "ModelFile", backbones: "Backbones") -> None:
        from monitor_pgnlc.network import Network

        self._encoder, self._top = file.encoder(backbones), file.about["layers"]
        self._network = Network.restored(self._encoder, self._top, file.tensors)

    def probabilities(self, texts: Sequence[str]) -> "Tensor":
        from monitor_pgnlc.documents import documents

        return self._network.probabilities(documents(self._encoder, texts, self._top))

    def history_probabilities(self, messages: Sequence[str]) -> "Tensor":
        from monitor_pgnlc.documents import history_documents

        return self._network.probabilities(history_documents(self._encoder, [messages], self._top))

    def train(self, training: Training) -> None:
        from monitor_pgnlc.training import train

        train(training, self.settings.training)
