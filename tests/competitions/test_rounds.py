"""`monitor compete` against `monitor serve-rounds`, on loopback."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from itertools import count

import httpx
import pytest

from monitor import InputError, read_histories
from monitor.competitions import protocol
from monitor.competitions.coordinator import RoundCoordinator
from monitor.competitions.journal import Journal
from monitor.config.editions import built_in
from monitor.replay.corpus import load_gold
from tests.support.corpus import write_corpus
from tests.support.harness import write_csv

TOKEN = "team-token"
EMISSIONS = dict.fromkeys((*protocol.TOTALS, *protocol.MACHINE, "country_iso_code"), 0)


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("MONITOR_COMPETE_TOKEN", TOKEN)
    monkeypatch.setattr("monitor.competitions.client.RETRY_DELAYS", (0, 0))


@contextmanager
def served(messages, gold, edition, *options):
    command = [sys.executable, "-m", "monitor", "serve-rounds", messages, "--gold", gold]
    command += ["--edition", edition, "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def replayed(cli, folder, *options):
    assert cli("replay", folder / "messages.csv", "--out", folder / "replay", *options).ok
    return json.loads((folder / "replay/metrics.json").read_text()) | {"rounds_missed": 0}


@pytest.mark.parametrize(
    ("edition", "gold", "options", "key"),
    [
        ("erisk", "gold.csv", (), "run {}"),
        (
            "mentalriskes-2023-2",
            "gold.csv",
            ("--subtask", "a", "--subtask", "b", "--trial"),
            "subtask a, run {}",
        ),
        ("mentalriskes-2024-1", "classes.csv", (), "run {}"),
    ],
)
def test_compete_matches_replay_despite_crashes_and_lost_replies(
    tmp_path, cli, monkeypatch, edition, gold, options, key
):
    messages, _ = write_corpus(tmp_path, 8, longest=6)
    policies, emissions = ("threshold", "historic latest=2 threshold=0.6"), []
    calls, real_request, real_save = count(1), httpx.Client.request, Journal.add_sent
    saves = count(1)

    def request(self, method, path, **options):
        if (number := next(calls)) % 11 == 0:
            raise httpx.ConnectError(path)
        reply = real_request(self, method, path, **options)
        if method == "POST" and edition != "erisk":
            emissions.append(json.loads(options["json"][0])["emissions"]["energy_consumed"])
        if number % 7 == 0:
            raise httpx.ReadTimeout(path)
        return reply

    def add_sent(self, *arguments):
        if next(saves) == 6:  # the server has the answer, but the client crashes before saving that
            raise SystemExit("killed")
        real_save(self, *arguments)

    with served(
        messages, tmp_path / gold, edition, *["--runs", "2"] * (edition == "erisk")
    ) as address:
        command = ["compete", address, "--out", tmp_path / "out", "--edition", edition, *options]
        command += ["--country", "esp", "--detector", "sorter", "--policy", policies[0]]
        with monkeypatch.context() as faults:
            faults.setattr(httpx.Client, "request", request)
            faults.setattr(Journal, "add_sent", add_sent)
            assert "killed" in cli(*command, "--policy", policies[1]).err
            assert "other runs" in cli(*command).err
            resumed = cli(*command, "--policy", policies[1])
        assert resumed.ok and "trying again" in resumed.err and TOKEN not in resumed.err
        results = httpx.get(f"{address}/results{'_trial' * ('--trial' in options)}/{TOKEN}").json()
        assert httpx.get(f"{address}/results/guess").status_code == 403
    for number, policy in enumerate(policies):
        own = (
            "--gold",
            tmp_path / gold,
            "--edition",
            edition,
            "--detector",
            "sorter",
            "--policy",
            policy,
        )
        assert results[key.format(number)] == replayed(cli, tmp_path, *own)
    assert results[key.format(0)] != results[key.format(1)]
    assert edition == "erisk" or emissions[-1] > emissions[0] > 0
    assert cli("replay", tmp_path / "out/rounds", "--out", tmp_path / "again", *own).ok
    assert (
        len({(tmp_path / name / "metrics.json").read_text() for name in ("again", "replay")}) == 1
    )


def coordinator(tmp_path, edition, gold="user,label\na,1\nb,0"):
    rows = [("a", "2020-01-01", "x"), ("a", "2020-01-02", "y"), ("b", "2020-01-01", "z")]
    users = read_histories(write_csv(tmp_path / "m.csv", "user,time,text", rows))
    (tmp_path / "gold.txt").write_text(gold)
    rules = built_in()[edition]
    return RoundCoordinator(users, load_gold(tmp_path / "gold.txt", rules), rules, rules.runs)


def body(emissions=EMISSIONS, **predictions):
    return [json.dumps({"predictions": predictions, "emissions": emissions})]


def test_from_2024_a_round_waits_for_all_three_runs_and_a_first_alert_is_final(tmp_path):
    game = coordinator(tmp_path, "mentalriskes-2024-3")
    first = game.read()
    assert list(first[0].items())[1:] == [
        ("nick", "a"),
        ("round", 1),
        ("message", "x"),
        ("date", "2020-01-01 00:00:00"),
    ]
    for run in range(3):
        assert game.read() == first
        game.submit("a", run, body(a=int(run == 0), b=0))
        with pytest.raises(InputError, match=f"run {run} has already sent an answer for round 1"):
            game.submit("a", run, body(a=1, b=1))
    game.read()
    for run in range(3):
        game.submit("a", run, body(a=int(run == 1)))
    assert game.read() == []
    assert [found["latency_tp"] for found in game.results().values()] == [1, 2, None]


def test_in_2023_a_missed_round_is_reported_and_shares_are_scored(tmp_path):
    gold = "Subject,suffer_in_favour,suffer_against,suffer_other,control\na,1,0,0,0\nb,0,0,0,1"
    game = coordinator(tmp_path, "mentalriskes-2023-2", gold)
    even = dict.fromkeys(built_in()["mentalriskes-2023-2"].labels, 0.25)
    game.submit("d", 0, body(a=even, b=even))
    game.read()
    game.submit("b", 0, body(a=0.9, b=0.1))
    game.read()
    assert [found["rounds_missed"] for found in game.results().values()] == [1, 1]
    assert game.results()["subtask d, run 0"]["rmse"] == pytest.approx((0.3125**0.5 + 0.25) / 2)


@pytest.mark.parametrize(
    ("edition", "run", "sent", "cause"),
    [
        ("mentalriskes-2024-3", 0, {"predictions": {}}, "holds one string"),
        ("mentalriskes-2024-3", 0, body({}, a=1, b=0), "emissions lacks duration"),
        ("mentalriskes-2024-3", 0, body(a=1), "lacks users: 'b'"),
        ("mentalriskes-2024-3", 0, body(a=1, b=0, c=0), "unknown users: 'c'"),
        ("mentalriskes-2024-3", 0, body(a=0.7, b=0), "a: Input should be 0, 1"),
        ("mentalriskes-2024-3", 3, body(a=1, b=0), "the runs are 0 to 2"),
        ("mentalriskes-2024-1", 0, body(a="sad", b="none"), "one of none, depression"),
        ("mentalriskes-2024-1", 0, body(a="anxiety#work", b="none"), "one of none, depression"),
        ("mentalriskes-2024-2", 0, body(a="anxiety", b="none"), "`contexts` must be beside"),
        (
            "mentalriskes-2024-2",
            0,
            [
                body(a="anxiety", b="none")[0][:-1]
                + ', "contexts": {"a": "work#none", "b": "none"}}'
            ],
            "contexts must be none, or any of addiction",
        ),
        ("erisk", 0, [{"nick": "a", "decision": 1}], "score: Field required"),
    ],
)
def test_a_wrong_submission_is_explained(tmp_path, edition, run, sent, cause):
    with pytest.raises(InputError, match=cause):
        coordinator(tmp_path, edition).submit("a", run, sent)
