"""Model files: safetensors, never pickle, which say what they are and which backbone they need."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from monitor.learn.backbones import Backbones
from monitor.learn.classifier import Classifier
from monitor.learn.encoder import Encoder
from monitor.learn.prefilter import Prefilter
from monitor.plugin_api.errors import InputError

FORMAT = "1"
PREFILTER_FILE = "prefilter.safetensors"


@dataclass(frozen=True)
class ModelFile:
    path: Path
    tensors: dict[str, Tensor]
    backbone: str | None  # None for the default
    about: dict[str, Any]  # such as the names of its classes
    fingerprint: str | None = None  # of its backbone; files from before 0.5.0 have none

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.path.read_bytes()).hexdigest()

    @contextmanager
    def fitting(self) -> Iterator[None]:
        """Turns an error from loading the tensors into a network into a clear message."""
        try:
            yield
        except (RuntimeError, KeyError, AttributeError):
            raise InputError(f"{self.path}: does not fit this detector and backbone") from None

    def encoder(self, backbones: Backbones) -> Encoder:
        """The backbone that it was trained on. With any other, its scores would mean nothing."""
        encoder = backbones.get(self.backbone)
        if self.fingerprint not in (None, encoder.fingerprint):
            raise InputError(
                f"{self.path}: {self.backbone or 'the default backbone'} is not the backbone that "
                "this model was trained on. Put the original back, or train the model again"
            )
        return encoder

    def classifier(self, backbones: Backbones, outputs: int) -> Classifier:
        token_head = bool(under("token_head.", self.tensors))
        model = Classifier(self.encoder(backbones), outputs, token_head)
        with self.fitting():
            model.restore(self.tensors)
        return model

    def prefilter(self, backbones: Backbones) -> Prefilter:
        model = Prefilter(self.encoder(backbones))
        with self.fitting():
            model.load_state_dict(self.tensors)
        return model


def save_model(
    path: Path, tensors: dict[str, Tensor], encoder: Encoder | None = None, **about: Any
) -> None:
    """`encoder` is the backbone that the tensors were trained on, if they need one."""
    # Half precision halves the file; the small tensors hold thresholds, and stay exact.
    stored = {
        name: (t.half() if t.is_floating_point() and t.numel() > 4096 else t).cpu().contiguous()
        for name, t in tensors.items()
    }
    backbone = encoder.name if encoder else None
    if backbone and Path(backbone).is_dir():
        backbone = str(Path(backbone).resolve())
    path.parent.mkdir(parents=True, exist_ok=True)
    metadata = {"format": FORMAT, "backbone": backbone or "", "about": json.dumps(about)}
    if encoder:
        metadata["fingerprint"] = encoder.fingerprint
    path.write_bytes(save(stored, metadata))


def load_model(path: Path) -> ModelFile:
    try:
        with safe_open(path, framework="pt") as file:
            metadata = file.metadata() or {}
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except FileNotFoundError:
        raise InputError(f"{path}: no such model file") from None
    except (SafetensorError, OSError):
        raise InputError(f"{path}: not a model file, or a damaged one") from None
    if metadata.get("format") != FORMAT:
        raise InputError(f"{path}: not in model format {FORMAT}, which this version reads")
    about = json.loads(metadata.get("about", "{}"))
    return ModelFile(
        path, tensors, metadata.get("backbone") or None, about, metadata.get("fingerprint")
    )


def load_prefilter(folder: Path) -> ModelFile | None:
    """The file of a model folder's prefilter. Without one, the encoder reads every message."""
    return load_model(folder / PREFILTER_FILE) if (folder / PREFILTER_FILE).exists() else None


def under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """The tensors whose names have this prefix, with the prefix removed."""
    return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}
