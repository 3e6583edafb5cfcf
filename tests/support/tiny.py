"""Small random backbones, saved as a user's own would be."""

import torch
from transformers import AutoConfig, AutoModel, BertTokenizer

LETTERS = "abcdefghijklmnopqrstuvwxyzñ'"
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *LETTERS, *(f"##{c}" for c in LETTERS)]


def backbone(folder, kind="bert", width=8, model=AutoModel, **settings):
    torch.manual_seed(0)
    BertTokenizer({word: n for n, word in enumerate(WORDS)}).save_pretrained(folder)
    sizes = {"hidden_size": width, "num_hidden_layers": 2, "num_attention_heads": 1}
    config = AutoConfig.for_model(
        kind, vocab_size=len(WORDS), pad_token_id=0, intermediate_size=8, **sizes | settings
    )
    model.from_config(config).save_pretrained(folder)
    return folder
