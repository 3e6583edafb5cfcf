"""official_scores.json: figures that the MentalRiskES 2023 scorer gave for seven made-up runs."""

import json
import math
from pathlib import Path
from statistics import median

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import pearsonr
from sklearn.metrics import f1_score, root_mean_squared_error

from monitor.config.editions import built_in
from monitor.files.gold import Gold
from monitor.replay.metrics import measure, of_alerts
from monitor.replay.predictions import Prediction
from tests.support.harness import write_csv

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
    measured = measure(
        {"a": Prediction(True, 10**6)},
        Gold("binary", ("0", "1"), {"a": (0, 1)}),
        built_in()["erisk"],
    )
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


def evaluated(cli, tmp_path, gold, header, rows, *options):
    (tmp_path / "gold.txt").write_text(gold)
    file = write_csv(tmp_path / "decisions.csv", f"user,alert,at_message,{header}", rows)
    result = cli("evaluate", file, "--gold", tmp_path / "gold.txt", "--json", *options)
    return json.loads(result.out) if result.ok else result.err


def test_classes_are_measured_as_classes_and_their_delay_as_alerts(cli, tmp_path):
    gold = "Subject,label\na,suffer+other\nb,suffer+against\nc,control\nd,control"
    rows = [("a", 1, 1, "suffer_other"), ("b", 1, 3, "suffer+other"), ("c", 0, 9, "control")]
    found = evaluated(cli, tmp_path, gold, "class", [*rows, ("d", 0, 9, "Control")])
    assert (found["accuracy"], found["f1"], found["latency_tp"]) == (0.75, 1, 2)
    assert found["macro_f1"] == pytest.approx((2 / 3 + 0 + 1) / 3)
    assert "alert must be 0" in evaluated(cli, tmp_path, gold, "class", [("d", 1, 9, "control")])


def test_soft_labels_and_shares(cli, tmp_path):
    truth, said = [1, 0.7, 0.2, 0], [0.96, 0.4, 0.22, 0.3]
    gold = "Subject,label\n" + "\n".join(f"u{n},{value}" for n, value in enumerate(truth))
    found = evaluated(
        cli, tmp_path, gold, "score", [(f"u{n}", 0, 1, s) for n, s in enumerate(said)]
    )
    assert found["rmse"] == pytest.approx(root_mean_squared_error(truth, said))
    assert found["pearson"] == pytest.approx(pearsonr(truth, said)[0])
    assert (found["p_at_5"], found["p_at_10"]) == (2 / 5, 2 / 10)

    gold = "Subject,suffer_other,suffer_against,control\na,.6,.4,0\nb,0,.2,.8"
    rows = [("a", 1, 1, 0, 0.6, 0.4), ("b", 0, 1, 0.4, 0.1, 0.5)]
    found = evaluated(cli, tmp_path, gold, "control,suffer+other,suffer+against", rows)
    assert found["rmse"] == pytest.approx((0.4 + 0.1 + 0.3) / 3 / 2**0.5)
    assert found["pearson"] == pytest.approx((1 + 1 - 1) / 3)


def test_erisks_ranking_does_not_discount_the_second_place(cli, tmp_path):
    ranks = [("a", 0.9, 0.1, 0, 0), ("b", 0.8, 0.9, 0, 0), ("c", 0.7, 0.5, 0, 1)]
    write_csv(tmp_path / "rankings.csv", "user,after_1,after_100,after_500,after_1000", ranks)
    rows = [(user, 0, 1, "") for user in "abc"]
    found = evaluated(cli, tmp_path, "a 0\nb 1\nc 1", "note", rows, "--edition", "erisk")
    assert found["ndcg_at_10_after_1"] == pytest.approx((1 + 1 / math.log2(3)) / 2)
    assert (found["ndcg_at_100_after_100"], found["p_at_10_after_1"]) == (1, 0.2)


def test_an_edition_is_a_table_of_the_config(cli, tmp_path):
    (config := tmp_path / "c.toml").write_text(
        '[editions.Next]\np = 1\no = [2]\nlabels = ["ok", "low"]'
    )
    options = ("--edition", "next", "--config", config)
    found = evaluated(
        cli, tmp_path, "user,label\na,low\nb,ok", "x", [("a", 1, 2, 0), ("b", 0, 1, 0)], *options
    )
    assert (found["erde2"], found["speed"]) == pytest.approx((0.25, 2 - 2 / (1 + math.exp(-1))))


@given(
    st.lists(
        st.tuples(st.booleans(), st.booleans(), st.integers(1, 60), st.integers(0, 3)), min_size=1
    )
)
def test_a_bootstrap_sample_given_as_counts_equals_repeating_its_users(users):
    drawn = [user for user in users for _ in range(user[3])]
    assume(drawn)
    truth, alerts, delays, counts = map(np.array, zip(*users, strict=True))
    found = of_alerts(
        list(map(Prediction, alerts, delays)), truth, built_in()["erisk"], counts[None]
    )
    real, called = ([user[part] for user in drawn] for part in (0, 1))
    assert found["macro_f1"] == pytest.approx(f1_score(real, called, average="macro"))
    hits = [delay for at_risk, alert, delay, _ in drawn if at_risk and alert]
    assert found["latency_tp"][0] == pytest.approx(median(hits) if hits else math.nan, nan_ok=True)
