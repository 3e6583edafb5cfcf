"""Implements `monitor train huggingface`, with transformers' Trainer."""

import json
import math
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from sklearn.metrics import f1_score
from torch import Tensor
from transformers import (
    AutoModelForSequenceClassification,
    EarlyStoppingCallback,
    PrinterCallback,
    Trainer,
    TrainerCallback,
    TrainingArguments,
    set_seed,
)
from transformers.utils import logging as transformers_logging

from monitor import InputError, Training
from monitor.learn.backbones import DEFAULT_NAME, DEFAULT_REVISION
from monitor.learn.encoder import pretrained
from monitor_huggingface.examples import Labelled, inputs_of, read_split
from monitor_huggingface.settings import CONFIG_KEY, Input, Recipe
from monitor_huggingface.tokens import most_tokens, tokens_of_end, tokens_of_parts

WARMUP_SHARE = 0.1
WEIGHT_DECAY = 0.01
REPORTS_PER_RUN = 20
Example = dict[str, Any]  # the tokenizer's output, and `labels`: a share for each class


def train(training: Training, recipe: Recipe, kind: Input | None) -> None:
    """Fine-tune the backbone. Without a `kind` of input, it follows from the data."""
    name, revision = _backbone(training)
    split = read_split(training)
    if kind is None:
        kind = "history" if any(len(item.sample.texts) > 1 for item in split.train) else "message"
    set_seed(training.seed)
    # transformers would warn that the head is new, and draw a bar for every checkpoint.
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    tokenizer, model = _load(name, revision, split.classes)
    tokenizer.model_max_length = min(most_tokens(tokenizer, model), recipe.max_tokens)
    train_set, dev_set = (
        _examples(tokenizer, part, kind, recipe.prefixes) for part in (split.train, split.dev)
    )
    is_soft = any(max(item.shares) < 1 for item in split.train)
    # Class weights would bias a model that is meant to predict shares of votes.
    weights = _class_weights(train_set, recipe.balanced and not is_soft)
    training.out.mkdir(mode=0o700, parents=True, exist_ok=True)
    reporter = _Reporter(training.progress)
    with tempfile.TemporaryDirectory(prefix="checkpoints-", dir=training.out) as scratch:
        trainer = Trainer(
            model,
            _arguments(scratch, recipe, training.seed),
            train_dataset=train_set,
            eval_dataset=dev_set,
            processing_class=tokenizer,
            compute_loss_func=partial(_loss, weights),
            compute_metrics=_metrics,
            callbacks=[EarlyStoppingCallback(recipe.patience), reporter],
        )
        trainer.remove_callback(PrinterCallback)
        training.progress(
            f"training on {trainer.args.device} with input = {json.dumps(kind)}: "
            f"{len(train_set):,} examples, and {len(dev_set):,} for early stopping"
        )
        trainer.train()
    best = min(reporter.epochs, key=lambda epoch: epoch["dev_loss"])
    training.progress(f"kept the weights of epoch {best['epoch']}")

    setattr(model.config, CONFIG_KEY, {"input": kind, "mildest": split.classes[0]})
    # Plain transformers then cuts a long input at the same end as the detector does.
    side = "right" if kind == "message" else "left"
    tokenizer.truncation_side = tokenizer.init_kwargs["truncation_side"] = side
    model.save_pretrained(training.out)
    tokenizer.save_pretrained(training.out)
    record = {
        "backbone": name,
        "revision": revision,
        "seed": training.seed,
        "input": kind,
        "settings": recipe.model_dump(),
        "examples": {"train": len(train_set), "dev": len(dev_set)},
        "epochs": reporter.epochs,
        "kept_epoch": best["epoch"],
    }
    (training.out / "training.json").write_text(json.dumps(record, indent=2) + "\n", "utf-8")


def _backbone(training: Training) -> tuple[str, str | None]:
    """Return the backbone's name or folder, and its revision."""
    name = training.backbone or training.backbones.folder
    if name is None:
        return DEFAULT_NAME, DEFAULT_REVISION
    if Path(name).resolve() == training.out.resolve():
        raise InputError(f"{training.out}: this would overwrite the backbone; use another --out")
    return str(name), None


