"""Replay as a researcher uses it: the preset, classes, the cache, the report and a notebook."""

import json
import re
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor import Community, Detector, InputError, Reading, Row
from monitor.config import Config
from monitor.engine.core import Engine
from monitor.plugin_api.registry import Registry
from monitor.replay import replay, run
from tests.support import toys
from tests.support.corpus import write_corpus
from tests.support.harness import START, live, parse_csv, write_csv

NUMBER = ("--detector", "number", "--policy", "threshold")


def decisions(folder):
    return parse_csv((folder / "decisions.csv").read_text())


def test_research_mode_keeps_the_whole_history_and_raises_no_urgent_alert(tmp_path, cli):
    rows = [("old", f"{2000 + n}-01-01", "0.99 low") for n in range(3)] + [("loud", "", "0.2 now!")]
    file = write_csv(tmp_path / "m.csv", "user,time,text", rows)
    options = ("replay", file, "--out", tmp_path, "--policy", "historic")
    assert "name with --detector" in cli(*options, "--research").err
    for preset, levels in (((), ["none", "urgent"]), (["--research"], ["concern", "none"])):
        assert cli(*options, "--detector", "number", *preset).ok
        assert [row["level"] for row in decisions(tmp_path)] == levels


def test_the_class_is_the_one_at_the_alert_and_the_shares_are_the_last(tmp_path, cli):
    rows = [("a", "0.95 a"), ("a", "0.6 d"), ("b", "0.7 d"), ("c", "1 d")]
    file = write_csv(tmp_path / "m.csv", "user,text", rows)
    gold = write_csv(
        tmp_path / "g.txt", "Subject,label", [("a", "Anxiety"), ("b", "none"), ("c", "depression")]
    )
    options = ("replay", file, "--gold", gold, "--out", tmp_path, "--policy", "threshold")
    assert cli(*options, "--detector", "sorter").ok
    assert (tmp_path / "decisions.csv").read_text().splitlines()[:3] == [
        "user,alert,level,at_message,score,estimate,class,none,Anxiety,depression",
        "a,1,concern,1,0.950000,0.600000,Anxiety,0.400000,0.000000,0.600000",
        "b,0,none,1,0.700000,0.700000,none,0.300000,0.000000,0.700000",
    ]
    evaluated = json.loads(
        cli("evaluate", tmp_path / "decisions.csv", "--gold", gold, "--json").out
    )
    assert evaluated == json.loads((tmp_path / "metrics.json").read_text())
    assert cli(*options, "--detector", "number").ok
    assert "class" not in decisions(tmp_path)[0]


def test_later_messages_never_change_an_earlier_decision_or_what_a_review_sees(
    tmp_path, monkeypatch
):
    log = tmp_path / "log"
    plugins = {"reviewer": {"log": log}, "historic": {"latest": 2, "min_messages": 1}}
    engine = {
        "detectors": ["number", "reviewer", "follower"],
        "policy": "historic",
        "window_messages": 5,
    }
    # Some differ only in spelling, which makes them one message to a review.
    texts = st.sampled_from(["0 calm", "0 calm.", "0.6 low", "0.6 LOW.", "0.7 sad", "1 now!", "?"])

    def played(rows):
        log.write_text("")
        (outcome,) = run.replay(running, {"u": rows}, Community()).outcomes
        return outcome, log.read_text()

    with Engine(Config(engine=engine, plugins=plugins), Registry([toys])) as running:

        @settings(max_examples=40)
        @given(st.lists(texts, min_size=2, max_size=12), st.data())
        def check(some, data):
            rows = [Row("u", START + timedelta(days=9 * n), text) for n, text in enumerate(some)]
            cut = data.draw(st.integers(1, len(rows)))
            monkeypatch.setattr(run, "CHUNK_MESSAGES", data.draw(st.integers(1, 12)))
            whole, asked = played(rows)
            monkeypatch.setattr(run, "CHUNK_MESSAGES", 100)
            part, asked_early = played(rows[:cut])
            assert (whole.risks[:cut], whole.scores[:cut]) == (part.risks, part.scores)
            assert {at: d for at, d in whole.raised.items() if at <= cut} == part.raised
            assert asked.startswith(asked_early)

        check()


