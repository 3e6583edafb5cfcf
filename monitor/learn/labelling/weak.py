"""Weak PHQ-9 labels, from the cosine similarity between a text and each indicator's terms."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import normalize

from monitor.files.table import column_name, read_table
from monitor.learn.encoder import Encoder, Piece
from monitor.learn.labelling.wordnet import WordNet
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.results import INDICATORS

Terms = Mapping[str, Sequence[str]]

SEEDS: Terms = {
    "interest": ("apathy", "unmotivated", "joyless", "lost interest"),
    "mood": ("depressed", "hopeless", "sad"),
    "sleep": ("insomnia", "sleepless", "oversleep"),
    "energy": ("tired", "exhausted", "fatigue"),
    "appetite": ("appetite", "overeat", "not eating"),
    "self_worth": ("failure", "worthless", "useless", "self-hatred"),
    "concentration": ("concentration", "unfocused", "forgetful"),
    "movement": ("restless", "fidget", "sluggish"),
    "self_harm": ("suicide", "self-harm", "want to die"),
}


def read_seeds(path: Path) -> Terms:
    """Read custom seed terms. An indicator that the file does not name keeps its default terms."""
    own: dict[str, list[str]] = {}
    for record in read_table(path, ("indicator", "term")):
        if (name := column_name(record["indicator"])) not in INDICATORS:
            raise record.error(f"indicator must be one of {', '.join(INDICATORS)}")
        own.setdefault(name, []).append(record.required("term").lower())
    if not own:
        raise InputError(f"{path}: no terms below the header")
    return {**SEEDS, **own}


def _unit_vectors(pieces: Sequence[Piece]) -> Tensor:
    return normalize(torch.stack([piece.pooled.chunk(2)[1] for piece in pieces]))


def _vectors(encoder: Encoder, terms: Sequence[str]) -> Tensor:
    return _unit_vectors([pieces[0] for pieces in encoder.encode(terms)])


def widened(encoder: Encoder, seeds: Terms, wordnet: WordNet, count: int) -> Terms:
    """Add the `count` related words that are closest to the seeds, which excludes other senses."""
    terms = {}
    for name, own in seeds.items():
        related = sorted(set().union(*map(wordnet.related, own)) - set(own))
        vectors = _vectors(encoder, [*own, *related])
        order = (vectors[len(own) :] @ vectors[: len(own)].mean(0)).argsort(descending=True)
        terms[name] = [*own, *(related[index] for index in order[:count].tolist())]
    return terms


class Lexicon:
    """Holds the mean embedding of each indicator's terms."""

    def __init__(self, encoder: Encoder, terms: Terms) -> None:
        means = [_vectors(encoder, terms[name]).mean(0) for name in INDICATORS]
        self._centres = normalize(torch.stack(means))

    def similarities(self, pieces: Sequence[Piece]) -> list[float]:
        """Return, for each indicator, the similarity of the text's closest piece."""
        return (_unit_vectors(pieces) @ self._centres.T).amax(0).tolist()

    def labels(self, pieces: Sequence[Piece], threshold: float) -> dict[str, str]:
        found = zip(INDICATORS, self.similarities(pieces), strict=True)
        return {name: str(int(value >= threshold)) for name, value in found}
