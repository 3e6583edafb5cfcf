"""Fits a `Classifier`. A text's label is compared with its highest-scoring piece."""

import math
import random
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import torch
from torch import Tensor, nn

from monitor.learn.adapters import extract, inject, through_packed
from monitor.learn.classifier import AdaptedHead, Classifier, highest, ngrams
from monitor.learn.encoder import Encoder, Piece
from monitor.learn.prefilter import Prefilter
from monitor.learn.supervised import training_device
from monitor.learn.token_head import TokenHead
from monitor.text import pieces as pieces_of

UNKNOWN = math.nan  # a target that the example says nothing about
PROBE_PENALTY = 2e-3
STEP_TOKENS = 750
RESUMED_RATE = 0.25
LEARNED = 0.06  # an example's error in probability, below which it counts as learned
Progress = Callable[[str], None]
S = TypeVar("S")


@dataclass(frozen=True)
class Example:
    pieces: Sequence[Piece]
    targets: Sequence[float]
    weight: float = 1.0


def report(text: str) -> None:
    """Report a step of a rebuild, with the time."""
    print(f"{time.strftime('%H:%M:%S')} {text}", file=sys.stderr, flush=True)


def encode_all(encoder: Encoder, texts: Sequence[str]) -> list[list[Piece]]:
    """Encode a corpus, keeping only what fitting needs."""
    return _encode(encoder, [pieces_of(text) for text in texts], skim=False)


def encode_for_training(encoder: Encoder, pieces: Sequence[str]) -> list[list[Piece]]:
    """As `encode_all`, for normalised pieces, and in int8 if the encoder allows it."""
    return _encode(encoder, [[piece] for piece in pieces], skim=True)


def _encode(encoder: Encoder, groups: Sequence[Sequence[str]], skim: bool) -> list[list[Piece]]:
    return [
        [replace(part, tokens=None, spans=()) for part in parts]
        for start in range(0, len(groups), 1000)
        for parts in encoder.encode_groups(groups[start : start + 1000], skim)
    ]


def examples(
    encoder: Encoder, texts: Sequence[str], targets: Sequence[float], weight: float = 1.0
) -> list[Example]:
    return [Example(pieces, targets, weight) for pieces in encode_all(encoder, texts)]


def singly(negatives: Iterable[Example]) -> list[Example]:
    """Make each piece of a negative text a negative example of its own."""
    unique = {p.text: replace(e, pieces=[p]) for e in negatives for p in e.pieces}
    return list(unique.values())


def hardest(model: Classifier, negatives: Sequence[Example], count: int) -> list[Example]:
    """The single-piece negatives to which the quick head gives the highest scores."""
    logits = model.quick_logits([example.pieces[0] for example in negatives]).amax(1)
    return [negatives[index] for index in logits.argsort(descending=True)[:count].tolist()]


def fit_quick(
    model: Classifier,
    data: Sequence[Example],
    epochs: int,
    rng: random.Random,
    resume: bool = False,
) -> None:
    """With `resume`, it goes on from the present weights at a lower learning rate."""
    head = model.quick
    pieces = [piece for example in data for piece in example.pieces]
    pooled, spelling = (
        torch.stack([piece.pooled for piece in pieces]),
        ngrams(p.text for p in pieces),
    )
    rate = RESUMED_RATE if resume else 1
    if not resume:
        head.mean, head.spread = pooled.mean(0), pooled.std(0) + 1e-6
    rows = torch.split(torch.arange(len(pieces)), [len(example.pieces) for example in data])
    optimiser = torch.optim.AdamW(
        [
            {"params": head.meaning.parameters(), "lr": 1.5e-3 * rate, "weight_decay": 0.2},
            {"params": [head.spelling.weight, head.bias], "lr": 6e-2 * rate, "weight_decay": 0.01},
        ]
    )

    def loss(step: list[int]) -> Tensor:
        chosen = torch.cat([rows[index] for index in step])
        batch = [data[index] for index in step]
        # Each head has its own loss, so that they make different mistakes.
        one, other = head.by_meaning(pooled[chosen]), head.by_spelling(spelling[chosen.numpy()])
        return _loss(one, batch) + _loss(other, batch)

    head.train()
    descend(optimiser, _shuffled(range(len(data)), epochs, 256, rng), loss, lambda _: None)
    head.eval()


def fit_token_head(
    head: TokenHead,
    data: Sequence[Example],
    epochs: int,
    rng: random.Random,
    bfloat16: bool,
    resume: bool = False,
) -> None:
    def loss(batch: list[Example]) -> Tensor:
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            logits = head([piece for example in batch for piece in example.pieces])
        return _loss(logits.float(), batch)

    head.train()
    optimiser = torch.optim.AdamW(
        head.parameters(), 2e-3 * (RESUMED_RATE if resume else 1), weight_decay=0.05
    )
    descend(optimiser, _shuffled(data, epochs, 128, rng), loss, lambda _: None)
    head.eval()


def fit_prefilter(
    model: Prefilter, pieces: Sequence[str], targets: Sequence[float], rng: random.Random
) -> None:
    """A target is from 0 to 1: how much the piece needs the encoder."""
    rows, wanted = model.tokenize(pieces), torch.tensor(targets)

    def loss(step: list[int]) -> Tensor:
        logits = model([rows[index] for index in step])
        return nn.functional.binary_cross_entropy_with_logits(logits, wanted[step])

    model.train()
    optimiser = torch.optim.AdamW(model.parameters(), 4e-3, weight_decay=0.02)
    descend(optimiser, _shuffled(range(len(rows)), 4, 256, rng), loss, lambda _: None)
    model.eval()


