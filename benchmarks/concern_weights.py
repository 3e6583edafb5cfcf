"""Fits the default policy's weights on training members: python benchmarks/concern_weights.py DATA

The members are composed from held-out training text, or are cssrs_en's held-out training members.
"""

import random
from collections.abc import Mapping, Sequence
from itertools import product
from math import inf
from statistics import fmean

from common import data_argument, heading, row
from members import MONTH, Member, composed, recorded, recorder, without_urgent
from monitor import LANGUAGES, Row
from monitor.learn.corpora import PublicData
from monitor.learn.histories import Period, TrainingPart, pools
from monitor_policies.evidence import EvidenceSettings

DETECTORS = ("phq9", "longformer", "pgnlc")
WEIGHTS = (0, 0.3, 0.6, 1.0)
TOTAL_WEIGHT = 2  # at most, so that reviews never outweigh two clear signs
MEMBERS, ORDINARY_MEMBERS = 100, 200
MIDPOINTS = (0.5, 0.8, 0.9)
BUDGETS = {"ordinary": 0.01, "stressed": 0.03}  # the share of such members that may be alerted
NEGLIGIBLE = 0.005  # a detector must raise the gain by this much to keep its weight
Groups = Mapping[str, tuple[bool, Sequence[Member]]]  # whether its members are at risk, and they
Choice = tuple[float, tuple[float, ...]]  # a midpoint, and each detector's weight


def shares_alerted(groups: Groups, choice: Choice) -> dict[str, float]:
    settings = EvidenceSettings(
        review_midpoints=dict.fromkeys(DETECTORS, choice[0]),
        review_weights=dict(zip(DETECTORS, choice[1], strict=True)),
    )
    return {
        name: fmean(bool(member.first_alert(settings)) for member in members)
        for name, (_, members) in groups.items()
    }


def gain(groups: Groups, shares: Mapping[str, float]) -> float:
    """The mean share alerted of those at risk, less that of the others, if it keeps the budgets."""
    if any(
        shares[name] > most for kind, most in BUDGETS.items() for name in shares if kind in name
    ):
        return -inf
    found, false = ([shares[n] for n in groups if groups[n][0] == own] for own in (True, False))
    return fmean(found) - fmean(false)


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
                    members = recorded(run, composed(own.talk, [period], MEMBERS))
                    groups[f"{language}, {name}"] = at_risk, members
                talk = {str(n): rng.sample(own.talk, 1000) for n in range(ORDINARY_MEMBERS)}
                users = {user: [Row(user, None, text) for text in talk[user]] for user in talk}
                groups[f"{language}, ordinary"] = False, recorded(run, users)
    return groups


def main() -> None:
    groups = training_groups(TrainingPart(PublicData(data_argument().folder), "tune"))
    grid = (own for own in product(WEIGHTS, repeat=len(DETECTORS)) if sum(own) <= TOTAL_WEIGHT)
    shares = {own: shares_alerted(groups, own) for own in product(MIDPOINTS, grid)}
    midpoint, best = max(
        shares, key=lambda own: gain(groups, shares[own]) - NEGLIGIBLE * sum(map(bool, own[1]))
    )
    without = [(*best[:n], 0, *best[n + 1 :]) for n in range(len(DETECTORS))]
    heading(f"{', '.join(DETECTORS)}, with a midpoint of {midpoint}", "Gain", *groups)
    for weights in dict.fromkeys([best, *without, (0,) * len(DETECTORS)]):
        own = shares[midpoint, weights]
        row(weights, f"{gain(groups, own):.3f}", *(f"{share:.1%}" for share in own.values()))


if __name__ == "__main__":
    main()
