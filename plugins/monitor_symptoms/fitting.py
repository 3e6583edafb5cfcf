"""Trains the network until its loss on the dev posts stops falling."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from monitor.learn.supervised import EarlyStopping, training_device
from monitor_symptoms.network import Network, Text
from monitor_symptoms.settings import Recipe

BATCH = 32
MIN_STEPS = 30  # the fewest steps per epoch; a small file gets smaller batches
LEARNING_RATE = 2e-3


@dataclass(frozen=True)
class Posts:
    texts: Sequence[Text]
    targets: Tensor  # NaN where the label is unknown

    def __add__(self, other: "Posts") -> "Posts":
        return Posts([*self.texts, *other.texts], torch.cat([self.targets, other.targets]))

    def __getitem__(self, rows: list[int]) -> "Posts":
        return Posts([self.texts[row] for row in rows], self.targets[rows])


def _loss(logits: Tensor, targets: Tensor) -> Tensor:
    targets = targets.to(logits.device)
    known = (~targets.isnan()).float()
    return nn.functional.binary_cross_entropy_with_logits(logits, targets.nan_to_num(), known)


def fit(
    train: Posts, dev: Posts, recipe: Recipe, seed: int, progress: Callable[[str], None]
) -> dict[str, Tensor]:
    torch.manual_seed(seed)
    sample = train.texts[:: max(len(train.texts) // 500, 1)]
    words = torch.cat([passage.vectors for text in sample for passage in text]).float()
    network = Network(words.shape[1], recipe.variant)
    network.mean, network.spread = words.mean(0), words.std(0, correction=0) + 1e-3
    network.to(training_device())
    size = min(max(len(train.texts) // MIN_STEPS, 2), BATCH)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        LEARNING_RATE,
        epochs=recipe.epochs,
        steps_per_epoch=-(-len(train.texts) // size),
        pct_start=0.1,
    )
    stopping: EarlyStopping[dict[str, Tensor]] = EarlyStopping(recipe.patience, 0.005)
    for epoch in range(1, recipe.epochs + 1):
        network.train()
        for rows in torch.split(torch.randperm(len(train.texts)), size):
            batch = train[rows.tolist()]
            _loss(network(batch.texts)[0], batch.targets).backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        loss = float(_loss(network.eval().probabilities(dev.texts).logit(1e-6), dev.targets))
        progress(f"epoch {epoch} of {recipe.epochs}: dev loss {loss:.3f}")
        state = {name: tensor.to("cpu", copy=True) for name, tensor in network.state_dict().items()}
        if stopping.is_over(-loss, state):
            break
    return stopping.best
