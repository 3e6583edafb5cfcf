"""The text that the shipped model learns from."""

import random
from dataclasses import dataclass, field
from pathlib import Path

from monitor import LANGUAGES
from monitor.files.table import read_table
from monitor.learn.corpora import PublicData, amid, mistyped, row_hash, written
from monitor.learn.encoder import Encoder
from monitor.learn.fitting import Example, examples, singly
from monitor.text import pieces
from monitor_crisis.asides import with_aside

YES, NO = [1.0], [0.0]
EPOCHS = 4
SYMPTOMS = ("interest", "mood", "sleep", "energy", "appetite", "self_worth")
PIECE_LABELS = Path(__file__).parent / "corpus" / "pieces.tsv"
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


@dataclass
class Material:
    # Labels that can be trusted.
    written: list[Example] = field(default_factory=list)
    varied: list[list[Example]] = field(default_factory=list)  # by epoch: mistyped, or amid more
    ordinary: list[Example] = field(default_factory=list)
    real: list[Example] = field(default_factory=list)  # pieces of real posts, model-labelled
    # Labels of a whole post or member, or by another definition of a crisis.
    posts: list[Example] = field(default_factory=list)
    tweets: list[Example] = field(default_factory=list)  # suicide_es, both labels
    personal: list[Example] = field(default_factory=list)  # long, troubled or comforting; no crisis


def gather(encoder: Encoder, data: PublicData, rng: random.Random) -> Material:
    material = Material(varied=[[] for _ in range(EPOCHS)])
    for language in LANGUAGES:
        _add_language(material, encoder, data, language, rng)
    material.ordinary = singly(material.ordinary)
    for language in LANGUAGES:
        _add_asides(material, encoder, data, language, rng)

    material.real = _real_pieces(encoder, data)
    material.posts = examples(encoder, data.train("cssrs", lambda level: level != "0"), YES)
    for label, targets, weight in (("1", YES, 1.5), ("0", NO, 0.6)):
        tweets = data.train("suicide_es", label.__eq__)
        material.tweets += examples(encoder, tweets, targets, weight)
    personal = data.messages("cssrs_en", at_risk=False).fit
    for name, label in (("depression_reddit", "0"), ("severity", "minimum"), ("datd", "0")):
        personal += data.posts(name, label.__eq__).fit
    material.personal = singly(examples(encoder, personal, NO, weight=1.5))
    return material


def _real_pieces(encoder: Encoder, data: PublicData) -> list[Example]:
    """A post's label does not say which of its pieces earned it, so these have their own."""
    labels = {row["hash"]: row["label"] for row in read_table(PIECE_LABELS, ("hash", "label"))}

    def labelled(label: str, *names: str) -> list[str]:
        found = {p for name in names for text in data.train(name) for p in pieces(text)}
        return sorted(p for p in found if labels.get(row_hash(p)) == label)

    sources = ("cssrs", "suicide_twitter", "depsign")
    return (
        examples(encoder, labelled("yes", *sources), YES)
        + examples(encoder, labelled("no", *sources), NO)
        # Without these, any long and sad piece would pass for a crisis.
        + examples(encoder, labelled("unclear", "depsign"), [0.1], weight=0.7)
    )


def _lines(plugin: str, pattern: str, language: str) -> list[str]:
    found = written(f"monitor_{plugin}", pattern, [language]).fit
    swaps = _PLAINER.items()
    return found + [line.replace(a, b) for line in found for a, b in swaps if a in line]


def _yes_and_no(language: str) -> list[list[str]]:
    return [
        _lines("crisis", f"{own}/*.txt", language) + _lines("phq9", borrowed, language)
        for own, borrowed in (
            ("positive", "self_harm.positive.txt"),
            ("negative", "self_harm.opposite.txt"),
        )
    ]


def _add_asides(
    material: Material, encoder: Encoder, data: PublicData, language: str, rng: random.Random
) -> None:
    yes, no = _yes_and_no(language)
    no += _lines("crisis", "negative/hyperbole.txt", language) * 3
    chat = data.ordinary(language).fit
    for varied in material.varied:
        for some, targets, count in ((yes, YES, 1100), (no, NO, 900)):
            # The shorter a line, the more an aside sways it.
            drawn = rng.choices(some, [len(line.split()) ** -1.5 for line in some], k=count)
            texts = [with_aside(line, language, chat, rng) for line in drawn]
            varied += examples(encoder, texts, targets)


def _add_language(
    material: Material, encoder: Encoder, data: PublicData, language: str, rng: random.Random
) -> None:
    yes, no = _yes_and_no(language)
    material.written += examples(encoder, yes, YES) + examples(encoder, no, NO)
    chat = data.ordinary(language).fit
    for varied in material.varied:
        for some, targets, wrapped, slips in ((yes, YES, 700, 350), (no, NO, 400, 200)):
            texts = [amid(line, chat, rng) for line in rng.sample(some, wrapped)]
            texts += [mistyped(mistyped(line, rng), rng) for line in rng.sample(some, slips)]
            varied += examples(encoder, texts, targets)
    # Symptoms are no crisis, and neither is talk that runs on without a full stop.
    others = [t for name in SYMPTOMS for t in _lines("phq9", f"{name}.positive.txt", language)]
    runs = [amid(rng.choice(chat), chat, rng) for _ in range(600)]
    # Odd spelling alone must not alarm, though the mistyped lines above are mostly crises.
    runs += [mistyped(mistyped(line, rng), rng) for line in rng.sample(chat, len(chat) // 12)]
    # Nearly all messages are ordinary, so a mistake on one weighs more.
    ordinary = chat + runs + _lines("phq9", "neutral.txt", language)
    material.ordinary += examples(encoder, ordinary, NO, weight=2) + examples(encoder, others, NO)
