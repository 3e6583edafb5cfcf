"""LoRA adapters on a detector's own copy of the backbone's top layers."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.utils.rnn import pad_sequence

from monitor.learn.encoder import Piece

RANK = 16
SCALE = 2
ROW_TOKENS = 64


def inject(layers: nn.Module) -> None:
    """Freeze the layers, and give each linear one a pair of small matrices to train."""
    from peft import LoraConfig, inject_adapter_in_model  # slow to import, and only for training

    if linear := [name for name, module in layers.named_modules() if isinstance(module, nn.Linear)]:
        lora = LoraConfig(r=RANK, lora_alpha=RANK * SCALE, target_modules=linear)
        inject_adapter_in_model(lora, layers)


def extract(layers: nn.Module) -> dict[str, Tensor]:
    """A copy of the LoRA matrices that `inject` added."""
    return {
        name.replace(".default", ""): tensor.to("cpu", copy=True)
        for name, tensor in layers.state_dict().items()
        if ".lora_" in name
    }


@torch.no_grad()
def merge(layers: nn.Module, adapters: Mapping[str, Tensor]) -> None:
    """Merge trained LoRA matrices into plain layers, so that inference costs no more."""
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


def through_packed(
    layers: nn.ModuleList, pieces: Sequence[Piece], on: torch.device
) -> tuple[Tensor, Tensor]:
    """As `through`, with several pieces to a row, each of which attends only to itself.

    Pieces of any lengths then share a batch with little padding, which makes training faster.
    """
    lengths = [len(piece.inner) for piece in pieces]
    width, used = max(ROW_TOKENS, *lengths), [0] * len(pieces)
    places: dict[int, tuple[int, slice]] = {}
    for index in sorted(range(len(pieces)), key=lengths.__getitem__, reverse=True):
        row = next(row for row, taken in enumerate(used) if taken + lengths[index] <= width)
        places[index] = row, slice(used[row], used[row] + lengths[index])
        used[row] += lengths[index]
    owners = torch.full((sum(map(bool, used)), width), -1)
    positions = torch.arange(owners.numel()).view_as(owners)
    hidden = torch.zeros(*owners.shape, pieces[0].inner.shape[1])
    for index, place in places.items():
        hidden[place], owners[place] = pieces[index].inner, index
    hidden, mask = hidden.to(on), (owners[:, None, :, None] != owners[:, None, None]).to(on) * -1e9
    with sdpa_kernel(SDPBackend.MATH):  # the fused kernel's backward pass is very slow on a CPU
        for layer in layers:
            hidden = layer(hidden, mask)
    own = pad_sequence([positions[places[index]] for index in range(len(pieces))], True, -1).to(on)
    return hidden.flatten(0, 1)[own].float(), (own < 0) * -1e9