def _shuffled(items: Sequence[S], epochs: int, size: int, rng: random.Random) -> list[list[S]]:
    """Batches of at most `size`, in which each epoch has the items in a new order."""
    orders = (rng.sample(items, len(items)) for _ in range(epochs))
    return [order[start : start + size] for order in orders for start in range(0, len(order), size)]


def fit_adapted(
    model: Classifier, epochs: Sequence[Sequence[Example]], rng: random.Random, progress: Progress
) -> None:
    """Train LoRA adapters and the head above them. Each epoch may have its own examples."""
    fit_adapted_in_rounds(model, len(epochs), epochs.__getitem__, rng, progress)


def fit_adapted_in_rounds(
    model: Classifier,
    rounds: int,
    examples_for: Callable[[int], Sequence[Example]],
    rng: random.Random,
    progress: Progress,
    bfloat16: bool = False,
    revised: float = 1.0,
) -> None:
    """As `fit_adapted`, but `examples_for` a round may use the model as trained so far.

    `bfloat16` is about twice as fast on a processor that has it, and far slower on others.
    Of the examples that it got right when it last met them, only the share `revised` is repeated.
    """
    model.adapt({})
    head, device = model.adapted, training_device()
    inject(head.layers)
    data = examples_for(0)
    _probe(head, data)
    head.to(device)
    if bfloat16:  # or autocast would convert the frozen weights again at every step
        for weight in head.parameters():
            if not weight.requires_grad and weight.dim() == 2:
                weight.data = weight.data.bfloat16()
    optimiser = torch.optim.AdamW([p for p in head.parameters() if p.requires_grad], lr=1.5e-3)
    errors: dict[int, float] = {}  # by the example's id
    precision = partial(torch.autocast, device.type, torch.bfloat16, enabled=bfloat16)

    def loss(batch: list[Example]) -> Tensor:
        pieces = [piece for example in batch for piece in example.pieces]
        with precision():
            hidden, padding = through_packed(head.layers, pieces, device)
        logits = head.pool(hidden, padding).cpu()
        chances = highest(logits.detach(), [example.pieces for example in batch]).sigmoid()
        gaps = (chances - torch.tensor([example.targets for example in batch])).abs().nan_to_num()
        errors.update(zip(map(id, batch), gaps.amax(1).tolist(), strict=True))
        return _loss(logits, batch)

    def is_worth_learning(example: Example) -> bool:
        return errors.get(id(example), 1) > LEARNED or rng.random() < revised

    for number in range(rounds):
        if number:
            with precision():
                data = examples_for(number)
            if revised < 1:
                data = list(filter(is_worth_learning, data))
        head.out.train()  # the layers' own dropout stays off: on a CPU it costs more than it gives
        descend(optimiser, _steps(data, rng), loss, progress, number, rounds)
        head.eval()
    head.cpu()
    model.adapt(extract(head.layers))


def _steps(data: Sequence[Example], rng: random.Random) -> list[list[Example]]:
    """The examples at random, in batches of about `STEP_TOKENS`."""
    steps: dict[int, list[Example]] = {}
    tokens = 0
    for example in rng.sample(list(data), len(data)):
        steps.setdefault(tokens // STEP_TOKENS, []).append(example)
        tokens += sum(len(piece.inner) for piece in example.pieces)
    return list(steps.values())


def _probe(head: AdaptedHead, data: Sequence[Example]) -> None:
    """Fit the last layer to the frozen encoder first. A random one would harm the layers below."""
    for parameter in (*head.attention.parameters(), *head.out.parameters()):
        nn.init.zeros_(parameter)
    # With even attention, both of the head's poolings are the encoder's own mean.
    single = [example for example in data if len(example.pieces) == 1]
    means = torch.stack([example.pieces[0].pooled.chunk(2)[1] for example in single]).repeat(1, 2)
    weight, bias = head.out.parameters()
    optimiser = torch.optim.LBFGS([weight, bias], max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        value = _loss(head.out(means), single) + PROBE_PENALTY * weight.square().sum()
        value.backward()  # type: ignore[no-untyped-call]
        return value

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    optimiser.zero_grad()


def _loss(piece_logits: Tensor, batch: Sequence[Example]) -> Tensor:
    logits = highest(piece_logits, [example.pieces for example in batch])
    targets = torch.tensor([example.targets for example in batch])
    weights = torch.tensor([example.weight for example in batch])[:, None] * ~targets.isnan()
    total = nn.functional.binary_cross_entropy_with_logits(
        logits, targets.nan_to_num(), weights, reduction="sum"
    )
    return total / len(batch)


def descend(
    optimiser: torch.optim.Optimizer,
    steps: Sequence[S],
    loss: Callable[[S], Tensor],
    progress: Progress,
    number: int = 0,
    rounds: int = 1,
) -> None:
    """One round of training. The learning rate warms up, then falls to zero over all `rounds`."""
    before, total = number * len(steps), rounds * len(steps)
    warm = max(total // 20, 1)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((before + step + 1) / warm, 1 - (before + step) / total)
    )
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    recent = []
    for done, step in enumerate(steps, before + 1):
        value = loss(step)
        value.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        recent.append(value.item())
        if done % 100 == 0 or done == before + len(steps):
            progress(f"step {done} of {total}: loss {sum(recent) / len(recent):.3f}")
            recent = []
