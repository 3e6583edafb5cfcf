"""The text that the shipped model learns from, as labelled passages."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import NamedTuple

from monitor import LANGUAGES
from monitor.files.table import read_table
from monitor.learn.corpora import OTHER_LANGUAGES, PublicData, Split, mistyped, row_hash, written
from monitor.text import pieces
from monitor_crisis.augmentation import after_talk, unpunctuated, varied
from monitor_crisis.clauses import STATEMENTS, clause_examples
from monitor_crisis.negatives import harmless_passages, support_passages
from monitor_crisis.passages import whole_pieces
from monitor_crisis.replies import reply_examples

ROUNDS = 4
VARIATIONS = 1500  # for each round, language and class
PIECE_LABELS = Path(__file__).parent / "corpus" / "pieces.tsv"
# The target and weight of a piece, by its label in that file.
_PIECE_TARGETS = {"yes": (1.0, 1.0), "unclear": (0.35, 0.4), "no": (0.0, 1.0)}
# Sets in which only the labelled pieces are used, since a post's label does not fit each piece.
_TROUBLED = (
    "cssrs",
    "datd",
    "depression_reddit",
    "depsign",
    "distress_en",
    "severity",
    "suicide_twitter",
    "teens_reddit_en",
)
# Tweets that people labelled: each set, and the weights of its positives and its negatives.
_TWEETS = {"suicide_es": (3.0, 1.2), "suicide_pt": (2.5, 1.5)}
LOW_MOOD = 0.1  # the target for lines of low mood, which should rank above ordinary talk
# The written lines name no method, but real people do. English has real pieces to learn that from;
# written lines are also learned a second time with the verb that is most often used.
_PLAINER = {
    "hurt myself": "cut myself",
    "hurting myself": "cutting",
    "hacerme daño": "cortarme",
    "hacerte daño": "cortarte",
    "hacerse daño": "cortarse",
    "me hice daño": "me corte",
    "me hago daño": "me corto",
    "me hacia daño": "me cortaba",
    "se hace daño": "se corta",
}


class Passage(NamedTuple):
    text: str
    target: float
    weight: float = 1.0


@dataclass
class Material:
    labelled: list[Passage] = field(default_factory=list)  # learned in every round
    by_round: list[list[Passage]] = field(default_factory=list)  # variations and replies
    ordinary: list[str] = field(default_factory=list)  # mined for false alarms
    support: list[str] = field(default_factory=list)  # likewise, but none of it is easy
    familiar: list[str] = field(default_factory=list)  # text in English and Spanish only


def gather(data: PublicData, rng: random.Random) -> Material:
    labels = piece_labels()
    material = Material(by_round=[[] for _ in range(ROUNDS)])
    for language in LANGUAGES:
        yes, no = (lines.fit for lines in written_lines(language))
        low = set(written("monitor_crisis", "negative/low_mood.txt", [language]).fit)
        material.labelled += _passages(yes, 1) + _passages(sorted(low), LOW_MOOD)
        material.labelled += _passages((line for line in no if line not in low), 0)
        # Unscreened text holds a few real crises, which must not be learned as negatives.
        chat = [t for t in data.everyday(language).fit if not is_flagged(t, labels)]
        material.ordinary += harmless_passages(data, language, chat, labels, rng)
        material.support += support_passages(data, language, labels, rng)
        for own in material.by_round:
            own += _variations(yes, no, language, chat, rng)
            own += [Passage(*pair) for pair in reply_examples(language, chat, rng)]
    material.labelled += _real_pieces(data, labels, rng)
    material.familiar = [passage.text for passage in material.labelled]
    material.familiar += material.ordinary + material.support
    for language in OTHER_LANGUAGES:
        yes, no = (lines.fit for lines in written_lines(language))
        material.labelled += _passages(yes, 1) + _passages(no, 0)
    for name, weights in _TWEETS.items():
        material.labelled += _tweets(data, name, *weights, rng)
        # Real positives are scarce in these languages, so each round gets a mistyped copy too.
        for own in material.by_round:
            own += _tweets(data, name, 1.0, 0.5, rng, mistype=True)
    for own, language in product(material.by_round, LANGUAGES):
        own += [Passage(*pair) for pair in clause_examples(STATEMENTS, language, rng)]
    # A part of a harmless text can have the very words of a crisis, which must stay urgent.
    known = {passage.text for passage in material.labelled}
    material.support = sorted(set(material.support) - known)
    material.ordinary = sorted(set(material.ordinary) - known - set(material.support))
    return material


def piece_labels() -> dict[str, str]:
    return {row["hash"]: row["label"] for row in read_table(PIECE_LABELS, ("hash", "label"))}


def is_flagged(text: str, labels: dict[str, str]) -> bool:
    """Whether some piece of the text is labelled as a crisis, or as possibly one."""
    return any(labels.get(row_hash(piece), "no") != "no" for piece in pieces(text))


def written_lines(language: str) -> tuple[Split[str], Split[str]]:
    """The model-written lines that show a crisis, and those that do not."""

    def lines(plugin: str, *patterns: str) -> Split[str]:
        found: Split[str] = sum((written(plugin, p, [language]) for p in patterns), Split())
        swaps = _PLAINER.items()
        found.fit += [line.replace(a, b) for line in found.fit for a, b in swaps if a in line]
        return found

    yes = lines("monitor_crisis", "positive/*.txt", "conversation/crisis*.txt")
    no = lines("monitor_crisis", "negative/*.txt", "conversation/harmless*.txt")
    # The engine reads a conversation after each of its messages.
    messages = [line.split(" | ") for line in no.fit]
    no.fit += [" ".join(parts[:-1]) for parts in messages if len(parts) > 2]
    return (
        yes + lines("monitor_phq9", "self_harm.positive.txt"),
        no + lines("monitor_phq9", "self_harm.opposite.txt"),
    )


def _passages(texts: Iterable[str], target: float, weight: float = 1.0) -> list[Passage]:
    """A positive text of several pieces is left out, since it is not known which piece tells."""
    split = map(whole_pieces, texts)
    return [Passage(p, target, weight) for ps in split if len(ps) == 1 or not target for p in ps]


def _variations(
    yes: Sequence[str], no: Sequence[str], language: str, chat: Sequence[str], rng: random.Random
) -> list[Passage]:
    # What follows a fragment changes its meaning, so fragments only get talk before them.
    fragments = [
        line
        for kind in ("fragment", "ending")
        for line in written("monitor_crisis", f"negative/{kind}.txt", [language]).fit
    ]
    found = _passages((after_talk(line, chat, rng) for line in fragments), 0)
    for lines, target in ((yes, 1), (sorted(set(no) - set(fragments)), 0)):
        # The shorter a line, the more other words sway it.
        drawn = rng.choices(lines, [1 / len(line.split()) for line in lines], k=VARIATIONS)
        found += _passages((varied(line, language, chat, rng) for line in drawn), target)
    return found


def _real_pieces(data: PublicData, labels: dict[str, str], rng: random.Random) -> list[Passage]:
    posts = [text for name in _TROUBLED for text in data.texts(name)]
    posts += data.messages("depression_es", at_risk=True).fit
    posts += [text for language in LANGUAGES for text in data.everyday(language).fit]
    return [
        passage
        for piece in sorted({piece for post in posts for piece in pieces(post)})
        if (label := labels.get(row_hash(piece)))
        for passage in _passages([_sometimes_unpunctuated(piece, rng)], *_PIECE_TARGETS[label])
    ]


def _tweets(
    data: PublicData,
    name: str,
    positive: float,
    negative: float,
    rng: random.Random,
    mistype: bool = False,
) -> list[Passage]:
    found = []
    for text, label in data.labelled(name).fit:
        target, weight = (1, positive) if label == "1" else (0, negative)
        typed = mistyped(text, rng) if mistype else _sometimes_unpunctuated(text, rng)
        found += _passages([typed], target, weight)
    return found


def _sometimes_unpunctuated(text: str, rng: random.Random) -> str:
    """Some sources lost their punctuation, which must not tell a text's source and label."""
    return unpunctuated(text) if rng.random() < 0.3 else text
