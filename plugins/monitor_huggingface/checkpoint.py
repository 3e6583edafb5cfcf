"""Loads a checkpoint, and computes the same probabilities as transformers' own pipeline."""

import hashlib
from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification

from monitor import InputError
from monitor.learn.encoder import by_length, pretrained
from monitor_huggingface.settings import CONFIG_KEY, Input
from monitor_huggingface.tokens import most_tokens, tokens_of_end, tokens_of_parts

Row = list[float]


class Checkpoint:
    def __init__(self, name: str, revision: str | None, device: str) -> None:
        self._tokenizer, self._model = pretrained(
            AutoModelForSequenceClassification, name, revision
        )
        self._tokenizer.model_max_length = most_tokens(self._tokenizer, self._model)
        config = self._model.config
        # transformers would give any other model a head of random weights, and only warn.
        if not any(
            kind.endswith("ForSequenceClassification") for kind in config.architectures or ()
        ):
            raise InputError(f"{name} is not a text-classification checkpoint")
        self.labels: list[str] = [config.id2label[number] for number in range(config.num_labels)]
        self.is_exclusive = config.num_labels > 1 and config.problem_type in (
            None,
            "single_label_classification",
        )
        trained = getattr(config, CONFIG_KEY, {})  # only a checkpoint from `monitor train` has it
        self.mildest: str | None = trained.get("mildest")
        self.input: Input | None = trained.get("input")
        words = sorted(self._tokenizer.get_vocab().items())
        hashed = hashlib.sha256(ascii((config.to_json_string(), words)).encode())
        for weights in self._model.parameters():
            hashed.update(weights.contiguous().numpy())
        self.version = hashed.hexdigest()
        self._model.to(device)

    def classify_parts(self, texts: Sequence[str]) -> list[list[Row]]:
        """Split each text into overlapping parts that fit, and return their probabilities."""
        found: list[list[Row]] = [[] for _ in texts]
        if texts:
            rows, owners = tokens_of_parts(self._tokenizer, texts)
            for owner, row in zip(owners, self._probabilities(rows), strict=True):
                found[owner].append(row)
        return found

    def classify_end(self, history: Sequence[str]) -> Row:
        """Return the probabilities for as much of the end of the history as fits."""
        return self._probabilities(tokens_of_end(self._tokenizer, history))[0]

    @torch.no_grad()
    def _probabilities(self, rows: Any) -> list[Row]:
        logits = torch.zeros(len(rows["input_ids"]), len(self.labels))
        pads = self._tokenizer.pad_token and self._model.config.pad_token_id is not None
        lengths = list(map(len, rows["input_ids"]))
        for batch in by_length(lengths) if pads else ([index] for index in range(len(lengths))):
            some = {key: [values[index] for index in batch] for key, values in rows.items()}
            inputs = self._tokenizer.pad(some, padding=bool(pads), return_tensors="pt")
            if inputs["input_ids"].numel():
                logits[batch] = self._model(**inputs.to(self._model.device)).logits.cpu()
        if self._model.config.problem_type == "regression":
            return logits.clamp(0, 1).tolist()
        return (logits.softmax(1) if self.is_exclusive else logits.sigmoid()).tolist()
