"""Trains the head on the frozen Longformer, then fine-tunes both with early stopping."""

from collections.abc import Callable, Sequence

import torch
from sklearn.metrics import f1_score
from torch import Tensor

from monitor.learn.adapters import inject
from monitor.learn.supervised import EarlyStopping, Labelled, balancing, training_device
from monitor_longformer.body import Body, Encoded, spans
from monitor_longformer.network import Head, Network, most_severe_span
from monitor_longformer.settings import Recipe

BATCH = 32
MIN_STEPS = 20  # the fewest steps per epoch; a small file gets smaller batches
# Training weights all classes equally. This share of the log class prior is restored at inference.
PRIOR_SHARE = 0.25
FILLER_WEIGHT = 0.2  # the loss weight of each filler-only span, where a whole text has 1
# The label of a text that shows signs of unknown severity: any class but the mildest is right.
# Like that of a text with no signs, it is not counted when the classes are balanced.
SOME_SIGNS, NO_SIGNS = -1, -2
UNGRADED_WEIGHT = 0.7
LEARNING_RATES = {"tone": 3e-4, "patterns": 1.5e-3, "words": 2e-3}
TopOutputs = Callable[[list[int]], Sequence[Tensor]]


def fit(
    body: Body,
    train: Labelled[Encoded],
    dev: Labelled[Encoded],
    recipe: Recipe,
    seed: int,
    progress: Callable[[str], None],
) -> dict[str, Tensor]:
    """Train the model, and return the tensors of the epoch with the best dev macro-F1."""
    torch.manual_seed(seed)
    device, classes = training_device(), max(train.labels) + 1
    network = Network(body, classes).to(device).eval()
    head = network.head
    with torch.no_grad():
        frozen = [network.top_outputs([text])[0].half().cpu() for text in train.items]
        _standardise(head, train.items, frozen)
    head.prior = -PRIOR_SHARE * _class_weights(train.labels, classes).log().to(device)
    stopping: EarlyStopping[dict[str, Tensor]] = EarlyStopping(recipe.patience)

    def is_over(stage: str) -> bool:
        predicted = network.eval().probabilities(dev.items).argmax(1)
        score = float(f1_score(dev.labels, predicted, average="macro"))
        progress(f"{stage}: dev macro-F1 {score:.3f}")
        return stopping.is_over(score, network.tensors())

    optimiser = _optimiser(head, 1.0)
    for epoch in range(recipe.head_epochs):
        rate_scale = 1 - epoch / recipe.head_epochs
        _epoch(
            network,
            train,
            lambda batch: [frozen[i] for i in batch],
            optimiser,
            rate_scale,
            rate_scale,
        )
        progress(f"head epoch {epoch + 1} of {recipe.head_epochs}")
    is_over("frozen")

    inject(network.layers)
    optimiser = _optimiser(head, 0.1)
    adapters = [p for p in network.layers.parameters() if p.requires_grad]
    optimiser.add_param_group({"params": adapters, "peak": 1e-3})
    for epoch in range(recipe.epochs):
        rate_scales = (1 - epoch / recipe.epochs, 1 - (epoch + 1) / recipe.epochs)
        _epoch(
            network,
            train,
            lambda b: network.top_outputs([train.items[i] for i in b]),
            optimiser,
            *rate_scales,
        )
        if is_over(f"epoch {epoch + 1} of {recipe.epochs}"):
            break
    return stopping.best


def _class_weights(labels: Sequence[int], classes: int) -> Tensor:
    return balancing(torch.tensor([label for label in labels if label >= 0]), classes)


def _standardise(head: Head, texts: Sequence[Encoded], top_outputs: Sequence[Tensor]) -> None:
    step = max(len(texts) // 300, 1)
    pairs = zip(texts[::step], top_outputs[::step], strict=True)
    features = [head.features(text, top.float()) for text, top in pairs]
    for kind, parts in enumerate(zip(*features, strict=True)):
        rows = torch.cat(parts)
        head.mean[kind], head.spread[kind] = rows.mean(0), rows.std(0, correction=0) + 1e-3


def _optimiser(head: Head, rate_scale: float) -> torch.optim.Optimizer:
    return torch.optim.AdamW(
        [
            {
                "params": [parameter],
                "peak": rate_scale * LEARNING_RATES[name.split(".")[0]],
                "weight_decay": 0.1,
            }
            for name, parameter in head.named_parameters()
        ]
    )


def _epoch(
    network: Network,
    train: Labelled[Encoded],
    top_outputs: TopOutputs,
    optimiser: torch.optim.Optimizer,
    first: float,
    last: float,
) -> None:
    """Train one epoch, moving the learning rates from `first` to `last` times their peaks."""
    # Dropout in the Longformer's layers stays off, because on a CPU it costs more than it helps.
    network.head.train()
    labels = torch.tensor(train.labels, device=network.head.mean.device)
    classes = len(network.head.prior)
    # The last two rows are those that `NO_SIGNS` and `SOME_SIGNS` index.
    each = torch.eye(classes)
    allowed = torch.cat([each, each[:1], 1 - each[:1]]).log().to(labels.device)
    ungraded = torch.full((2,), UNGRADED_WEIGHT)
    weights = torch.cat([_class_weights(train.labels, classes), ungraded]).to(labels.device)
    size = min(max(len(labels) // MIN_STEPS, 2), BATCH)
    batches = [batch.tolist() for batch in torch.split(torch.randperm(len(labels)), size)]
    for step, batch in enumerate(batches):
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * (first + (last - first) * step / len(batches))
        texts = [train.items[index] for index in batch]
        span_logits, filler_losses = zip(
            *map(
                _label_logits_and_filler_loss, texts, network.span_logits(texts, top_outputs(batch))
            ),
            strict=True,
        )
        logs = torch.stack(span_logits).log_softmax(2) + allowed[labels[batch], None]
        loss = -(logs.logsumexp(2).sum(1) * weights[labels[batch]]).sum()
        ((loss + FILLER_WEIGHT * sum(filler_losses)) / size).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        optimiser.zero_grad()


def _label_logits_and_filler_loss(
    text: Encoded, span_logits: Tensor
) -> tuple[Tensor, Tensor | float]:
    """Return the logits of the span that carries the label, and the loss of filler-only spans.

    Without being told which of some fifty spans holds the post, the head learns little but noise.
    """
    if text.post is None:
        return most_severe_span(span_logits), 0.0
    post = text.post
    overlap = torch.tensor(
        [max(min(s.stop, post.stop) - max(s.start, post.start), 0) for s in spans(len(text.hidden))]
    )
    filler = -span_logits[overlap == 0].log_softmax(2)[..., 0]
    return most_severe_span(span_logits[overlap >= 0.8 * overlap.max()]), filler.sum()
