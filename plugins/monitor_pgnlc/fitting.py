"""The paper's algorithm 1: warm up, then split, relabel and train, epoch by epoch."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from monitor.learn.adapters import inject
from monitor.learn.encoder import Encoder
from monitor.learn.supervised import EarlyStopping, Labelled, balancing, training_device
from monitor_pgnlc import noise
from monitor_pgnlc.documents import Document
from monitor_pgnlc.graph import Graph
from monitor_pgnlc.network import Network, frozen_vector, shares
from monitor_pgnlc.settings import Recipe

BATCH = 32
RATES = {"layers": 1e-3, "direct": 1e-2, "from_document": 3e-3, "from_word": 3e-2, "second": 2e-2}
BIAS_RATE = 1e-3
TOLERANCE = 0.02  # a smaller fall in the dev score is chance, and a later epoch is steadier
SLOWING = 0.78  # of the rates, each epoch
BALANCE = 0.5  # how far rare classes are weighted up: 1 would make all classes count alike
DAMPING = 10  # directions of less variance than this are not magnified much by whitening


@dataclass(frozen=True)
class Fitted:
    tensors: dict[str, Tensor]
    # For each training document and then each dev document.
    loss: Tensor
    clean: Tensor  # ω
    suggested: Tensor


def _whitening(vectors: Tensor) -> Tensor:
    """Evens out the few directions in which sentence vectors vary most, which stall training."""
    spread = vectors.std(0) + 1e-6
    variances, directions = torch.linalg.eigh((vectors / spread).T.cov())
    whitening: Tensor = directions * (variances + DAMPING).rsqrt() @ directions.T / spread[:, None]
    return whitening


class _Trainer:
    def __init__(
        self,
        encoder: Encoder,
        train: Labelled[Document],
        graph: Graph,
        classes: int,
        recipe: Recipe,
    ) -> None:
        on = training_device()
        self._recipe, self._graph, self._documents = recipe, graph, train.items
        self._word_document = graph.document_word.T.tocsr()
        self._own = torch.from_numpy(graph.document_self).to(on)
        self._frozen = torch.stack([frozen_vector(d) for d in train.items]).to(on)
        self.network = network = Network(encoder, recipe.layers, graph.vocabulary, classes)
        inject(network.layers)
        network.to(on).interpolation.fill_(recipe.interpolation)
        network.mean, network.whitening = self._frozen.mean(0), _whitening(self._frozen)
        # The GCN needs every document at each step, but only a batch goes through the encoder.
        # The others' vectors are as they were last seen.
        self._bank = network.standardised(self._frozen)
        self._optimiser = torch.optim.AdamW(
            {"params": [p], "lr": RATES.get(name.split(".")[0], BIAS_RATE)}
            for name, p in network.named_parameters()
            if p.requires_grad
        )

    def epoch(self, targets: Tensor, noisy: Tensor) -> None:
        network = self.network
        network.dropout.train()
        targets, noisy = targets.to(self._own.device), noisy.to(self._own.device)
        weights = balancing(targets.argmax(1), targets.shape[1]) ** BALANCE
        for batch in torch.split(torch.randperm(len(targets)), BATCH):
            # One piece stands in for each document's: unbiased, and several times quicker.
            some = (self._documents[index].pieces for index in batch)
            drawn = [pieces[int(shares(pieces).multinomial(1))] for pieces in some]
            vectors = network.standardised(self._frozen[batch] + network.changes(drawn))
            self._bank[batch] = vectors.detach()
            said = self._said() if self._recipe.interpolation else network.said
            edges = self._graph.document_word[batch.numpy()]
            found = network(vectors, edges, self._own[batch], said)
            loss = noise.total_loss(
                found, targets[batch], noisy[batch], weights, self._recipe.alpha
            )
            loss.backward()  # type: ignore[no-untyped-call]
            self._optimiser.step()
            self._optimiser.zero_grad()
        for group in self._optimiser.param_groups:
            group["lr"] *= SLOWING

    @torch.no_grad()
    def settle(self) -> Tensor:
        """Make the network ready to use, and give its view of the training documents."""
        network = self.network.eval()
        network.said = self._said()
        return network.forward(self._bank, self._graph.document_word, self._own, network.said).cpu()

    def _said(self) -> Tensor:
        return self.network.words_say(self._graph.word_word, self._word_document, self._bank)


def fit(
    encoder: Encoder,
    train: Labelled[Document],
    dev: Labelled[Document],
    graph: Graph,
    recipe: Recipe,
    seed: int,
    progress: Callable[[str], None],
) -> Fitted:
    torch.manual_seed(seed)
    classes, size = max(train.labels) + 1, len(train.labels)
    trainer = _Trainer(encoder, train, graph, classes, recipe)
    labels = torch.tensor([*train.labels, *dev.labels])
    given = nn.functional.one_hot(labels[:size], classes).float()
    dev_weights = balancing(labels[size:], classes)[labels[size:]] ** BALANCE
    targets, noisy = given, torch.zeros(size, dtype=torch.bool)
    stopping: EarlyStopping[Fitted] = EarlyStopping(recipe.patience, TOLERANCE)
    for epoch in range(1, recipe.epochs + 1):
        trainer.epoch(targets, noisy)
        found = torch.cat([trainer.settle(), trainer.network.probabilities(dev.items)])
        loss = noise.losses(found, labels)
        clean = noise.chance_clean(loss, seed)
        # Accuracy in this soft form stays a fair guide when the dev labels are noisy too.
        score = float(((-loss[size:]).exp() * dev_weights).sum() / dev_weights.sum())
        progress(f"epoch {epoch}: dev score {score:.3f}, with {int(noisy.sum()):,} labels replaced")
        if stopping.is_over(score, Fitted(trainer.network.tensors(), loss, clean, found.argmax(1))):
            break
        wrong = noise.rate(found[size:], labels[size:])
        if epoch >= recipe.warm_up and (noisy.any() or recipe.correct_from <= wrong < 1):
            noisy = clean[:size] <= recipe.clean_from
            guessed = noise.sharpen(found[:size], recipe.temperature)
            targets = torch.where(noisy[:, None], guessed, given)
    return stopping.best
