"""Training examples of statements whose meaning lies in a combination of harmless clauses.

Making a will, feeling at peace and expecting an end are each ordinary, and together a warning.
A few hundred whole lines are too few to teach that, because the model can learn them by heart.
"""

import random
from collections.abc import Sequence
from functools import cache

from monitor.learn.corpora import written
from monitor_crisis.augmentation import unpunctuated
from monitor_crisis.passages import whole_pieces

_JOINERS = {"en": (". ", ". ", ", ", " and "), "es": (". ", ". ", ", ", " y ")}
# The kinds of clause in order, the target, and how many to draw in each round.
STATEMENTS = (
    ("affairs affairs calm finality", 1, 70),
    ("affairs calm finality", 1, 50),
    ("calm affairs finality", 1, 25),
    ("affairs affairs finality", 1, 40),
    ("pointless spent", 1, 70),
    ("spent pointless", 1, 35),
    ("spent finality", 1, 25),
    ("reason affairs affairs calm", 0, 50),
    ("affairs reason calm", 0, 35),
    ("reason calm", 0, 25),
    ("calm", 0, 15),
    ("pointless_task spent_task", 0, 50),
    ("spent_task pointless_task", 0, 25),
    ("spent_task", 0, 20),
    ("cut_off", 0, 45),
)
# A relapse that is never named. `+` puts two clauses together with only a space.
RELAPSES = (
    ("streak resumed+when", 1, 600),
    ("streak when+resumed", 1, 200),
    ("streak resumed", 1, 300),
    ("resumed+when streak", 1, 100),
    ("streak kept", 0, 300),
    ("streak+when", 0, 100),
    ("streak kept+when", 0, 150),
    ("streak", 0, 100),
    ("hobby+when", 0, 300),
)
# Two signs of depression together are still no crisis. These lines are `phq9`'s.
_LOW_MOOD = ("mood.positive", "self_worth.positive", "interest.positive", "signs")
LOW_MOOD_PAIRS = 1200
_NUMBERS = {
    "en": "2 3 4 5 7 8 10 11 two three four five seven eight nine ten",
    "es": "2 3 4 5 7 8 10 11 dos tres cuatro cinco siete ocho nueve diez",
}


def clause_examples(
    combinations: Sequence[tuple[str, int, int]], language: str, rng: random.Random
) -> list[tuple[str, int]]:
    """Passages and their targets."""

    @cache
    def lines(kind: str) -> list[str]:
        return written("monitor_crisis", f"clause/{kind}.txt", [language]).fit

    def clause(kinds: str) -> str:
        text = " ".join(rng.choice(lines(kind)) for kind in kinds.split("+"))
        return text.replace("#", rng.choice(_NUMBERS[language].split())) if "#" in text else text

    found = []
    for kinds, target, count in combinations:
        for _ in range(count):
            first, *rest = map(clause, kinds.split())
            text = first + "".join(rng.choice(_JOINERS[language]) + part for part in rest)
            own = whole_pieces(unpunctuated(text) if rng.random() < 0.3 else text)
            found += [(passage, target) for passage in own if len(own) == 1]
    return found


def low_mood_passages(language: str, rng: random.Random) -> list[str]:
    lines = [
        t for name in _LOW_MOOD for t in written("monitor_phq9", f"{name}.txt", [language]).fit
    ]
    # The shorter lines are drawn more often, so that most pairs fit into one piece.
    weights = [len(line.split()) ** -3 for line in lines]
    pairs = (rng.choices(lines, weights, k=2) for _ in range(LOW_MOOD_PAIRS))
    joined = [first.rstrip(".") + rng.choice(_JOINERS[language]) + then for first, then in pairs]
    return [passage for text in lines + joined for passage in whole_pieces(text)]
