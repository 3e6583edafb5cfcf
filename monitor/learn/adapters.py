"""LoRA adapters on a detector's own copy of the backbone's top layers."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from monitor.learn.encoder import Piece

RANK = 16
SCALE = 2


def inject(layers: nn.Module) -> None:
    """Freeze the layers, and give each linear one a pair of small matrices to train."""
    from peft import LoraConfig, inject_adapter_in_model  # slow to import, and only for training

    if linear := [name for name, module in layers.named_modules() if isinstance(module, nn.Linear)]:
        lora = LoraConfig(r=RANK, lora_alpha=RANK * SCALE, target_modules=linear)
        inject_adapter_in_model(lora, layers)


def extract(layers: nn.Module) -> dict[str, Tensor]:
    """The pairs that `inject` added, as they stand now."""
    return {
        name.replace(".default", ""): tensor.to("cpu", copy=True)
        for name, tensor in layers.state_dict().items()
        if ".lora_" in name
    }


@torch.no_grad()
def merge(layers: nn.Module, adapters: Mapping[str, Tensor]) -> None:
    """Add trained pairs into plain layers, so that reading pays nothing for them."""
    for name, down in adapters.items():
        if name.endswith(".lora_A.weight"):
            up = adapters[name.replace("lora_A", "lora_B")]
            weight = layers.get_parameter(name.replace(".lora_A", ""))
            weight.add_((up.float() @ down.float()).to(weight.device), alpha=SCALE)


def padded(rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Rows of token vectors as one batch, and a mask to add that rules out the padding."""
    hidden, lengths = pad_sequence(list(rows), batch_first=True), torch.tensor([*map(len, rows)])
    return hidden.float(), (torch.arange(hidden.shape[1]) >= lengths[:, None]) * -1e9


def through(
    layers: nn.ModuleList, pieces: Sequence[Piece], on: torch.device
) -> tuple[Tensor, Tensor]:
    """The pieces' token vectors after the layers, `padded`."""
    hidden, padding = (part.to(on) for part in padded([piece.inner for piece in pieces]))
    for layer in layers:
        hidden = layer(hidden, padding[:, None, None, :])
    return hidden, padding
