"""Training examples of statements whose meaning lies in a combination of harmless clauses.

Making a will, feeling at peace and expecting an end are each ordinary, and together a warning.
A few hundred whole lines are too few to teach that, because the model can learn them by heart.
"""

import random

from monitor.learn.corpora import written
from monitor_crisis.augmentation import unpunctuated
from monitor_crisis.passages import whole_pieces

_JOINERS = {"en": (". ", ". ", ", ", " and "), "es": (". ", ". ", ", ", " y ")}
# The kinds of clause in order, the target, and how many to draw in each round.
_COMBINATIONS = (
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


def clause_examples(language: str, rng: random.Random) -> list[tuple[str, int]]:
    """Passages and their targets."""
    names = {kind for kinds, _, _ in _COMBINATIONS for kind in kinds.split()}
    clauses = {n: written("monitor_crisis", f"clause/{n}.txt", [language]).fit for n in names}
    found = []
    for kinds, target, count in _COMBINATIONS:
        for _ in range(count):
            first, *rest = (rng.choice(clauses[kind]) for kind in kinds.split())
            text = first + "".join(rng.choice(_JOINERS[language]) + clause for clause in rest)
            own = whole_pieces(unpunctuated(text) if rng.random() < 0.3 else text)
            found += [(passage, target) for passage in own if len(own) == 1]
    return found
