"""The word-document graph (the paper's equation 1), sparse throughout."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

WINDOW_WORDS = 20
LEAST_DOCUMENTS = 5  # that a word must be in, as in the paper; so no word points to one writer
MOST_WORDS = 20_000
# Of each word. Keeping every pair with positive PMI would grow with the square of the vocabulary.
MOST_NEIGHBOURS = 32
WINDOWS_AT_ONCE = 20_000

Matrix = Any  # SciPy's CSR


def _hashes(words: Iterable[str]) -> NDArray[np.int64]:
    digests = b"".join(hashlib.blake2b(word.encode(), digest_size=8).digest() for word in words)
    return np.frombuffer(digests, "<i8")


@dataclass(frozen=True)
class Vocabulary:
    """All that linking a new document needs. Words are kept only as hashes."""

    hashes: NDArray[np.int64]  # sorted
    idf: NDArray[np.float32]
    degree: NDArray[np.float32]  # of each word's node in the training graph

    def links(self, documents: Sequence[Sequence[str]]) -> tuple[Matrix, NDArray[np.float32]]:
        """Each document's normalised edges to the words, and to itself.

        The words' degrees stay as in training, so one document changes nothing for another.
        """
        edges = _tf_idf([_numbers(self.hashes, words) for words in documents], self.idf)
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
    kept = {word: n for word, n in counts.most_common(MOST_WORDS) if n >= LEAST_DOCUMENTS}
    hashes, places = np.unique(_hashes(kept), return_index=True)
    idf = 1 + np.log(len(documents) / np.array(list(kept.values()), np.float32)[places])
    numbers = [_numbers(hashes, words) for words in documents]
    word_word = _ppmi(numbers, len(hashes)) + sparse.eye_array(len(hashes))
    degree = (word_word.sum(1) + _tf_idf(numbers, idf).sum(0)).astype(np.float32)
    vocabulary = Vocabulary(hashes, idf, degree)
    return Graph(vocabulary, _normalised(word_word, degree, degree), *vocabulary.links(documents))


def _numbers(hashes: NDArray[np.int64], words: Sequence[str]) -> NDArray[np.intp]:
    """The known words' places in the vocabulary, in the order written."""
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


def _tf_idf(numbers: Sequence[NDArray[np.intp]], idf: NDArray[np.float32]) -> Matrix:
    edges = _counts(numbers, len(idf))
    edges.data = (1 + np.log(edges.data)) * idf[edges.indices]
    return edges


def _ppmi(numbers: Sequence[NDArray[np.intp]], width: int) -> Matrix:
    together = sparse.csr_array((width, width), dtype=np.float32)
    total, windows = 0, []
    for place, row in enumerate(numbers, 1):
        starts = range(max(len(row) - WINDOW_WORDS, 0) + 1)
        windows += [row[start : start + WINDOW_WORDS] for start in starts]
        if len(windows) >= WINDOWS_AT_ONCE or place == len(numbers):
            present = _counts(windows, width).sign()
            together += present.T @ present
            total, windows = total + len(windows), []
    alone = together.diagonal()
    for word in range(width):
        own = slice(*together.indptr[word : word + 2])
        others, count = together.indices[own], together.data[own]
        pmi = np.log(count * total / alone[word] / alone[others]).clip(min=0) * (others != word)
        # PMI flatters rare pairs, so the neighbours are chosen by how often they meet too.
        pmi[np.argsort(-count * pmi, kind="stable")[MOST_NEIGHBOURS:]] = 0
        together.data[own] = pmi
    together.eliminate_zeros()
    return together.maximum(together.T)


def _normalised(edges: Matrix, rows: NDArray[np.float32], columns: NDArray[np.float32]) -> Matrix:
    scaled = sparse.diags_array(rows**-0.5) @ edges @ sparse.diags_array(columns**-0.5)
    return sparse.csr_array(scaled, dtype=np.float32)
