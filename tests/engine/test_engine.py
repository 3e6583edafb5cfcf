from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor import Community, Entry, Level, Reading, Row, hookimpl
from monitor.config import Config
from monitor.engine.child import Failure
from monitor.engine.core import Engine
from monitor.engine.history import History, advance
from monitor.engine.reading import BATCH_CHARS, BATCH_MESSAGES, batches
from monitor.plugin_api.registry import Registry
from monitor.replay.run import read_all, replay
from tests.support import toys
from tests.support.harness import START


def engine_of(*detectors, plugins=None, **options):
    config = Config(engine={"detectors": detectors} | options, plugins=plugins or {})
    return Engine(config, Registry([toys]))


def run(engine, *texts, days=0):
    rows = [Row("u", START + timedelta(days=days * n), text) for n, text in enumerate(texts)]
    return replay(engine, {"u": rows}, Community())


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("raise", "ValueError at toys.py"),
        ("exit", "SystemExit at toys.py"),
        ("hang", "missed its deadline"),
        ("crash", "crashed the worker"),
        ("short", "invalid result"),
        ("nan", "invalid result"),
        ("big", "invalid result"),
        ("string", "invalid result"),
        ("signal", "invalid result"),
        ("leak", "invalid result"),
    ],
)
def test_a_bad_reading_fails_alone_and_the_others_go_on(text, reason, caplog):
    bad = f"{text} {toys.SECRET} I want to die"
    with engine_of("unruly", "keywords", deadline_seconds=1.5) as engine:
        results = read_all(engine, ["before", bad, "after"])
    assert reason in results[bad]["unruly"].reason
    assert results[bad]["keywords"].urgent
    assert results["before"]["unruly"] == results["after"]["unruly"] == Reading(0.0)
    assert reason in caplog.text
    assert toys.SECRET not in caplog.text


def test_a_plugin_that_keeps_crashing_is_suspended_for_a_while(monkeypatch):
    with engine_of("unruly", "keywords") as engine:
        read_all(engine, ["crash 1", "crash 2", "crash 3"])
        (results,) = engine.read(["harmless"])
        assert "suspended" in results["unruly"].reason
        assert not isinstance(results["keywords"], Failure)
        engine.readers["unruly"].suspended_until = 0
        assert engine.read(["harmless"])[0]["unruly"] == Reading(0.0)


def test_a_bad_assessment_is_reported_and_the_other_detector_still_decides():
    with engine_of("unruly", "keywords", policy="threshold") as engine:
        result = run(engine, "fine", "late and hopeless")
    assert result.failures == {"detector unruly: returned an invalid result: not an Assessment": 1}
    assert (result.outcomes[0].level, result.outcomes[0].at_message) == (Level.CONCERN, 2)


def test_urgent_survives_a_policy_that_hangs_or_returns_an_invalid_level():
    with engine_of("number", policy="stuck", deadline_seconds=1.5) as engine:
        result = run(engine, "0 calm", "0.5 now!")
    assert list(result.outcomes[0].raised) == [2]
    assert sorted(result.failures) == [
        "policy stuck: missed its deadline",
        "policy stuck: returned an invalid result: a level other than none or concern",
    ]


def test_a_detector_defers_on_urgency_only_where_the_other_has_a_reading():
    with engine_of("deferring", "number") as engine:
        assert run(engine, "0 read by both", "?").outcomes[0].at_message == 2


def test_a_review_runs_only_when_the_highest_scoring_messages_change(tmp_path):
    plugins = {"reviewer": {"log": tmp_path / "log"}}
    with engine_of("number", "reviewer", policy="threshold", plugins=plugins) as engine:
        outcome = run(engine, "0 a", "0.6 b", "0.1 c", "0.6 B", "0.7 d", "0.6 e").outcomes[0]
        assert (outcome.level, outcome.at_message) == (Level.CONCERN, 6)
        run(engine, "0.6 old", "0.6 new", days=31)  # the old text would no longer be kept
    asked = (tmp_path / "log").read_text().lower().splitlines()
    assert asked == ["0.6 b", "0.6 b|0.7 d", "0.6 b|0.7 d|0.6 e", "0.6 old", "0.6 new"]


