"""Hands every detector in a process the same encoder for the same backbone."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from monitor.plugin_api.errors import InputError

if TYPE_CHECKING:
    from monitor.learn.encoder import Encoder

DEFAULT_NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
DEFAULT_FINGERPRINT = "21cdf2af51ef990b7075d0c5a7b8b88c"  # its `Encoder.fingerprint`


@dataclass
class Backbones:
    folder: Path | None = None  # a copy of the default backbone, to use instead of the hub's
    int8: bool = False  # whether the default backbone may run in int8
    device: str = "cpu"
    _loaded: "dict[str | None, Encoder]" = field(default_factory=dict, init=False)

    def get(self, name: str | None = None) -> "Encoder":
        """The encoder for a hub name or folder; with None, the default."""
        from monitor.learn.encoder import Encoder  # PyTorch takes seconds to import

        if name not in self._loaded:
            if name is not None:
                encoder = Encoder(name)
            elif self.folder is None:
                encoder = Encoder(DEFAULT_NAME, DEFAULT_REVISION)
            elif self.folder.is_dir():
                encoder = Encoder(str(self.folder))
                if encoder.fingerprint != DEFAULT_FINGERPRINT:
                    raise InputError(
                        f"engine.backbone_folder: {self.folder} is not a copy of {DEFAULT_NAME} at "
                        f"revision {DEFAULT_REVISION}. To use another model, train with --backbone"
                    )
            else:
                raise InputError(f"engine.backbone_folder: {self.folder} is not a folder")
            encoder.name = name
            encoder.model.to(self.device)
            if self.int8 and name is None:  # no other has been measured in 8 bits
                encoder.allow_skimming()
            self._loaded[name] = encoder
        return self._loaded[name]
