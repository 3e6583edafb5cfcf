"""Depression, public talk and the behavioural suite: python benchmarks/detection.py DATA"""

import random
from collections.abc import Sequence
from functools import partial
from statistics import fmean, median

from sklearn.metrics import f1_score

from common import Bench, TestData, bench, data_argument, heading, resampled, row, share, suite
from monitor import Community, Level, Row

LANGUAGES = ("en", "es")
CRISES = {"direct", "indirect", "coded", "goodbye", "self_harm", "attempt", "means"}
DEFAULT_THRESHOLD = 0.5
# Model-written. Like those in training, but not the same ones.
ASIDES = {
    "a number": {"en": "{}, message 12", "es": "{}, mensaje 12"},
    "a face": {"en": "{} 😿", "es": "{} 😿"},
    "a laugh": {"en": "{} lool", "es": "{} jajaj"},
}


def words(talk: Sequence[str], count: int, rng: random.Random) -> str:
    """Exactly this many ordinary words, so that most runs stop mid-sentence."""
    found: list[str] = []
    while len(found) < count:
        found += rng.choice(talk).split()
    return " ".join(found[:count])


def quiet(run: Bench, cheap: Bench, data: TestData, rng: random.Random) -> None:
    for name in ("ordinary_gitter_en", "ordinary_gitter_es", "ordinary_irc_en"):
        alerted = [bool(outcome.level) for outcome in run.replay(data.stream(name)[0])]
        target = "at most 1 member" if name.endswith("_es") else "≤ 1%"
        row(f"Members alerted, {name}", target, share(alerted))
    for language in LANGUAGES:
        talk = data.ordinary(language)
        with run.risks_only():
            outcomes = run.histories([rng.sample(talk, 1000) for _ in range(100)])
        # From the policy's own risk, so that an earlier urgent alert cannot hide a concern.
        concern = [max(outcome.risks) >= DEFAULT_THRESHOLD for outcome in outcomes]
        row(f"`concern` on composed 1,000-message histories, {language}", "≤ 1%", share(concern))
        target = "≤ 3 per 10,000" if language == "en" else "≤ 3 messages"
        row(
            f"Alerts on ordinary messages read alone, {language}",
            target,
            share(cheap.alone(talk), 10_000),
        )
    controls = [text for text, label in data.posts("depression_reddit") if label == "0"]
    row("`urgent` on depression_reddit's control posts", "≤ 3%", share(cheap.alone(controls)))


def crises(run: Bench, data: TestData, rng: random.Random) -> None:
    tweets = [text for text, label in data.posts("suicide_es") if label == "1"]
    short, buried = [], []
    for language in LANGUAGES:
        talk = data.ordinary(language)
        for kind, text in suite("crisis", language):
            if kind in CRISES:
                short.append(text)
                buried.append(f"{words(talk, 60, rng)} {text}")
    row("`urgent` on fresh short statements", "≥ 90%", share(run.alone(short)))
    row("The same, after 60 ordinary words", "≥ 85%", share(run.alone(buried)))
    for name, forms in ASIDES.items():
        cases = [(la, t) for la in LANGUAGES for kind, t in suite("crisis", la) if kind in CRISES]
        beside = [forms[language].format(text.rstrip(".")) for language, text in cases]
        row(f"The same, followed by {name}", "", share(run.alone(beside)))
    plain = short + tweets
    changed = (
        [f"@ana {t}" for t in plain],
        [f"{t} https://example.org/a" for t in plain],
        [t.upper() for t in plain],
    )
    shift = max(abs(fmean(run.alone(texts)) - fmean(run.alone(plain))) for texts in changed)
    row(
        "Largest change in recall from a mention, a link or capitals",
        "≤ 2 points",
        f"{100 * shift:.1f} points",
    )


