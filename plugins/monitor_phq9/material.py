"""The text that the shipped model learns from, as pieces with their targets."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from monitor import INDICATORS, LANGUAGES
from monitor.files.table import read_table
from monitor.learn.corpora import (
    PublicData,
    Split,
    amid,
    hold_out,
    mistyped,
    row_hash,
    with_random_emoji,
    written,
)
from monitor.learn.fitting import UNKNOWN
from monitor.text import pieces
from monitor_phq9.corpus import BODILY, GROUPS, NEUTRAL, positive
from monitor_phq9.indicators import OUTPUTS

ROUNDS = 3
VARIATIONS = 1500  # of the written lines, in each round
PIECE_LABELS = Path(__file__).parent / "corpus" / "pieces.tsv"
GRADES = {"no": 0.0, "possible": 0.45, "clear": 1.0}  # the target for "any sign"
REAL_WEIGHT = 1.5
SIGN = [1.0, *[UNKNOWN] * (OUTPUTS - 1)]
# People who are well also sleep badly or feel tired, so this says nothing of bodily indicators.
NO_SIGN = [0.0, *(UNKNOWN if name in BODILY else 0.0 for name in INDICATORS), *SIGN[10:]]
# The sets from which the labelled pieces come, besides personal talk and histories.
_TROUBLED = (
    "datd",
    "depression_reddit",
    "depsign",
    "distress_en",
    "severity",
    "suicide_es",
    "teens_reddit_en",
)
# Kinds of harmless lines in the corpus of `crisis` that show no sign of depression either.
_LOOK_ALIKES = ("comfort", "everyday", "fiction", "gaming", "hyperbole", "news", "others")


class Passage(NamedTuple):
    text: str
    targets: Sequence[float]
    weight: float = 1.0


@dataclass
class Material:
    labelled: Split[Passage] = field(default_factory=Split)  # `fit` is learned in every round
    by_round: list[list[Passage]] = field(default_factory=list)  # variations of written lines
    stress: list[Passage] = field(default_factory=list)  # complaints, and words of support
    ordinary: list[str] = field(default_factory=list)  # mined for false signs


def gather(data: PublicData, rng: random.Random) -> Material:
    labels = _piece_labels()
    material = Material(_real_pieces(data, labels), [[] for _ in range(ROUNDS)])
    ordinary: list[str] = []
    for language in LANGUAGES:
        chat = data.everyday(language).fit
        lines = [
            (line, targets)
            for pattern, targets in (
                GROUPS | {"signs.txt": SIGN, "complaints.txt": NO_SIGN}
            ).items()
            for line in written("monitor_phq9", pattern, [language]).fit
        ]
        material.labelled.fit += _passages(lines + _from_crisis(language, rng))
        for own in material.by_round:
            own += _passages(
                (mistyped(line, rng) if rng.random() < 0.6 else amid(line, chat, rng), targets)
                for line, targets in rng.sample(lines, VARIATIONS // len(LANGUAGES))
            )
        ordinary += chat + data.ordinary(language).fit
        for kind in (*_LOOK_ALIKES, "technical"):
            ordinary += written("monitor_crisis", f"negative/{kind}.txt", [language]).fit
    ordinary += data.posts("depression_reddit", "0".__eq__).fit
    stress = data.posts("everyday_stress_en", "Emotional Turmoil".__ne__).fit
    stress += data.messages("cssrs_en", at_risk=False).fit
    hard = _unlabelled(stress, labels)
    material.stress = [Passage(piece, NO_SIGN) for piece in hard]
    rest = sorted(set(_unlabelled(ordinary, labels)) - set(hard))
    material.ordinary = [with_random_emoji(piece, rng) for piece in rest]
    for own in (material.labelled.fit, material.stress, *material.by_round):
        own[:] = [passage._replace(text=with_random_emoji(passage.text, rng)) for passage in own]
    return material


def _passages(lines: Iterable[tuple[str, Sequence[float]]]) -> list[Passage]:
    """A line of several pieces is left out, since it is not known which piece its targets fit."""
    split = ((pieces(line), targets) for line, targets in lines)
    return [Passage(own[0], targets) for own, targets in split if len(own) == 1]


def _unlabelled(texts: Iterable[str], labels: dict[str, list[float]]) -> list[str]:
    return sorted({p for text in texts for p in pieces(text) if p and row_hash(p) not in labels})


def _from_crisis(language: str, rng: random.Random) -> list[tuple[str, Sequence[float]]]:
    def lines(pattern: str) -> list[str]:
        return written("monitor_crisis", pattern, [language]).fit

    over = lines("negative/denial.txt") + lines("negative/recovery.txt")
    return [
        *((line, SIGN) for line in lines("negative/low_mood.txt")),
        *((line, positive("self_harm")) for line in rng.sample(lines("positive/*.txt"), 250)),
        *((line, [*NEUTRAL[:-1], UNKNOWN]) for line in rng.sample(over, 300)),
    ]


def _piece_labels() -> dict[str, list[float]]:
    labels = {}
    for row in read_table(PIECE_LABELS, ("hash", "label", "indicators")):
        shown = [float(name in row["indicators"].split()) for name in INDICATORS]
        targets = [GRADES[row["label"]], *shown, *NEUTRAL[10:]]
        labels[row["hash"]] = NO_SIGN if row["label"] == "no" else targets
    return labels


def _real_pieces(data: PublicData, labels: dict[str, list[float]]) -> Split[Passage]:
    """A tenth is held out, to scale the score and to set the prefilter's threshold."""
    texts = [text for name in _TROUBLED for text in data.texts(name)]
    texts += [text for language in LANGUAGES for text in data.everyday(language).fit]
    texts += data.messages("cssrs_en", at_risk=True).fit + data.messages("cssrs_en", False).fit
    texts += data.messages("depression_es", at_risk=True).fit
    found = {row_hash(piece): piece for text in texts for piece in pieces(text)}
    known = sorted(found.keys() & labels.keys())
    return hold_out({key: Passage(found[key], labels[key], REAL_WEIGHT) for key in known}, 0.1)