def test_reviews_are_cached_too_in_a_place_that_can_be_named_and_purged(tmp_path, cli):
    (config := tmp_path / "c.toml").write_text(
        '[replay]\ncache_folder = "kept"\n[plugins.reviewer]\nlog = "log"'
    )
    file = write_csv(tmp_path / "m.csv", "user,text", [("a", "one"), ("a", "two")])

    def asked(policy):
        (tmp_path / "log").write_text("")
        options = ("--detector", "reviewer", "--policy", policy, "--research", "--config", config)
        assert cli("replay", file, "--out", tmp_path, *options).ok
        return (tmp_path / "log").read_text().split()

    assert (asked("historic"), asked("threshold")) == (["one", "one|two"], [])
    assert str(tmp_path / "kept/readings.db") in cli("cache", "--config", config).out
    assert cli("cache", "--purge", "--config", config).ok
    assert not list((tmp_path / "kept").iterdir())
    refused = cli("replay", file, "--out", tmp_path, "--detector", "follower")
    assert "policy evidence takes no assessments" in refused.err


async def test_the_service_gives_a_follower_the_latest_texts(tmp_path):
    async with live(tmp_path, engine={"detectors": ["follower"], "policy": "threshold"}) as service:
        await service.say("one.", "two", "three.")
        assert not await service.cases()
        await service.say("four.")
        assert [case["level"] for case in await service.cases()] == ["concern"]


def test_a_run_repeats_exactly_and_its_report_holds_text_only_when_asked(tmp_path, cli):
    messages, gold = write_corpus(tmp_path)

    def files(name, *options):
        assert cli(
            "replay", messages, "--gold", gold, "--out", tmp_path / name, *NUMBER, *options
        ).ok
        paths = (tmp_path / name).rglob("*.*")
        return {path.name: path.read_text("latin-1") for path in paths}

    first = files("one", "--edition", "erisk")
    assert files("two", "--edition", "erisk") == first
    assert "secret" not in "".join(first.values())
    assert {path.stat().st_mode & 0o077 for path in (tmp_path / "one").rglob("*")} == {0}
    assert {"scores.csv", "alerts.tex", "rankings.md", "recall.pdf", "delay.svg"} < first.keys()
    for part in (
        "Recall against false alarms",
        "F1 against delay",
        "Calibration",
        "False alarms: ",
    ):
        assert part in first["report.html"]
    assert not re.search(r"<script|<link|src=|href=\"[^#]", first["report.html"])
    record = json.loads(first["run.json"])
    assert (record["weights"], record["seed"]) == ({"number": "1"}, 0)
    messages.write_text(messages.read_text().replace("secret1<", "secret<"))
    shown = files("three", "--show-text")
    assert json.loads(shown["run.json"])["data"]["sha256"] != record["data"]["sha256"]
    assert "&lt;i&gt;secret" in shown["report.html"] and "<i>" not in shown["report.html"]
    assert "<mark>0.9" in shown["report.html"]


def test_a_notebook_replays_a_class_of_its_own(tmp_path):
    messages, gold = write_corpus(tmp_path)

    class Peeking(Detector):
        name = "peeking"

        def read(self, texts):
            return [Reading(int(re.search(r"secret(\d+)", text)[1]) % 2) for text in texts]

    study = replay(str(messages), gold, detectors=[Peeking], policy="threshold")
    assert (study.metrics["f1"], study.metrics["latency_tp"]) == (1, 1)
    assert study.decisions[1] == {
        "user": "u1",
        "alert": 1,
        "level": "concern",
        "at_message": 1,
        "score": 1,
    }
    messages.write_text("user,text\na,no number")
    with pytest.raises(InputError, match="incomplete: detector peeking: TypeError"):
        replay(messages, detectors=[Peeking])
