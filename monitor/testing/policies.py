"""The conformance checks for policies."""

import random
from datetime import UTC, datetime, timedelta

from monitor.engine.child import Runner
from monitor.plugin_api.detection import Policy, Settings
from monitor.plugin_api.results import Assessment, Entry, Reading, Window
from monitor.testing.rules import require, rule

START = datetime(2026, 1, 1, tzinfo=UTC)


def _random_window(rng: random.Random, lookback: int) -> Window:
    """Build a random window, which may have times, a verdict, reviews and unread messages."""
    size, timed = rng.choice([1, 2, 5, 30, 1000]), rng.random() < 0.5
    scores = [rng.choice([None, 0.0, 1.0, rng.random()]) for _ in range(size)]
    judged = rng.choice([0, 0, rng.randint(0, size)])
    entries = tuple(
        Entry(
            n + 1,
            START + timedelta(hours=7 * n) if timed else None,
            str(rng.randrange(2 * size)),
            {} if score is None else {"any": Reading(score)},
            n < judged,
        )
        for n, score in enumerate(scores)
    )
    assessments = tuple(Assessment(score) for score in scores[judged:] if score is not None)
    return Window(
        entries,
        {"any": assessments[-lookback:]} if assessments and lookback else {},
        {"reviewer": Assessment(rng.random())} if rng.random() < 0.2 else {},
        "support" if rng.random() < 0.3 else "general",
    )


def check_policy(cls: type[Policy], settings: Settings) -> None:
    policy, rng = cls(settings), random.Random(0)
    runner = Runner({"one": policy, "other": cls(settings)})
    windows = [_random_window(rng, policy.lookback) for _ in range(100)]
    with rule("range"):
        decisions = runner.decide("one", windows)
    require(
        decisions == runner.decide("other", windows[::-1])[::-1],
        "determinism: a decision depends on more than its window",
    )
    if cls.cuts_risk:
        threshold = dict(settings)["threshold"]
        lower = Runner({"one": cls(settings.model_copy(update={"threshold": threshold / 2}))})
        for window, usual, other in zip(
            windows, decisions, lower.decide("one", windows), strict=True
        ):
            follows_threshold = not window.unjudged or bool(usual.level) == (
                usual.score >= threshold
            )
            require(
                follows_threshold and usual.score == other.score,
                "cuts_risk: the threshold must decide the level, and must not change the risk",
            )
