"""The encoder and the two-layer GCN over it (the paper's equations 9 to 12)."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.utils.weak import WeakTensorKeyDictionary

from monitor.learn.adapters import extract, merge, through
from monitor.learn.encoder import Encoder, Piece, by_length
from monitor.learn.files import under
from monitor_pgnlc.documents import Document
from monitor_pgnlc.graph import Matrix, Vocabulary

HIDDEN = 64
DROPOUT = 0.4


def gather(edges: Matrix, rows: Tensor) -> Tensor:
    """Multiply a sparse matrix by a dense one."""
    columns, starts, weights = (
        torch.from_numpy(part).to(rows.device) for part in (edges.indices, edges.indptr, edges.data)
    )
    return nn.functional.embedding_bag(
        columns, rows, starts, mode="sum", per_sample_weights=weights, include_last_offset=True
    )


def shares(pieces: Sequence[Piece]) -> Tensor:
    """Return each piece's share of the document's tokens."""
    lengths = torch.tensor([len(piece.inner) for piece in pieces])
    return lengths / lengths.sum()


def frozen_vector(document: Document) -> Tensor:
    """Return the document's vector from the frozen encoder, weighting its pieces by length."""
    return shares(document.pieces) @ torch.stack([piece.pooled for piece in document.pieces])


class Network(nn.Module):
    """Mixes a linear classifier with the GCN. Attribute names are tensor names in model files."""

    mean: Tensor
    whitening: Tensor
    interpolation: Tensor  # λ
    # The message that each word node sends in the second layer. It depends on the training
    # documents, and is stored so that they do not have to be.
    said: Tensor

    def __init__(self, encoder: Encoder, top: int, vocabulary: Vocabulary, classes: int) -> None:
        super().__init__()
        width, words = 2 * encoder.width, len(vocabulary.hashes)
        self.vocabulary = vocabulary
        # By a piece's vectors, for as long as they exist. The next review needs most again.
        self._known_changes: Any = WeakTensorKeyDictionary()
        self.layers = copy.deepcopy(encoder.top_layers(top))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("whitening", torch.eye(width))
        self.register_buffer("interpolation", torch.tensor(0.5))
        self.register_buffer("said", torch.zeros(words, classes))
        self.dropout = nn.Dropout(DROPOUT)
        self.direct = nn.Linear(width, classes)
        nn.init.zeros_(self.direct.weight)
        # The first layer's weights: for a document's vector, and for a word's one-hot feature.
        self.from_document = nn.Linear(width, HIDDEN, bias=False)
        self.from_word = nn.Parameter(torch.zeros(words, HIDDEN))
        self.first_bias = nn.Parameter(torch.zeros(HIDDEN))
        self.second = nn.Linear(HIDDEN, classes, bias=False)
        self.second_bias = nn.Parameter(torch.zeros(classes))

    def forget_changes(self) -> None:
        """Call it after the top layers have been trained further."""
        self._known_changes.clear()

    def changes(self, pieces: Sequence[Piece]) -> Tensor:
        """Return the change that the adapted top layers make to each piece's vector."""
        changes = self.mean.new_zeros(len(pieces), len(self.mean))
        half = len(self.mean) // 2
        for batch in by_length([len(piece.inner) for piece in pieces], 400) if self.layers else ():
            some = [pieces[index] for index in batch]
            hidden, padding = through(self.layers, some, changes.device)
            before = torch.stack([piece.pooled[half:] for piece in some]).to(changes.device)
            changes[batch, half:] = (padding.softmax(1)[:, None] @ hidden)[:, 0] - before
        return changes

    def standardised(self, vectors: Tensor) -> Tensor:
        return (vectors - self.mean) @ self.whitening

    def vectors(self, documents: Sequence[Document]) -> Tensor:
        pieces = [piece for document in documents for piece in document.pieces]
        new = [piece for piece in pieces if piece.inner not in self._known_changes]
        for piece, change in zip(new, self.changes(new).cpu(), strict=True):
            self._known_changes[piece.inner] = change.clone()
        changes = (torch.stack([self._known_changes[p.inner] for p in d.pieces]) for d in documents)
        pairs = zip(documents, changes, strict=True)
        vectors = torch.stack([frozen_vector(d) + shares(d.pieces) @ change for d, change in pairs])
        return self.standardised(vectors.to(self.mean.device))

    def word_messages(self, word_word: Matrix, word_document: Matrix, vectors: Tensor) -> Tensor:
        """Compute each word node's message, given the vectors of all training documents."""
        aggregated = gather(word_word, self.from_word)
        aggregated = aggregated + gather(word_document, self.from_document(vectors))
        messages: Tensor = self.second(self.dropout((aggregated + self.first_bias).relu()))
        return messages

    def forward(
        self, vectors: Tensor, edges: Matrix, self_loops: Tensor, messages: Tensor
    ) -> Tensor:
        """Return class probabilities for documents with these word edges and self-loops."""
        vectors, self_loops = self.dropout(vectors), self_loops[:, None]
        aggregated = self_loops * self.from_document(vectors) + gather(edges, self.from_word)
        hidden = self.dropout((aggregated + self.first_bias).relu())
        by_graph = self_loops * self.second(hidden) + gather(edges, messages) + self.second_bias
        return torch.lerp(self.direct(vectors).softmax(1), by_graph.softmax(1), self.interpolation)

    @torch.no_grad()
    def probabilities(self, documents: Sequence[Document]) -> Tensor:
        edges, own = self.vocabulary.links([document.words for document in documents])
        loops = torch.from_numpy(own).to(self.mean.device)
        return self.forward(self.vectors(documents), edges, loops, self.said).cpu()

    def tensors(self) -> dict[str, Tensor]:
        """Return the learned tensors, without the backbone's own weights."""
        own = {k: v for k, v in self.state_dict().items() if not k.startswith("layers.")}
        return (
            {name: tensor.to("cpu", copy=True) for name, tensor in own.items()}
            | {f"adapter.{name}": tensor for name, tensor in extract(self.layers).items()}
            | {f"words.{name}": torch.tensor(a) for name, a in vars(self.vocabulary).items()}
        )

    @classmethod
    def restored(cls, encoder: Encoder, top: int, tensors: dict[str, Tensor]) -> Self:
        words = under("words.", tensors)
        floats = (words[name].float().numpy() for name in ("idf", "degree"))
        vocabulary = Vocabulary(words["hashes"].numpy(), *floats)
        network = cls(encoder, top, vocabulary, len(tensors["second_bias"]))
        own = {k: v for k, v in tensors.items() if not k.startswith(("adapter.", "words."))}
        network.load_state_dict(own | network.layers.state_dict(prefix="layers."))
        merge(network.layers, under("adapter.", tensors))
        return network.eval()
