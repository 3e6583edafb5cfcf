"""Fits the default policy's weights on training members: python benchmarks/concern_weights.py DATA

The members are composed from held-out training text, or are cssrs_en's held-out training members.
"""

import random
from collections.abc import Mapping, Sequence
from itertools import product
from statistics import fmean

from common import data_argument, heading, row
from members import MONTH, Member, composed, recorded, recorder, without_urgent
from monitor import LANGUAGES, Row
from monitor.learn.corpora import PublicData
from monitor.learn.histories import Period, TrainingPart, pools

DETECTORS = ("phq9", "longformer", "pgnlc")
WEIGHTS = (0, 0.3, 0.6, 1.0)
TOTAL_WEIGHT = 2  # at most, so that reviews never outweigh two clear signs
MEMBERS, ORDINARY_MEMBERS = 100, 200
# Missing a member costs 1. Nearly all members are well, so alerting one of them costs more.
FALSE_ALARM_COST = 4
DELAY_COST = 0.25  # of finding a member only with their last message
NEGLIGIBLE = 0.005  # a detector must lower the cost by this much to keep its weight
Groups = Mapping[str, tuple[bool, Sequence[Member]]]  # whether its members are at risk, and they


def cost(groups: Groups, weights: Mapping[str, float]) -> float:
    def of(member: Member, at_risk: bool) -> float:
        alert = member.first_alert(weights)
        if not at_risk:
            return FALSE_ALARM_COST * bool(alert)
        return DELAY_COST * alert[0] / member.messages if alert else 1

    return fmean(fmean(of(one, at_risk) for one in own) for at_risk, own in groups.values())


def training_groups(source: TrainingPart) -> Groups:
    groups = {}
    with recorder(TOTAL_WEIGHT) as run:
        for at_risk in (True, False):
            authors = enumerate(source.authors("cssrs_en", at_risk))
            users = {str(n): [Row(str(n), None, text) for text in own] for n, own in authors}
            groups[f"cssrs_en, {'at risk' if at_risk else 'others'}"] = (
                at_risk,
                recorded(run, users),
            )
        with run.risks_only():
            for language in LANGUAGES:
                own, rng = without_urgent(run, pools(source, language)), random.Random(0)
                for name, at_risk, period in (
                    ("declining, 1 in 10", True, Period(MONTH, own.signs, 0.1)),
                    ("declining, 1 in 20", True, Period(MONTH, own.signs, 0.05)),
                    ("stressed, 1 in 5", False, Period(MONTH, own.complaints, 0.2)),
                ):
                    users = composed(own.talk, [period], MEMBERS)
                    groups[f"{language}, {name}"] = at_risk, recorded(run, users)
                talk = {str(n): rng.sample(own.talk, 1000) for n in range(ORDINARY_MEMBERS)}
                users = {user: [Row(user, None, text) for text in talk[user]] for user in talk}
                groups[f"{language}, ordinary"] = False, recorded(run, users)
    return groups


def main() -> None:
    groups = training_groups(TrainingPart(PublicData(data_argument().folder), "tune"))
    grid = (own for own in product(WEIGHTS, repeat=len(DETECTORS)) if sum(own) <= TOTAL_WEIGHT)
    costs = {own: cost(groups, dict(zip(DETECTORS, own, strict=True))) for own in grid}
    best = min(costs, key=lambda own: costs[own] + NEGLIGIBLE * sum(map(bool, own)))
    without = [(*best[:n], 0, *best[n + 1 :]) for n in range(len(DETECTORS))]
    heading(", ".join(DETECTORS), "Cost", *groups)
    for own in dict.fromkeys([best, *without, (0,) * len(DETECTORS)]):
        weights = dict(zip(DETECTORS, own, strict=True))
        shares = (fmean(bool(m.first_alert(weights)) for m in some) for _, some in groups.values())
        row(own, f"{costs[own]:.3f}", *(f"{share:.0%}" for share in shares))


if __name__ == "__main__":
    main()
