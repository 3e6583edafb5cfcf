"""Fits the head to the frozen Longformer, then fine-tunes both while the dev score rises."""

from collections.abc import Callable, Sequence

import torch
from sklearn.metrics import f1_score
from torch import Tensor, nn

from monitor.learn.adapters import inject
from monitor.learn.supervised import EarlyStopping, Labelled, balancing, training_device
from monitor_longformer.body import Body, Encoded, spans
from monitor_longformer.network import Head, Network, gravest
from monitor_longformer.settings import Recipe

BATCH = 32
LEAST_STEPS = 20  # an epoch's; a small file gets smaller batches
# Training weighs all classes alike. This much of their real frequency is put back for use.
PRIOR_SHARE = 0.25
FILLER_WEIGHT = 0.2  # of each span without the post, beside a text's 1
RATES = {"tone": 3e-4, "patterns": 1.5e-3, "words": 2e-3}
Tops = Callable[[list[int]], Sequence[Tensor]]


def fit(
    body: Body,
    train: Labelled[Encoded],
    dev: Labelled[Encoded],
    recipe: Recipe,
    seed: int,
    progress: Callable[[str], None],
) -> dict[str, Tensor]:
    torch.manual_seed(seed)
    on, classes = training_device(), max(train.labels) + 1
    network = Network(body, classes).to(on).eval()
    head = network.head
    with torch.no_grad():
        frozen = [network.tops([text])[0].half().cpu() for text in train.items]
        _standardise(head, train.items, frozen)
    head.prior = -PRIOR_SHARE * balancing(torch.tensor(train.labels), classes).log().to(on)
    stopping: EarlyStopping[dict[str, Tensor]] = EarlyStopping(recipe.patience)

    def is_over(stage: str) -> bool:
        called = network.eval().probabilities(dev.items).argmax(1)
        score = float(f1_score(dev.labels, called, average="macro"))
        progress(f"{stage}: dev macro-F1 {score:.3f}")
        return stopping.is_over(score, network.tensors())

    optimiser = _optimiser(head, 1.0)
    for epoch in range(recipe.head_epochs):
        speed = 1 - epoch / recipe.head_epochs
        _epoch(network, train, lambda batch: [frozen[i] for i in batch], optimiser, speed, speed)
        progress(f"head epoch {epoch + 1} of {recipe.head_epochs}")
    is_over("frozen")

    inject(network.layers)
    optimiser = _optimiser(head, 0.1)
    adapters = [p for p in network.layers.parameters() if p.requires_grad]
    optimiser.add_param_group({"params": adapters, "peak": 1e-3})
    for epoch in range(recipe.epochs):
        speeds = (1 - epoch / recipe.epochs, 1 - (epoch + 1) / recipe.epochs)
        _epoch(
            network, train, lambda b: network.tops([train.items[i] for i in b]), optimiser, *speeds
        )
        if is_over(f"epoch {epoch + 1} of {recipe.epochs}"):
            break
    return stopping.best


def _standardise(head: Head, texts: Sequence[Encoded], tops: Sequence[Tensor]) -> None:
    step = max(len(texts) // 300, 1)
    pairs = zip(texts[::step], tops[::step], strict=True)
    features = [head.features(text, top.float()) for text, top in pairs]
    for kind, parts in enumerate(zip(*features, strict=True)):
        rows = torch.cat(parts)
        head.mean[kind], head.spread[kind] = rows.mean(0), rows.std(0, correction=0) + 1e-3


def _optimiser(head: Head, speed: float) -> torch.optim.Optimizer:
    return torch.optim.AdamW(
        [
            {"params": [parameter], "peak": speed * RATES[name.split(".")[0]], "weight_decay": 0.1}
            for name, parameter in head.named_parameters()
        ]
    )


def _epoch(
    network: Network,
    train: Labelled[Encoded],
    tops: Tops,
    optimiser: torch.optim.Optimizer,
    first: float,
    last: float,
) -> None:
    """The learning rates move from `first` to `last` times their peaks."""
    network.head.train()  # the layers' own dropout stays off: on a CPU it costs more than it gives
    labels = torch.tensor(train.labels, device=network.head.mean.device)
    weights = balancing(labels, len(network.head.prior))
    size = min(max(len(labels) // LEAST_STEPS, 2), BATCH)
    batches = [batch.tolist() for batch in torch.split(torch.randperm(len(labels)), size)]
    for step, batch in enumerate(batches):
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * (first + (last - first) * step / len(batches))
        texts = [train.items[index] for index in batch]
        views, calm = zip(*map(_sorted_out, texts, network.views(texts, tops(batch))), strict=True)
        targets = labels[batch, None].expand(-1, len(views[0]))
        loss = nn.functional.cross_entropy(torch.stack(views).mT, targets, weights, reduction="sum")
        ((loss + FILLER_WEIGHT * sum(calm)) / size).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        optimiser.zero_grad()


def _sorted_out(text: Encoded, views: Tensor) -> tuple[Tensor, Tensor | float]:
    """The span that answers for the text's label, and the loss of those that hold only filler.

    Left to find the post among fifty spans by itself, the head learns little but chance.
    """
    if text.post is None:
        return gravest(views), 0.0
    post = text.post
    shared = torch.tensor(
        [max(min(s.stop, post.stop) - max(s.start, post.start), 0) for s in spans(len(text.ids))]
    )
    filler = -views[shared == 0].log_softmax(2)[..., 0]
    return gravest(views[shared >= 0.8 * shared.max()]), filler.sum()
