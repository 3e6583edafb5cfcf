"""Builds the word-document graph (the paper's equation 1), using only sparse matrices."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

WINDOW_WORDS = 20
# A word must occur in this many documents, as in the paper, so that none identifies one writer.
MIN_DOCUMENTS = 5
MAX_WORDS = 20_000
# The limit per word. Keeping every pair with positive PMI would take memory quadratic in the size
# of the vocabulary.
MAX_NEIGHBOURS = 32
WINDOWS_PER_BATCH = 20_000

Matrix = Any  # a SciPy CSR matrix


def _hashes(words: Iterable[str]) -> NDArray[np.int64]:
    digests = b"".join(hashlib.blake2b(word.encode(), digest_size=8).digest() for word in words)
    return np.frombuffer(digests, "<i8")


@dataclass(frozen=True)
class Vocabulary:
    """Everything needed to link a new document to the graph. Words are stored only as hashes."""

    hashes: NDArray[np.int64]  # sorted
    idf: NDArray[np.float32]
    degree: NDArray[np.float32]  # the degree of each word's node in the training graph

    def links(self, documents: Sequence[Sequence[str]]) -> tuple[Matrix, NDArray[np.float32]]:
        """Return each document's normalised edges to the words, and its self-loop weight.

        The words keep their degrees from training, so one document does not affect another.
        """
        edges = _tf_idf([_word_ids(self.hashes, words) for words in documents], self.idf)
        degree = (1 + edges.sum(1)).astype(np.float32)
        return _normalised(edges, degree, self.degree), 1 / degree


@dataclass(frozen=True)
class Graph:
    """The blocks of the normalised adjacency matrix."""

    vocabulary: Vocabulary
    word_word: Matrix  # PPMI, and each word's edge to itself
    document_word: Matrix  # TF-IDF
    document_self: NDArray[np.float32]


def build(documents: Sequence[Sequence[str]]) -> Graph:
    counts = Counter(word for words in documents for word in dict.fromkeys(words))
    kept = {word: n for word, n in counts.most_common(MAX_WORDS) if n >= MIN_DOCUMENTS}
    hashes, places = np.unique(_hashes(kept), return_index=True)
    idf = 1 + np.log(len(documents) / np.array(list(kept.values()), np.float32)[places])
    word_ids = [_word_ids(hashes, words) for words in documents]
    word_word = _ppmi(word_ids, len(hashes)) + sparse.eye_array(len(hashes))
    degree = (word_word.sum(1) + _tf_idf(word_ids, idf).sum(0)).astype(np.float32)
    vocabulary = Vocabulary(hashes, idf, degree)
    return Graph(vocabulary, _normalised(word_word, degree, degree), *vocabulary.links(documents))


def _word_ids(hashes: NDArray[np.int64], words: Sequence[str]) -> NDArray[np.intp]:
    """Return the vocabulary indexes of the known words, in the order of the text."""
    if not len(hashes):
        return np.zeros(0, np.intp)
    wanted = _hashes(words)
    places = hashes.searchsorted(wanted).clip(max=len(hashes) - 1)
    return np.asarray(places[hashes[places] == wanted])


def _counts(rows: Sequence[NDArray[np.intp]], width: int) -> Matrix:
    starts = np.cumsum([0, *map(len, rows)])
    columns = np.concatenate([np.zeros(0, np.intp), *rows])
    ones = np.ones(len(columns), np.float32)
    counts = sparse.csr_array((ones, columns, starts), shape=(len(rows), width))
    counts.sum_duplicates()
    return counts


def _tf_idf(word_ids: Sequence[NDArray[np.intp]], idf: NDArray[np.float32]) -> Matrix:
    edges = _counts(word_ids, len(idf))
    edges.data = (1 + np.log(edges.data)) * idf[edges.indices]
    return edges


def _ppmi(word_ids: Sequence[NDArray[np.intp]], width: int) -> Matrix:
    cooccurrences = sparse.csr_array((width, width), dtype=np.float32)
    total, windows = 0, []
    for place, row in enumerate(word_ids, 1):
        starts = range(max(len(row) - WINDOW_WORDS, 0) + 1)
        windows += [row[start : start + WINDOW_WORDS] for start in starts]
        if len(windows) >= WINDOWS_PER_BATCH or place == len(word_ids):
            present = _counts(windows, width).sign()
            cooccurrences += present.T @ present
            total, windows = total + len(windows), []
    occurrences = cooccurrences.diagonal()
    for word in range(width):
        own = slice(*cooccurrences.indptr[word : word + 2])
        others, count = cooccurrences.indices[own], cooccurrences.data[own]
        pmi = np.log(count * total / occurrences[word] / occurrences[others]).clip(min=0) * (
            others != word
        )
        # PMI overrates rare pairs, so the neighbours are ranked by PMI times co-occurrence count.
        pmi[np.argsort(-count * pmi, kind="stable")[MAX_NEIGHBOURS:]] = 0
        cooccurrences.data[own] = pmi
    cooccurrences.eliminate_zeros()
    return cooccurrences.maximum(cooccurrences.T)


def _normalised(edges: Matrix, rows: NDArray[np.float32], columns: NDArray[np.float32]) -> Matrix:
    scaled = sparse.diags_array(rows**-0.5) @ edges @ sparse.diags_array(columns**-0.5)
    return sparse.csr_array(scaled, dtype=np.float32)
