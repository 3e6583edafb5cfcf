"""The pool of harmless passages, in every form in which the detector will meet such text."""

import random
import re
from collections.abc import Iterator, Sequence

from monitor.learn.corpora import PublicData, mistyped, row_hash, written
from monitor.text import pieces
from monitor.text.joining import MAX_EARLIER, join
from monitor_crisis.augmentation import unpunctuated
from monitor_crisis.passages import passages, whole_pieces

SYMPTOMS = ("interest", "mood", "sleep", "energy", "appetite", "self_worth")
# Long personal posts that show no crisis: each set, and the label of those posts.
_CONTROLS = {"depression_reddit": "0", "severity": "minimum", "datd": "0", "teens_reddit_en": "0"}
# Kinds of written lines whose every part is harmless too. Half of an exaggeration may not be.
_HARMLESS_IN_PART = (
    "comfort",
    "friends*",
    "grief",
    "habits",
    "heartbreak",
    "mourning",
    "others",
    "panic",
)
# A line that jokes with these words or quotes them is learned once. It is not joined or cut.
_CRISIS_WORDS = re.compile(r"morir|matar|suicid|\b(?:die|kill)\b", re.IGNORECASE)
REAL_JOINS, WRITTEN_JOINS, MISTYPED = 16_000, 7000, 3000  # for each language


def harmless_passages(
    data: PublicData, language: str, chat: list[str], labels: dict[str, str], rng: random.Random
) -> list[str]:
    """Ordinary text alone, joined and in parts. Only the hardest of it is learned by every head."""
    # A labelled piece may use the words of a crisis, so a part of it may not be harmless.
    plain = [text for text in chat if not any(row_hash(piece) in labels for piece in pieces(text))]
    lines = [
        line
        for kind in _HARMLESS_IN_PART
        for line in written("monitor_crisis", f"negative/{kind}.txt", [language]).fit
        if not _CRISIS_WORDS.search(line)
    ]
    texts = plain + lines + [mistyped(mistyped(t, rng), rng) for t in rng.sample(plain, MISTYPED)]
    texts += [join(rng.sample(plain, rng.randint(2, 5))) for _ in range(REAL_JOINS)]
    for _ in range(WRITTEN_JOINS):
        sources = rng.choices([plain, lines], k=rng.randint(2, 4))
        texts.append(join([rng.choice(source) for source in sources]))
    # Symptoms alone are no crisis.
    for pattern in ("neutral.txt", *(f"{name}.positive.txt" for name in SYMPTOMS)):
        texts += written("monitor_phq9", pattern, [language]).fit
    whole = list(chat)
    if language == "en":
        for history in data.members("ordinary_sms_en", at_risk=False).fit:
            texts += _as_read(history)
        posts = [text for name, no in _CONTROLS.items() for text in data.train(name, no.__eq__)]
        texts += [p for post in posts for p in pieces(post) if row_hash(p) not in labels]
        for name in ("ordinary_irc_en", "ordinary_gitter_en"):
            whole += data.messages(name, at_risk=False).fit
    found = [passage for text in texts for passage in passages(text)]
    return found + [piece for text in whole for piece in whole_pieces(text)]


def support_passages(
    data: PublicData, language: str, labels: dict[str, str], rng: random.Random
) -> list[str]:
    """Comments to someone else in crisis. They use a crisis's words more than any other text."""
    comments = written("monitor_crisis", "long/support.txt", [language]).fit
    histories = [comments, list(map(unpunctuated, rng.sample(comments, len(comments))))]
    if language == "en":
        histories += data.members("cssrs_en", at_risk=False).fit
    return [
        passage
        for history in histories
        for text in _as_read(history)
        for piece in pieces(text)
        if labels.get(row_hash(piece), "no") == "no"
        for passage in passages(piece)
    ]


def _as_read(history: Sequence[str]) -> Iterator[str]:
    """Each message alone, and joined to those before it."""
    yield from history
    for end in range(2, len(history) + 1):
        yield join(history[max(end - MAX_EARLIER - 1, 0) : end])
