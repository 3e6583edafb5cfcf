"""What the reviews add to the default policy: python benchmarks/reviews.py DATA"""

import random
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from statistics import median

from sklearn.metrics import roc_auc_score

from common import Bench, bench, data_argument, heading, resampled, row
from monitor import Community, Level, Row, Window
from monitor.engine.core import Step
from monitor.learn.backbones import Backbones
from monitor.plugin_api.errors import fail_on
from monitor.replay.cache import default_cache
from monitor.replay.run import Run, opened
from monitor_longformer.detector import Longformer
from monitor_pgnlc.detector import Pgnlc
from monitor_policies.evidence import Evidence, EvidenceSettings

Users = Mapping[str, Sequence[Row]]
COMPOSED = "Composed ordinary histories of 1,000 messages, `concern` only"
WEIGHTS: list[dict[str, float]] = [
    {},
    {"longformer": 0.8},
    {"pgnlc": 0.8},
    {"longformer": 0.4, "pgnlc": 0.4},
]


def steps(run: Bench, users: Users) -> list[list[Step]]:
    found: dict[str, list[Step]] = {user: [] for user in users}
    with opened(default_cache(), run.engine) as cache:
        replay = Run(run.engine, Community(), cache)
        replay.on_step = lambda user, step: found[user].append(step)
        fail_on(replay.feed_all(users).failures)
    return list(found.values())


def first_alert(history: Sequence[Step], weights: dict[str, float], urgent: bool) -> int | None:
    policy = Evidence(EvidenceSettings(review_weights=weights))
    for number, step in enumerate(history, 1):
        if urgent and step.decision.level is Level.URGENT:
            return number
        # Far below the threshold no weight could matter, and deciding again takes time.
        if step.risk >= 0.3 and policy.decide(Window(step.window, {}, step.opinions)).level:
            return number
    return None


def ablation(run: Bench, groups: Mapping[str, Users], weights: Sequence[dict[str, float]]) -> None:
    names = [", ".join(f"`{n}` {w:g}" for n, w in some.items()) or "No reviews" for some in weights]
    heading("Members alerted (median message)", *names, "Messages that bring a review")
    for name, users in groups.items():
        with run.risks_only() if name == COMPOSED else nullcontext():
            histories, cells = steps(run, users), []
        for some in weights:
            found = list(
                filter(
                    None, (first_alert(history, some, name != COMPOSED) for history in histories)
                )
            )
            cells.append(f"{len(found)} ({median(found):g})" if found else "0")
        reviews = sum(len({id(s.reviews) for s in history if s.reviews}) for history in histories)
        row(f"{name}, {len(users)}", *cells, f"{reviews / sum(map(len, histories)):.2%}")


def in_spanish(run: Bench, at_risk: Users, talk: Sequence[str]) -> None:
    """Each side's two highest-scoring messages, which is what a first review would get."""
    rng, backbones = random.Random(0), Backbones()
    histories = [[r.text for r in rows] for rows in at_risk.values()]
    histories += [rng.sample(talk, 100) for _ in range(50)]
    gold, texts, cheap = [n < len(at_risk) for n in range(len(histories))], [], []
    for history in histories:
        scores = [reading.score for reading in run.readings("phq9", history)]
        best = sorted(zip(scores, history, strict=True))[-2:]
        texts.append([text for _, text in best])
        cheap.append(sum(score for score, _ in best))
    print()
    heading("depression_es against ordinary Spanish", "AUC (95% interval)")
    row("`phq9`'s scores of the same messages", resampled(roc_auc_score, gold, cheap))
    for cls in (Longformer, Pgnlc):
        detector = cls(cls.settings_model())
        detector.load(backbones)
        chances = detector.probabilities(["\n".join(pair) for pair in texts])
        row(f"`{cls.name}`", resampled(roc_auc_score, gold, (1 - chances[:, 0]).tolist()))


def main() -> None:
    data, rng = data_argument(), random.Random(0)
    groups: dict[str, Users] = {}
    for name in ("cssrs_en", "twitter_en", "ordinary_gitter_en", "ordinary_irc_en"):
        users, gold = data.stream(name)
        for label in sorted(set(gold.values()), reverse=True):
            kind = "at risk" if label else "others"
            groups[f"{name}, {kind}"] = {u: rows for u, rows in users.items() if gold[u] == label}
    talk = data.ordinary("en")
    groups[COMPOSED] = {
        str(n): [Row(str(n), None, text) for text in rng.sample(talk, 1000)] for n in range(100)
    }
    with bench() as run:
        ablation(run, groups, WEIGHTS)
        in_spanish(run, data.stream("depression_es")[0], data.ordinary("es"))


if __name__ == "__main__":
    main()
