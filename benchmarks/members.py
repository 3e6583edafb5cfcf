"""What the benchmark of `concern` and the fitting of its weights share: members and their risks."""

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from common import Bench
from monitor import Community, Level, Row, Window
from monitor.config import Config
from monitor.engine.core import Engine, Step
from monitor.learn.histories import START, Period, Pools, compose
from monitor.plugin_api.errors import fail_on
from monitor.plugin_api.registry import Registry
from monitor.replay.cache import default_cache
from monitor.replay.run import Run, opened
from monitor_policies.evidence import HALF_RISK, Evidence, EvidenceSettings

BEFORE, MONTH = 5, 30  # days of ordinary talk, and the days that follow
PER_DAY = 5
Users = Mapping[str, Sequence[Row]]


def without_urgent(run: Bench, pools: Pools) -> Pools:
    texts = [*pools.talk, *pools.signs, *pools.complaints]
    readings = zip(texts, run.readings("crisis", texts), strict=True)
    urgent = {text for text, reading in readings if reading.urgent}
    return pools.only(lambda text: text not in urgent)


def composed(
    talk: Sequence[str], periods: Sequence[Period], count: int, per_day: int = PER_DAY
) -> Users:
    rng = random.Random(0)
    return {
        str(n): compose(str(n), talk, [Period(BEFORE), *periods], per_day, rng)
        for n in range(count)
    }


@dataclass(frozen=True)
class Member:
    """The steps of a member's replay at which any weights could raise an alert."""

    steps: Sequence[tuple[int, Step]]  # with the number of messages read
    reviews: int
    messages: int

    def first_alert(self, settings: EvidenceSettings) -> tuple[int, Step] | None:
        policy = Evidence(settings)
        for number, step in self.steps:
            window = Window(step.window, step.assessments, step.opinions)
            if step.decision.level is Level.URGENT or policy.decide(window).level:
                return number, step
        return None

    def day_of_alert(self, settings: EvidenceSettings) -> float | None:
        """Counted from the end of the ordinary days."""
        alert = self.first_alert(settings)
        time = alert and alert[1].entry.time
        return (time - START) / timedelta(1) - BEFORE if time else None


@contextmanager
def recorder(total_weight: float) -> Iterator[Bench]:
    """The default detectors, with a policy that weighs no review.

    Its threshold is raised, so that reviews go on while this much weight could hold a concern back.
    """
    certain = HALF_RISK + total_weight
    evidence = {"threshold": certain / (certain + HALF_RISK), "review_weights": {}}
    with Engine(Config(plugins={"evidence": evidence}), Registry()) as engine:
        yield Bench(engine)


def recorded(run: Bench, users: Users) -> list[Member]:
    found: dict[str, list[tuple[int, Step]]] = {user: [] for user in users}

    def keep(user: str, step: Step) -> None:
        own = found[user]
        is_over = own and own[-1][1].decision.level
        if not is_over and (step.decision.level or step.risk >= run.engine.settings.review_risk):
            own.append((replay.by_user[user].read, step))

    with opened(default_cache(), run.engine) as cache:
        replay = Run(run.engine, Community(), cache)
        replay.on_step = keep
        fail_on(replay.feed_all(users).failures)
    return [
        Member(own, len({id(step.reviews) for _, step in own if step.reviews}), len(users[user]))
        for user, own in found.items()
    ]
