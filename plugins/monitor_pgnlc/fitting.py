"""The paper's algorithm 1: warm up, then find and replace noisy labels in every epoch."""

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
LEARNING_RATES = {
    "layers": 1e-3,
    "direct": 1e-2,
    "from_document": 3e-3,
    "from_word": 3e-2,
    "second": 2e-2,
}
BIAS_RATE = 1e-3
# A smaller drop in the dev score is treated as noise, and the later, more stable epoch is kept.
TOLERANCE = 0.02
RATE_DECAY = 0.78  # the learning rates are multiplied by this after each epoch
BALANCE = 0.5  # the exponent of the class weights; 1 would make all classes count equally
DAMPING = 10  # whitening barely amplifies directions with less variance than this


@dataclass(frozen=True)
class Fitted:
    """The trained tensors, and what training concluded about each label."""

    tensors: dict[str, Tensor]
    # These have one value for each training document, followed by one for each dev document.
    loss: Tensor
    clean: Tensor  # ω: the probability that the label is correct
    suggested: Tensor


def _whitening(vectors: Tensor) -> Tensor:
    """Return a matrix that shrinks the few high-variance directions, which would stall training."""
    std = vectors.std(0) + 1e-6
    variances, directions = torch.linalg.eigh((vectors / std).T.cov())
    whitening: Tensor = directions * (variances + DAMPING).rsqrt() @ directions.T / std[:, None]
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
        device = training_device()
        self._recipe, self._graph, self._documents = recipe, graph, train.items
        self._word_document = graph.document_word.T.tocsr()
        self._self_loops = torch.from_numpy(graph.document_self).to(device)
        self._frozen = torch.stack([frozen_vector(d) for d in train.items]).to(device)
        self.network = network = Network(encoder, recipe.layers, graph.vocabulary, classes)
        inject(network.layers)
        network.to(device).interpolation.fill_(recipe.interpolation)
        network.mean, network.whitening = self._frozen.mean(0), _whitening(self._frozen)
        # The GCN needs every document at each step, but only one batch goes through the encoder.
        # The other documents keep the vectors from their last batch.
        self._document_vectors = network.standardised(self._frozen)
        self._optimiser = torch.optim.AdamW(
            {"params": [p], "lr": LEARNING_RATES.get(name.split(".")[0], BIAS_RATE)}
            for name, p in network.named_parameters()
            if p.requires_grad
        )

    def epoch(self, targets: Tensor, noisy: Tensor) -> None:
        network = self.network
        network.dropout.train()
        targets, noisy = targets.to(self._self_loops.device), noisy.to(self._self_loops.device)
        weights = balancing(targets.argmax(1), targets.shape[1]) ** BALANCE
        for batch in torch.split(torch.randperm(len(targets)), BATCH):
            # One random piece represents each document, which is unbiased and several times faster.
            some = (self._documents[index].pieces for index in batch)
            drawn = [pieces[int(shares(pieces).multinomial(1))] for pieces in some]
            vectors = network.standardised(self._frozen[batch] + network.changes(drawn))
            self._document_vectors[batch] = vectors.detach()
            word_messages = self._word_messages() if self._recipe.interpolation else network.said
            edges = self._graph.document_word[batch.numpy()]
            found = network(vectors, edges, self._self_loops[batch], word_messages)
            loss = noise.total_loss(
                found, targets[batch], noisy[batch], weights, self._recipe.alpha
            )
            loss.backward()  # type: ignore[no-untyped-call]
            self._optimiser.step()
            self._optimiser.zero_grad()
        for group in self._optimiser.param_groups:
            group["lr"] *= RATE_DECAY

    @torch.no_grad()
    def evaluate(self) -> Tensor:
        """Prepare the network for inference, and classify the training documents."""
        network = self.network.eval()
        network.forget_changes()
        network.said = self._word_messages()
        return network.forward(
            self._document_vectors, self._graph.document_word, self._self_loops, network.said
        ).cpu()

    def _word_messages(self) -> Tensor:
        return self.network.word_messages(
            self._graph.word_word, self._word_document, self._document_vectors
        )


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
        found = torch.cat([trainer.evaluate(), trainer.network.probabilities(dev.items)])
        loss = noise.losses(found, labels)
        clean = noise.chance_clean(loss, seed)
        # This soft form of accuracy remains a good guide when the dev labels are noisy too.
        score = float(((-loss[size:]).exp() * dev_weights).sum() / dev_weights.sum())
        progress(f"epoch {epoch}: dev score {score:.3f}, with {int(noisy.sum()):,} labels replaced")
        if stopping.is_over(score, Fitted(trainer.network.tensors(), loss, clean, found.argmax(1))):
            break
        noise_rate = noise.rate(found[size:], labels[size:])
        if epoch >= recipe.warm_up and (noisy.any() or recipe.correct_from <= noise_rate < 1):
            noisy = clean[:size] <= recipe.clean_from
            guessed = noise.sharpen(found[:size], recipe.temperature)
            targets = torch.where(noisy[:, None], guessed, given)
    return stopping.best
