"""Hands every detector in a process the same encoder for the same backbone."""

from pathlib import Path
from typing import TYPE_CHECKING

from monitor.errors import InputError

if TYPE_CHECKING:
    from monitor.learn.encoder import Encoder

DEFAULT_NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"


class Backbones:
    def __init__(self, folder: Path | None = None, device: str = "cpu") -> None:
        """`folder` holds a copy of the default backbone, to use instead of the hub's."""
        self._folder, self._device = folder, device
        self._loaded: dict[str | None, Encoder] = {}

    def get(self, name: str | None = None) -> "Encoder":
        """The encoder for a hub name or folder; with None, the default."""
        from monitor.learn.encoder import Encoder  # PyTorch takes seconds to import

        if name not in self._loaded:
            if name is not None:
                self._loaded[name] = Encoder(name)
            elif self._folder is None:
                self._loaded[name] = Encoder(DEFAULT_NAME, DEFAULT_REVISION)
            elif self._folder.is_dir():
                self._loaded[name] = Encoder(str(self._folder))
            else:
                raise InputError(f"engine.backbone_folder: {self._folder} is not a folder")
            self._loaded[name].model.to(self._device)
        return self._loaded[name]
