"""Converts a BERT-like backbone into a Longformer, as the original was made from RoBERTa."""

import re
from typing import Any

import torch
from torch import Tensor
from transformers import LongformerConfig

from monitor import InputError
from monitor.learn.encoder import Encoder

MAX_TOKENS = 4096
# The default backbone was trained on 128 tokens, and every text is padded to a whole window.
WINDOW = 128

_DISTILBERT = {
    "transformer.layer": "encoder.layer",
    "attention.q_lin": "attention.self.query",
    "attention.k_lin": "attention.self.key",
    "attention.v_lin": "attention.self.value",
    "attention.out_lin": "attention.output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
}
_FIRST_POSITION = {"bert": 0, "distilbert": 0, "roberta": 2, "xlm-roberta": 2, "camembert": 2}
_LOCAL = re.compile(r"(?<=attention\.self\.)(query|key|value)(?=\.)")
_POSITIONS = "embeddings.position_embeddings.weight"


def as_longformer(encoder: Encoder) -> tuple[Any, dict[str, Tensor]]:
    """Return a `LongformerConfig` and its weights, which share memory with the backbone."""
    source = encoder.model.config
    weights = {k: v for k, v in encoder.model.state_dict().items() if not k.startswith("pooler.")}
    if source.model_type == "longformer":
        return source, weights
    if source.model_type not in _FIRST_POSITION:
        known = ", ".join(["longformer", *_FIRST_POSITION])
        raise InputError(f"cannot make a Longformer from a {source.model_type} model; use: {known}")
    if source.model_type == "distilbert":
        for old, new in _DISTILBERT.items():
            weights = {name.replace(old, new): tensor for name, tensor in weights.items()}
        weights["embeddings.token_type_embeddings.weight"] = weights[_POSITIONS][:1] * 0
    weights |= {_LOCAL.sub(r"\1_global", name): tensor for name, tensor in weights.items()}

    # Longformer's position ids start just after the id of the padding token.
    offset = encoder.tokenizer.pad_token_id + 1
    table = weights[_POSITIONS][_FIRST_POSITION[source.model_type] :]
    weights[_POSITIONS] = table[torch.arange(-offset, MAX_TOKENS) % len(table)]
    settings: dict[str, Any] = {
        "vocab_size": source.vocab_size,
        "hidden_size": encoder.width,
        "num_hidden_layers": encoder.depth,
        "num_attention_heads": source.num_attention_heads,
        "intermediate_size": len(weights["encoder.layer.0.intermediate.dense.bias"]),
        "hidden_act": getattr(source, "hidden_act", "gelu"),
        "layer_norm_eps": getattr(source, "layer_norm_eps", 1e-12),
        "type_vocab_size": len(weights["embeddings.token_type_embeddings.weight"]),
        "max_position_embeddings": MAX_TOKENS + offset,
        "pad_token_id": offset - 1,
        "attention_window": [WINDOW] * encoder.depth,
    }
    return LongformerConfig(**settings), weights
