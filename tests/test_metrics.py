"""official_scores.json: figures that the MentalRiskES 2023 scorer gave for seven made-up runs."""

import json
from pathlib import Path

import pytest

from harness import write_csv
from monitor.replay.decisions import Call
from monitor.replay.metrics import EDITIONS, measure

RUNS = json.loads(Path(__file__).with_name("official_scores.json").read_text())


@pytest.mark.parametrize("run", RUNS)
def test_evaluate_equals_the_official_scorer_whatever_the_row_order(run, tmp_path, cli):
    users = [f"subject{n}" for n in range(len(run["gold"]))]
    gold = write_csv(tmp_path / "gold.csv", "user,label", zip(users, run["gold"], strict=True))
    rows = list(zip(users, run["alert"], run["at_message"], strict=True))[::-1]
    decisions = write_csv(tmp_path / "decisions.csv", "user,alert,at_message", rows)
    result = cli("evaluate", decisions, "--gold", gold, "--edition", run["edition"], "--json")
    measured = json.loads(result.out)
    assert {key: measured[key] for key in run["expected"]} == pytest.approx(
        run["expected"], abs=1e-9
    )


def test_a_very_late_alert_does_not_overflow():
    measured = measure({"a": Call(True, 10**6)}, {"a": True}, EDITIONS["erisk"])
    assert (measured["erde5"], measured["erde50"], measured["speed"]) == (1, 1, 0)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([("a", 1, 1)], "lacks 1 of the users in"),
        ([("a", 1, 1), ("b", 0, 1), ("c", 0, 1)], "'c'"),
        ([("a", 1, 0), ("b", 0, 1)], "line 2: at_message counts from 1"),
        ([("a", 1, 1), ("b", 2, 1)], "line 3: alert must be 0 or 1"),
        ([("a", 1, "1.000"), ("b", 0, 1)], "line 2: at_message must be a plain whole number"),
        ([("a", 1, 1), ("a", 0, 1)], "line 3: user 'a' has two rows"),
    ],
)
def test_decisions_that_cannot_be_measured_are_refused(rows, cause, tmp_path, cli):
    gold = write_csv(tmp_path / "gold.csv", "user,label", [("a", 1), ("b", 0)])
    result = cli(
        "evaluate", write_csv(tmp_path / "d.csv", "user,alert,at_message", rows), "--gold", gold
    )
    assert not result.ok
    assert cause in result.err