def _load(name: str, revision: str | None, classes: Sequence[str]) -> tuple[Any, Any]:
    """Return the backbone's tokenizer, and the backbone with a head for these classes."""

    def with_new_head(name: str, **options: Any) -> Any:
        model, report = AutoModelForSequenceClassification.from_pretrained(
            name,
            id2label=dict(enumerate(classes)),
            label2id={label: number for number, label in enumerate(classes)},
            problem_type="single_label_classification",
            ignore_mismatched_sizes=True,  # It may have a head for other classes.
            output_loading_info=True,
            **options,
        )
        for key in sorted(
            [*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])]
        ):
            if key.startswith(f"{model.base_model_prefix}.") and "pooler" not in key:
                raise InputError(f"{name} has no weights that fit {key}")
        return model

    tokenizer, model = pretrained(SimpleNamespace(from_pretrained=with_new_head), name, revision)
    if tokenizer.pad_token is None:
        raise InputError(f"{name} has no padding token; use an encoder such as BERT or RoBERTa")
    return tokenizer, model.requires_grad_(True)


def _examples(
    tokenizer: Any, items: Sequence[Labelled], kind: Input, prefixes: int
) -> list[Example]:
    examples = []
    for item in items:
        for texts in inputs_of(item.sample.texts, kind, prefixes):
            if kind == "message":
                rows, _ = tokens_of_parts(tokenizer, texts)
            else:
                rows = tokens_of_end(tokenizer, texts)
            for values in zip(*rows.values(), strict=True):
                examples.append(dict(zip(rows, values, strict=True), labels=list(item.shares)))
    return examples


def _class_weights(examples: Sequence[Example], balanced: bool) -> Tensor:
    totals = torch.tensor([example["labels"] for example in examples]).sum(0)
    return totals.mean() / totals.clamp(min=1) if balanced else torch.ones_like(totals)


def _loss(
    weights: Tensor, outputs: Any, labels: Tensor, num_items_in_batch: Tensor | None = None
) -> Tensor:
    """Return the cross-entropy for shares of classes, as a mean over all accumulated batches."""
    logits = outputs.logits.float()
    total = torch.nn.functional.cross_entropy(
        logits, labels.float(), weights.to(logits.device), reduction="sum"
    )
    # The Trainer counts each share as an item.
    shares = labels.numel() if num_items_in_batch is None else num_items_in_batch.sum()
    return total * len(weights) / shares


def _metrics(found: Any) -> dict[str, float]:
    logits = found.predictions[0] if isinstance(found.predictions, tuple) else found.predictions
    true, predicted = found.label_ids.argmax(1), logits.argmax(1)
    return {"macro_f1": float(f1_score(true, predicted, average="macro", zero_division=0))}


def _arguments(folder: str, recipe: Recipe, seed: int) -> Any:
    has_gpu = torch.cuda.is_available()
    return TrainingArguments(
        folder,
        num_train_epochs=recipe.epochs,
        learning_rate=recipe.learning_rate,
        per_device_train_batch_size=recipe.batch_size,
        per_device_eval_batch_size=recipe.batch_size,
        gradient_accumulation_steps=recipe.accumulation_steps,
        warmup_steps=WARMUP_SHARE,
        weight_decay=WEIGHT_DECAY,
        bf16=has_gpu and torch.cuda.is_bf16_supported(including_emulation=False),
        dataloader_pin_memory=has_gpu,
        seed=seed,
        label_names=["labels"],
        eval_strategy="epoch",
        save_strategy="epoch",
        save_only_model=True,
        save_total_limit=1,
        load_best_model_at_end=True,
        metric_for_best_model="loss",
        logging_steps=1 / REPORTS_PER_RUN,
        disable_tqdm=True,
        report_to="none",
    )


@dataclass
class _Reporter(TrainerCallback):  # type: ignore[misc]
    """Reports progress, and collects each epoch's results on the dev set."""

    progress: Callable[[str], None]
    epochs: list[dict[str, float]] = field(default_factory=list)

    def on_log(self, args: Any, state: Any, control: Any, logs: Any, **_: Any) -> None:
        if "loss" in logs:
            self.progress(
                f"step {state.global_step:,} of {state.max_steps:,}: loss {logs['loss']:.3f}"
            )

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: Any, **_: Any) -> None:
        epoch, loss, f1 = len(self.epochs) + 1, metrics["eval_loss"], metrics["eval_macro_f1"]
        if not math.isfinite(loss):
            raise InputError("the loss is no longer a number; lower training.learning_rate")
        self.epochs.append({"epoch": epoch, "dev_loss": loss, "dev_macro_f1": f1})
        self.progress(f"epoch {epoch}: dev loss {loss:.3f}, dev macro-F1 {f1:.3f}")
