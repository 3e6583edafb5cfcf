"""Training examples in the form in which a reviewer meets a member: their few saddest messages."""

import random
from collections.abc import Sequence

from monitor.learn.corpora import with_random_emoji, written
from monitor.learn.histories import TrainingPart, pools, unhappy
from monitor.learn.supervised import Labelled
from monitor.text import pieces

SIZES = (1, 2, 2, 3, 3, 4, 6)  # messages in a sample
OTHER_SHARE = 0.25  # of the messages of someone at risk, those that are only complaints
_SAD = {"sadness", "disappointment", "grief", "nervousness", "remorse"}


def review_samples(source: TrainingPart, count: int, rng: random.Random) -> Labelled[list[str]]:
    """Four times `count` composed members, half of them at risk (1), and `count` of cssrs_en's."""
    english, spanish = pools(source, "en"), pools(source, "es")

    def lines(name: str) -> list[str]:
        return list(getattr(written("monitor_phq9", name, ["es"]), source.part))

    sad = source.texts("everyday_reddit_en", _SAD.__contains__)
    ideation = source.texts("suicide_es", "1".__eq__)
    # Each kind of text is drawn from equally often, however much there is of it.
    by_language = (
        ([english.signs], [english.complaints, sad]),
        (
            [spanish.signs, ideation, lines("signs.txt")],
            [spanish.complaints, unhappy(spanish.talk), lines("complaints.txt")],
        ),
    )

    def drawn(kinds: Sequence[Sequence[str]]) -> str:
        return with_random_emoji(rng.choice(rng.choice(kinds)), rng)

    samples: list[tuple[list[str], int]] = []
    for signs, others in by_language:
        for size in rng.choices(SIZES, k=count):
            rest = [others if rng.random() < OTHER_SHARE else signs for _ in range(size - 1)]
            samples.append((rng.sample([drawn(kinds) for kinds in (signs, *rest)], size), 1))
            samples.append(([drawn(others) for _ in range(size)], 0))
    for at_risk in (True, False):
        for history in rng.choices(source.authors("cssrs_en", at_risk), k=count // 2):
            posts = rng.sample(history, min(rng.choice(SIZES[:4]), len(history)))
            samples.append(([" ".join(pieces(post)[:3]) for post in posts], int(at_risk)))
    return Labelled([messages for messages, _ in samples], [label for _, label in samples])
