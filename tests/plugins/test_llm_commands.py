"""The `llm` detector in the commands, where it runs in the worker process."""

import json
from itertools import repeat

import pytest
import tomlkit

from tests.plugins.test_llm import UNUSABLE, settings_for
from tests.support.fake_openai import API_KEY
from tests.support.harness import parse_csv, write_csv

SAD = "I feel hopeless <script>alert(1)</script>"
ROWS = [
    ("ana", "hello there"),
    ("ana", SAD),
    ("ana", "bye"),
    ("bo", "hello there"),
    ("bo", "pizza"),
]


@pytest.fixture
def config(fake_openai, tmp_path):
    def write(engine=None, **settings):
        tables = {"engine": engine or {}, "plugins": {"llm": settings_for(fake_openai, **settings)}}
        (file := tmp_path / "config.toml").write_text(tomlkit.dumps(tables))
        return "--config", file

    return write


@pytest.fixture
def replay(cli, tmp_path):
    def run(*options):
        messages, out = write_csv(tmp_path / "m.csv", "user,text", ROWS), tmp_path / "out"
        done = cli("replay", messages, "--out", out, "--detector", "llm", *options)
        done.usage = json.loads((out / "run.json").read_text())["usage"]["llm"]
        done.files = {file.name: file.read_bytes() for file in out.iterdir() if file.is_file()}
        return done

    return run


def test_a_slow_replay_pays_once_for_each_text_and_shows_rationales_only_on_request(
    replay, config, fake_openai, tmp_path, own_cache
):
    fake_openai.seconds = 0.3  # One at a time, the batch takes longer than its deadline.
    options = *config({"deadline_seconds": 1}, concurrency=1), "--policy", "evidence threshold=0.05"
    first = replay(*options, "--show-text")
    # Neither joined messages nor variants for marking words were sent.
    assert first.ok and sorted(fake_openai.asked) == sorted([t] for t in {t for _, t in ROWS})
    assert (first.usage["requests"], first.usage["prompt_tokens"]) == (4, 400)
    assert b"They wrote: I feel hopeless &lt;script&gt;" in first.files["report.html"]
    assert (tmp_path / "out/llm_answers.db").stat().st_mode & 0o777 == 0o600

    second = replay(*options)
    assert second.ok and len(fake_openai.bodies) == 4
    assert (second.usage["requests"], second.usage["cached_answers"]) == (0, 4)
    assert second.files["decisions.csv"] == first.files["decisions.csv"]
    assert [name for name, data in second.files.items() if b"hopeless" in data] == [
        "llm_answers.db"
    ]
    everything = [*first.files.values(), own_cache.read_bytes(), (first.out + first.err).encode()]
    assert not any(API_KEY.encode() in data for data in everything)


def test_histories_are_sent_together_and_a_refusal_makes_the_run_incomplete(
    replay, config, fake_openai
):
    fake_openai.seconds, fake_openai.faults["pizza"] = 0.3, repeat(UNUSABLE["refusal"][0])
    done = replay(*config(input="history"), "--policy", "threshold", "--show-text")
    assert not done.ok and "detector llm: the model refused to answer (1 messages)" in done.err
    assert sorted(fake_openai.asked) == [
        ["hello there"],
        ["hello there", SAD],
        ["hello there", SAD, "bye"],
        ["hello there", "pizza"],
    ]
    assert fake_openai.most_at_once > 1
    ana, _ = parse_csv(done.files["decisions.csv"].decode())
    assert (ana["alert"], ana["at_message"]) == ("1", "2")
    report = done.files["report.html"]  # It has the rationale for the alert, not the last one.
    assert b"They wrote: I feel hopeless" in report and b"They wrote: bye" not in report


@pytest.mark.parametrize("command", ["run", "doctor", "demo", "calibrate"])
def test_nothing_that_serves_members_runs_it(cli, config, fake_openai, tmp_path, command):
    assert cli("init", tmp_path).ok
    messages = write_csv(tmp_path / "m.csv", "user,text", ROWS)
    arguments = {"run": ["--port", 0], "demo": ["--once"], "calibrate": [messages]}.get(command, [])
    done = cli(command, *arguments, *config({"detectors": ["keywords", "llm"]}))
    assert not done.ok and "llm is only for replay and competitions" in done.out + done.err
    assert not fake_openai.bodies
