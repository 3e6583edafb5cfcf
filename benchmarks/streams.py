"""Replays every set with each detector and policy: python benchmarks/streams.py DATA"""

from collections.abc import Sequence

from common import bench, data_argument, heading, row, share
from monitor import Level
from monitor.config.editions import DEFAULT_EDITION, built_in
from monitor.files.gold import Gold
from monitor.plugin_api.readers import Histories
from monitor.replay.metrics import Metrics, measure, trivial_baselines
from monitor.replay.predictions import prediction_of

SYSTEMS: dict[str, dict[str, object]] = {
    "default": {},
    "`phq9`, `threshold`": {"detectors": ["phq9"], "policy": "threshold"},
    "`phq9`, `historic`": {"detectors": ["phq9"], "policy": "historic"},
    "`keywords`, `threshold`": {"detectors": ["keywords"], "policy": "threshold"},
}
EDITION = built_in()[DEFAULT_EDITION]


def as_gold(at_risk: dict[str, bool]) -> Gold:
    return Gold("binary", ("0", "1"), {user: (not flag, flag) for user, flag in at_risk.items()})


def figures(metrics: Metrics, both_labels: bool) -> list[str]:
    """With one label in the gold file, only the counts and the delay mean anything."""
    scores = [f"{metrics[key]:.3f}" if both_labels else "" for key in ("macro_f1", "erde30")]
    return [f"{metrics['latency_tp']:g}" if metrics["latency_tp"] else "", *scores]


def beside_float32(streams: Sequence[Histories]) -> None:
    outcomes = []
    for int8 in (True, False):
        with bench(int8=int8) as running:
            outcomes.append([outcome for users in streams for outcome in running.replay(users)])
    pairs = list(zip(*outcomes, strict=True))
    heading("The defaults beside float32", "Target", "Measured")
    same = [(a.level, a.at_message) == (b.level, b.at_message) for a, b in pairs]
    row("Members with the same level at the same message", "≥ 99.5%", share(same))
    urgent = [n in a.urgent and n in b.urgent for a, b in pairs for n in a.urgent | b.urgent]
    row("Messages that are `urgent` in both, of those in either", "", share(urgent))
    largest = max(abs(x - y) for a, b in pairs for x, y in zip(a.risks, b.risks, strict=True))
    row("Largest difference in a member's risk", "", f"{largest:.3f}")


def main() -> None:
    data = data_argument()
    streams = {name: data.stream(name) for name in data.names("streams")}
    lines: dict[str, list[list[object]]] = {name: [] for name in streams}
    for system, settings in SYSTEMS.items():
        with bench(**settings) as running:
            for name, (users, gold) in streams.items():
                outcomes = running.replay(users)
                counts = []
                for label in (True, False):
                    levels = [o.level for o in outcomes if gold[o.user] == label]
                    alerted, urgent = sum(map(bool, levels)), levels.count(Level.URGENT)
                    counts.append(f"{alerted} of {len(levels)} ({urgent})" if levels else "")
                calls = {o.user: prediction_of(o) for o in outcomes}
                lines[name].append(
                    [system, *counts, *figures(measure(calls, as_gold(gold), EDITION), all(counts))]
                )
    heading(
        "Set",
        "System",
        "At risk, alerted (urgent)",
        "Others, alerted (urgent)",
        "Median delay",
        "Macro-F1",
        "ERDE30",
    )
    for name, (_, gold) in streams.items():
        if len(set(gold.values())) == 2:
            for system, metrics in trivial_baselines(as_gold(gold), EDITION).items():
                lines[name].append([system, "", "", *figures(metrics, both_labels=True)])
        for place, line in enumerate(lines[name]):
            row("" if place else name, *line)
    print()
    beside_float32([users for users, _ in streams.values()])


if __name__ == "__main__":
    main()
