"""Weak PHQ-9 labels: how near a text comes to each indicator's terms, by cosine."""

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
    """An indicator that the file does not name keeps its usual terms."""
    own: dict[str, list[str]] = {}
    for record in read_table(path, ("indicator", "term")):
        if (name := column_name(record["indicator"])) not in INDICATORS:
            raise record.error(f"indicator must be one of {', '.join(INDICATORS)}")
        own.setdefault(name, []).append(record.required("term").lower())
    if not own:
        raise InputError(f"{path}: no terms below the header")
    return {**SEEDS, **own}


def _directions(pieces: Sequence[Piece]) -> Tensor:
    return normalize(torch.stack([piece.pooled.chunk(2)[1] for piece in pieces]))


def _vectors(encoder: Encoder, terms: Sequence[str]) -> Tensor:
    return _directions([pieces[0] for pieces in encoder.encode(terms)])


def widened(encoder: Encoder, seeds: Terms, wordnet: WordNet, count: int) -> Terms:
    """Add the related words that are nearest the seeds, which leaves out their other senses."""
    terms = {}
    for name, own in seeds.items():
        related = sorted(set().union(*map(wordnet.related, own)) - set(own))
        nearness = _vectors(encoder, [*own, *related])
        order = (nearness[len(own) :] @ nearness[: len(own)].mean(0)).argsort(descending=True)
        terms[name] = [*own, *(related[place] for place in order[:count].tolist())]
    return terms


class Lexicon:
    def __init__(self, encoder: Encoder, terms: Terms) -> None:
        means = [_vectors(encoder, terms[name]).mean(0) for name in INDICATORS]
        self._centres = normalize(torch.stack(means))

    def similarities(self, pieces: Sequence[Piece]) -> list[float]:
        """For each indicator, of the text's nearest piece."""
        return (_directions(pieces) @ self._centres.T).amax(0).tolist()

    def labels(self, pieces: Sequence[Piece], threshold: float) -> dict[str, str]:
        found = zip(INDICATORS, self.similarities(pieces), strict=True)
        return {name: str(int(value >= threshold)) for name, value in found}
