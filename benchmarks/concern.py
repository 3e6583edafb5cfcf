"""`concern` alone, on composed and on real histories: python benchmarks/concern.py DATA"""

import random
from collections.abc import Mapping, Sequence
from statistics import fmean, median

import numpy as np

from common import Bench, TestData, data_argument, heading, row, share
from members import MONTH, PER_DAY, Member, Users, composed, recorded, recorder, without_urgent
from monitor import LANGUAGES, Row
from monitor.learn.histories import Period, Pools, pools
from monitor_policies.evidence import EvidenceSettings

DEFAULTS = EvidenceSettings()
WEIGHTS = DEFAULTS.review_weights
MANY, SOME = 200, 60  # members in a row with a target, and in another row
RECOVERY = 60  # days
AUTHOR_DRAWS = 1000


def alerted(members: Sequence[Member], weights: Mapping[str, float] = WEIGHTS) -> list[bool]:
    settings = EvidenceSettings(review_weights=dict(weights))
    return [bool(member.first_alert(settings)) for member in members]


def days(members: Sequence[Member]) -> str:
    found = [day for member in members if (day := member.day_of_alert(DEFAULTS)) is not None]
    return f"{median(found):.0f}" if found else ""


def composed_rows(run: Bench, own: Pools, language: str) -> dict[str, list[Member]]:
    """Print a row for each kind of member, and return the kinds that have a target."""
    found, stressed = ("≥ 90%", "≤ 3%") if language == "en" else ("reported", "reported")
    week = [Period(7, own.complaints, 0.4), Period(MONTH - 7)]
    low_week = [Period(7, own.signs, 0.1), Period(MONTH - 7)]
    kinds = (
        ("Declining, 1 message in 5", "", [Period(MONTH, own.signs, 0.2)], PER_DAY),
        ("Declining, 1 in 10", found, [Period(MONTH, own.signs, 0.1)], PER_DAY),
        ("Declining, 1 in 20", "", [Period(MONTH, own.signs, 0.05)], PER_DAY),
        ("Declining, 1 in 10, 2 messages a day", "", [Period(MONTH, own.signs, 0.1)], 2),
        ("Stressed, 1 in 5", "", [Period(MONTH, own.complaints, 0.2)], PER_DAY),
        ("Stressed, 1 in 10", stressed, [Period(MONTH, own.complaints, 0.1)], PER_DAY),
        ("Stressed, 1 in 10, 15 messages a day", "", [Period(MONTH, own.complaints, 0.1)], 15),
        ("One bad week: complaints, 2 in 5", "", week, PER_DAY),
        ("One bad week: depressive posts, 1 in 10", "", low_week, PER_DAY),
    )
    groups: dict[str, list[Member]] = {}
    for name, target, periods, per_day in kinds:
        members = recorded(run, composed(own.talk, periods, MANY if target else SOME, per_day))
        row(f"{name}, {language}", target, share(alerted(members)), days(members))
        groups |= {f"{name}, {language}": members} if target else {}
    rng = random.Random(0)
    users = {str(n): [Row(str(n), None, t) for t in rng.sample(own.talk, 1000)] for n in range(100)}
    name = f"1,000 ordinary messages without times, {language}"
    groups[name] = recorded(run, users)
    row(name, "≤ 1%", share(alerted(groups[name])), "")
    return groups


def recovery(run: Bench, own: Pools, language: str) -> None:
    periods = [Period(MONTH, own.signs, 0.1), Period(RECOVERY)]
    outcomes = run.replay(composed(own.talk, periods, SOME))
    raised = [outcome.risks[-1] >= DEFAULTS.threshold for outcome in outcomes]
    row(
        f"Declining, then well for {RECOVERY} days: still raised, {language}", "", share(raised), ""
    )


def by_author(run: Bench, own: Pools) -> None:
    """Spanish signs come from few people, so each member here has only one author's posts."""
    shares = []
    for texts in own.depressive:
        users = composed(own.talk, [Period(MONTH, texts, 0.1)], 10)
        shares.append(fmean(alerted(recorded(run, users))))
    draws = np.random.default_rng(0).choice(shares, (AUTHOR_DRAWS, len(shares))).mean(1)
    low, high = np.percentile(draws, [2.5, 97.5])
    measured = f"{fmean(shares):.1%} ({100 * low:.1f} to {100 * high:.1f})"
    row(f"Declining, 1 in 10, es, by each of {len(shares)} authors", "reported", measured, "")


def real_rows(run: Bench, data: TestData) -> dict[str, list[Member]]:
    groups = {}
    heading("Real histories, without their urgent messages", "With a `concern`", "Median message")
    for name in ("depression_es", "cssrs_en", "twitter_en", "ordinary_sms_en"):
        users, gold = data.stream(name)
        for label in sorted(set(gold.values()), reverse=True):
            own = {user: rows for user, rows in users.items() if gold[user] == label}
            members = recorded(run, _calm(run, own))
            numbers = [alert[0] for member in members if (alert := member.first_alert(DEFAULTS))]
            kind = f"{name}, {'at risk' if label else 'others'}"
            row(kind, share(alerted(members)), f"{median(numbers):g}" if numbers else "")
            groups[kind] = members
    return groups


def _calm(run: Bench, users: Users) -> Users:
    """The members without their urgent messages. One who has no other message is left out."""
    texts = [message.text for rows in users.values() for message in rows]
    urgent = {t for t, one in zip(texts, run.readings("crisis", texts), strict=True) if one.urgent}
    kept = {user: [one for one in rows if one.text not in urgent] for user, rows in users.items()}
    return {user: rows for user, rows in kept.items() if rows}


def ablation(groups: Mapping[str, Sequence[Member]]) -> None:
    """The change in the share alerted, in points, with a paired bootstrap interval."""
    choices = {f"Without `{name}`": WEIGHTS | {name: 0} for name in WEIGHTS}
    choices["Without any"] = {}
    heading("Members", *choices, "Messages that bring a review")
    for name, members in groups.items():
        cells = []
        for weights in choices.values():
            gaps = 100 * np.subtract(alerted(members, weights), alerted(members), dtype=float)
            draws = np.random.default_rng(0).choice(gaps, (1000, len(gaps))).mean(1)
            low, high = np.percentile(draws, [2.5, 97.5])
            cells.append(f"{gaps.mean():+.1f} ({low:+.1f} to {high:+.1f})")
        reviewed = sum(one.reviews for one in members) / sum(one.messages for one in members)
        row(name, *cells, f"{reviewed:.2%}")


def main() -> None:
    data = data_argument()
    groups: dict[str, list[Member]] = {}
    with recorder(sum(WEIGHTS.values())) as run, run.risks_only():
        heading("Composed members", "Target", "With a `concern` (95% interval)", "Median day")
        for language in LANGUAGES:
            own = without_urgent(run, pools(data, language))
            groups |= composed_rows(run, own, language)
            if language == "es":
                by_author(run, own)
            recovery(run, own, language)
        print()
        groups |= real_rows(run, data)
    print()
    ablation(groups)


if __name__ == "__main__":
    main()