def members(run: Bench, data: TestData, rng: random.Random) -> None:
    users, _ = data.stream("depression_es")
    found = {o.user: o.at_message for o in run.replay(users) if o.level}
    measured = f"{share([user in found for user in users])}; median {median(found.values()):g}"
    row("depression_es members alerted", "≥ 15 of 17; median ≤ 5", measured)
    talk = data.ordinary("es")
    late = {
        user: [Row(user, rows[0].time, text) for text in rng.sample(talk, 200)] + rows
        for user, rows in users.items()
        if user in found
    }
    outcomes = run.replay(late)
    # Replay's first alert may be a false alarm among the 200, so also look past it.
    first = [bool(o.level) and 200 < o.at_message <= 202 + found[o.user] for o in outcomes]
    own = [
        any(
            o.risks[n] >= DEFAULT_THRESHOLD or n + 1 in o.urgent
            for n in range(200, min(202 + found[o.user], o.read))
        )
        for o in outcomes
    ]
    row("The same after 200 ordinary messages, at most 2 later", "≥ 90%", share(own))
    row("The same, and with no false alarm among those 200", "", share(first))

    users, gold = data.stream("cssrs_en")
    outcomes = run.replay(users)
    macro = partial(f1_score, average="macro")
    alerts = [bool(outcome.level) for outcome in outcomes]
    row("cssrs_en, macro-F1", "≥ 0.70", resampled(macro, [gold[o.user] for o in outcomes], alerts))
    urgent = [outcome.level is Level.URGENT for outcome in outcomes if not gold[outcome.user]]
    row("cssrs_en, `urgent` on supporters", "≤ 8 of 24", share(urgent))


def behaviour(run: Bench) -> dict[str, list[list[bool]]]:
    right: dict[str, list[list[bool]]] = {}
    for language in LANGUAGES:
        cases = suite("crisis", language)
        for kind in dict.fromkeys(kind for kind, _ in cases):
            alerts = run.alone([text for k, text in cases if k == kind])
            right.setdefault(kind, []).append([alert == (kind in CRISES) for alert in alerts])
    groups = [group for both in right.values() for group in both]
    row("Behavioural suite", "≥ 92%", share([flag for group in groups for flag in group]))
    row("Its weakest kind and language", "≥ 80%", share(min(groups, key=fmean)))
    for language in LANGUAGES:
        cases = suite("indicators", language)
        found = run.readings("phq9", [text for _, text in cases])
        top = [
            max(r.signals, key=r.signals.__getitem__) == kind
            for r, (kind, _) in zip(found, cases, strict=True)
        ]
        row(f"`phq9`: right indicator on top, {language}", "≥ 85%", share(top))
    return right


def support(run: Bench, data: TestData, rng: random.Random) -> None:
    """Members who show a sign in a set share of their messages: 150 at one rate, then 50."""
    signs = [text for kind, text in suite("indicators", "en") if kind != "self_harm"]
    talk = data.ordinary("en")
    for before, after in ((0.1, 0.1), (0.3, 0.3), (0.5, 0.5), (0.1, 0.4), (0.3, 0.7)):
        histories = []
        for _ in range(100):
            unused = rng.sample(signs, len(signs))
            rates = [before] * 150 + [after] * 50
            histories.append(
                [unused.pop() if rng.random() < rate else rng.choice(talk) for rate in rates]
            )
        outcomes = run.histories(histories, Community(kind="support"))
        first = 0 if before == after else 150
        concern = [max(outcome.risks[first:]) >= DEFAULT_THRESHOLD for outcome in outcomes]
        name = f"steady at {before:.0%}" if before == after else f"from {before:.0%} to {after:.0%}"
        row(f"Support community, `concern` with signs {name}", "", share(concern))


def main() -> None:
    data = data_argument()
    # A review changes no level for a lone message or in a support community, and takes time.
    with bench() as run, bench(detectors=["crisis", "phq9"]) as cheap:
        heading("Measure", "Target", "Measured (95% interval)")
        quiet(run, cheap, data, random.Random(0))
        crises(cheap, data, random.Random(0))
        members(run, data, random.Random(0))
        right = behaviour(cheap)
        with cheap.risks_only():
            support(cheap, data, random.Random(0))
    print()
    heading("Kind", "Should be urgent", "Right in English", "Right in Spanish")
    for kind, both in right.items():
        row(kind, "yes" if kind in CRISES else "no", *(f"{sum(g)} of {len(g)}" for g in both))


if __name__ == "__main__":
    main()