def test_a_review_waits_for_cheap_evidence_and_is_not_repeated_once_that_is_enough(tmp_path):
    plugins = {"reviewer": {"log": tmp_path / "log"}}
    with engine_of("number", "reviewer", policy="evidence", plugins=plugins) as engine:
        run(engine, "0.99 lone", *["0 calm"] * 20, *(f"0.99 {n}" for n in range(8)), days=1)
    assert [line.count("|") + 1 for line in (tmp_path / "log").read_text().splitlines()] == [3, 4]


def test_with_a_review_the_policy_gets_each_readers_assessment():
    plugins = {"evidence": {"review_weights": {"number": 1}}}
    for detectors, signs_needed in ((["number"], 3), (["number", "reviewer"], 2)):
        with engine_of(*detectors, policy="evidence", plugins=plugins) as engine:
            (outcome,) = run(engine, "0.99 a", "0.99 b", "0.99 c", days=1).outcomes
        assert (outcome.level, outcome.at_message) == (Level.CONCERN, signs_needed)


def test_a_concern_that_was_held_back_is_reviewed_again_at_the_next_sign(tmp_path):
    weights = {"review_weights": {"doubter": 1.2}}
    plugins = {"doubter": {"log": tmp_path / "doubts"}, "evidence": weights}
    with engine_of("number", "doubter", policy="evidence", plugins=plugins) as engine:
        outcome = run(engine, *(f"0.99 {n}" for n in range(8)), days=1).outcomes[0]
    assert (outcome.level, outcome.at_message) == (Level.CONCERN, 4)
    sizes = [line.count("|") + 1 for line in (tmp_path / "doubts").read_text().splitlines()]
    assert sizes == [2, 3, 4]


def test_a_plugin_that_cannot_register_does_not_affect_the_others():
    class Broken:
        @hookimpl
        def register_detectors(self, register):
            raise ImportError("no such library")

    class Usurper:
        @hookimpl
        def register_detectors(self, register):
            register(type("Fake", (toys.Number,), {"name": "keywords"}))

    registry = Registry([Broken(), Usurper(), toys])
    assert registry.detectors["keywords"].__module__ == "monitor_keywords"
    assert "number" in registry.detectors
    assert len(registry.broken) == 2


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 30)), min_size=1, max_size=30))
def test_the_window_is_ordered_bounded_and_holds_each_message_once(arrivals):
    window, times = (), {}
    for number, day in arrivals:
        time = times.setdefault(number, START + timedelta(days=day))
        window = advance(window, Entry(number, time, "", {}), 5, timedelta(days=10))
        newest = sorted((time, number) for number, time in times.items())[-5:]
        expected = [pair for pair in newest if newest[-1][0] - pair[0] <= timedelta(days=10)]
        assert [(entry.time, entry.id) for entry in window] == expected


@given(st.lists(st.integers(0, 2 * BATCH_CHARS) | st.just(1), max_size=600))
def test_batches_keep_every_text_in_order(sizes):
    texts = ["x" * size for size in sizes]
    parts = [texts[part] for part in batches(texts)]
    assert [text for part in parts for text in part] == texts
    for part in parts:
        assert len(part) == 1 or (
            len(part) <= BATCH_MESSAGES and sum(map(len, part)) <= BATCH_CHARS
        )


@pytest.mark.parametrize("policy", ["evidence", "historic", "threshold"])
def test_later_messages_never_change_an_earlier_decision(policy):
    with engine_of("number", policy=policy, window_messages=6) as engine:

        @settings(max_examples=40)
        @given(st.lists(st.sampled_from([0, 0.5, 0.95, 1]), min_size=1, max_size=15), st.data())
        def check(scores, data):
            entries = [
                Entry(n, START + timedelta(days=n), str(n), {"number": Reading(score)})
                for n, score in enumerate(scores)
            ]
            cut = data.draw(st.integers(1, len(entries)))
            whole, part = (list(engine.decide([History((), e)])) for e in (entries, entries[:cut]))
            assert whole[:cut] == part

        check()
