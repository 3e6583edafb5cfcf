"""Tokenises the model's input. Training and the detector share this, so that the two agree."""

from collections.abc import Sequence
from typing import Any

# Only this much of a long history is tokenised. Ordinary text has about four characters a token.
MAX_CHARS_PER_TOKEN = 20
OVERLAP_DIVISOR = 8


def most_tokens(tokenizer: Any, model: Any) -> int:
    """Return the longest input. Models such as MPNet count positions from their padding index."""
    limits = [
        table.num_embeddings - table.padding_idx - 1
        for name, table in model.named_modules()
        if name.endswith("position_embeddings") and getattr(table, "padding_idx", None) is not None
    ]
    return int(min([tokenizer.model_max_length, *limits]))


def tokens_of_parts(tokenizer: Any, texts: Sequence[str]) -> tuple[Any, list[int]]:
    """Split each text into overlapping parts that fit. Return them, and each one's text's index."""
    most = tokenizer.model_max_length
    if not tokenizer.is_fast:
        return _parts_without_backend(tokenizer, texts)
    tokenizer.truncation_side = "right"
    rows = tokenizer(
        list(texts),
        truncation=True,
        max_length=most,
        return_overflowing_tokens=True,
        stride=most // OVERLAP_DIVISOR,
    )
    owners = rows.pop("overflow_to_sample_mapping")
    return rows, owners


def _parts_without_backend(tokenizer: Any, texts: Sequence[str]) -> tuple[Any, list[int]]:
    """Do the same for a tokenizer that is written in Python, such as BERTweet's."""
    length = tokenizer.model_max_length - tokenizer.num_special_tokens_to_add()
    overlap = tokenizer.model_max_length // OVERLAP_DIVISOR
    rows: dict[str, list[Any]] = {}
    owners = []
    for owner, text in enumerate(texts):
        ids = tokenizer.encode(text, add_special_tokens=False, verbose=False)
        for start in range(0, max(len(ids) - overlap, 1), length - overlap):
            owners.append(owner)
            for key, values in tokenizer.prepare_for_model(ids[start : start + length]).items():
                rows.setdefault(key, []).append(values)
    return rows, owners


def tokens_of_end(tokenizer: Any, history: Sequence[str]) -> Any:
    """Join the messages, and return one row with as much of their end as fits."""
    most = tokenizer.model_max_length
    tokenizer.truncation_side = "left"
    text = "\n".join(history)[-MAX_CHARS_PER_TOKEN * most :]
    return tokenizer([text], truncation=True, max_length=most)
