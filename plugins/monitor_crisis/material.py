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
    varied: list[list[Example]] = field(default_factory=list)  # by epoch: mistyped, or amid talk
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


def _add_language(
    material: Material, encoder: Encoder, data: PublicData, language: str, rng: random.Random
) -> None:
    def lines(plugin: str, pattern: str) -> list[str]:
        found = written(f"monitor_{plugin}", pattern, [language]).fit
        swaps = _PLAINER.items()
        return found + [line.replace(a, b) for line in found for a, b in swaps if a in line]

    yes = lines("crisis", "positive/*.txt") + lines("phq9", "self_harm.positive.txt")
    no = lines("crisis", "negative/*.txt") + lines("phq9", "self_harm.opposite.txt")
    material.written += examples(encoder, yes, YES) + examples(encoder, no, NO)
    chat = data.ordinary(language).fit
    for varied in material.varied:
        for some, targets, wrapped, slips in ((yes, YES, 700, 350), (no, NO, 400, 200)):
            texts = [amid(line, chat, rng) for line in rng.sample(some, wrapped)]
            texts += [mistyped(mistyped(line, rng), rng) for line in rng.sample(some, slips)]
            varied += examples(encoder, texts, targets)
    # Symptoms are no crisis, and neither is talk that runs on without a full stop.
    others = [line for name in SYMPTOMS for line in lines("phq9", f"{name}.positive.txt")]
    runs = [amid(rng.choice(chat), chat, rng) for _ in range(600)]
    # Odd spelling alone must not alarm, though the mistyped lines above are mostly crises.
    runs += [mistyped(mistyped(line, rng), rng) for line in rng.sample(chat, len(chat) // 12)]
    # Nearly all messages are ordinary, so a mistake on one weighs more.
    ordinary = chat + runs + lines("phq9", "neutral.txt")
    material.ordinary += examples(encoder, ordinary, NO, weight=2) + examples(encoder, others, NO)
