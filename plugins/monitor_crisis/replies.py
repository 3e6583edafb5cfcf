"""Training examples of a short answer read with its question, combined from written parts."""

import random
from collections.abc import Sequence

from monitor.learn.corpora import written
from monitor_crisis.augmentation import unpunctuated
from monitor_crisis.passages import reply_passages

ANSWER_WORDS = 12
LOOK_ALIKES = 300  # held-out combinations of each kind, for the threshold
# The kind of question, the kind of answer, the target, and how many to draw in each round.
_COMBINATIONS = (
    ("risk_questions", "yes", 1, 330),
    ("risk_questions", "no", 0, 200),
    ("risk_questions", "neither", 0, 70),
    ("risk_questions", "chat", 0, 40),
    ("safety_questions", "no", 1, 90),
    ("safety_questions", "yes", 0, 70),
    ("safety_questions", "neither", 0, 20),
    ("other_questions", "yes", 0, 220),
    ("other_questions", "no", 0, 70),
    ("crises", "me_too", 1, 110),
    ("crises", "support", 0, 200),
    ("crises", "chat", 0, 70),
    ("crises", "no", 0, 30),
    ("harmless", "me_too", 0, 130),
    ("harmless", "yes", 0, 50),
    ("chat", "yes", 0, 60),
    ("chat", "me_too", 0, 30),
    ("chat", "chat", 0, 100),
)


def reply_examples(language: str, chat: Sequence[str], rng: random.Random) -> list[tuple[str, int]]:
    """Passages and their targets. A reply to someone else's crisis is not the member's own."""

    def lines(pattern: str) -> list[str]:
        return written("monitor_crisis", f"{pattern}.txt", [language]).fit

    kinds = {kind: lines(f"reply/{kind}") for row in _COMBINATIONS for kind in row[:2]}
    kinds["chat"] = list(chat)
    kinds["crises"] = (
        lines("positive/direct") + lines("positive/indirect") + lines("positive/relapse")
    )
    kinds["harmless"] = lines("negative/*")
    pairs = [
        (rng.choice(kinds[asked]), rng.choice(kinds[said]), target)
        for asked, said, target, count in _COMBINATIONS
        for _ in range(count)
    ]
    for name, target in (("crisis_pairs", 1), ("harmless_pairs", 0)):
        split = (line.partition(" | ") for line in lines(f"reply/{name}"))
        pairs += [(question, answer, target) for question, _, answer in split]
    found = []
    for question, answer, target in pairs:
        asked = unpunctuated(question) if rng.random() < 0.2 else question
        if rng.random() < 0.15:
            asked = f"{' '.join(rng.choice(chat).split()[:10])}. {asked}"
        own = reply_passages(asked, " ".join(answer.split()[:ANSWER_WORDS]))
        found += [(passage, target) for passage in own if len(own) == 1]
    return found


def ordinary_replies(
    language: str, chat: Sequence[str], count: int, rng: random.Random
) -> list[list[str]]:
    """The passages of ordinary messages, each with a short answer that is drawn at random."""
    kinds = ("yes", "no", "me_too")
    stock = [
        a for kind in kinds for a in written("monitor_crisis", f"reply/{kind}.txt", [language]).fit
    ]
    short = [text for text in chat if len(text.split()) <= ANSWER_WORDS]
    answers = (rng.choice(stock if rng.random() < 0.3 else short) for _ in range(count))
    return [reply_passages(rng.choice(chat), answer) for answer in answers]


def look_alike_replies(language: str, rng: random.Random) -> list[list[str]]:
    """The passages of held-out harmless answers to a crisis, or to a question about one."""

    def lines(pattern: str) -> list[str]:
        return written("monitor_crisis", f"{pattern}.txt", [language]).tune

    kinds = (("reply/risk_questions", "reply/no"), ("positive/direct", "reply/support"))
    pairs = [line.split(" | ", 1) for line in lines("reply/harmless_pairs")]
    for questions, answers in (map(lines, own) for own in kinds):
        pairs += [[rng.choice(questions), rng.choice(answers)] for _ in range(LOOK_ALIKES)]
    return [reply_passages(*pair) for pair in pairs]
