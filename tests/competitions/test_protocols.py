"""The client against servers that are written from the protocols, and against `serve-rounds`."""

import json
from contextlib import nullcontext

import httpx
import pytest

from monitor import Reading, hookimpl
from tests.competitions.test_rounds import EMISSIONS, TOKEN, served, token  # noqa: F401
from tests.plugins.test_readers import saved
from tests.support import threads, toys
from tests.support.harness import parse_csv, write_csv
from tests.support.threads import thread


class Organisers:
    """Refuses a second answer, and moves on at the first fetch after every run has answered."""

    def __init__(self, monkeypatch, rounds, runs, refusal):
        self.rounds, self.runs, self.refusal = rounds, runs, refusal
        self.answers, self.is_valid, self.lost_requests = [{}], True, 0
        monkeypatch.setattr(httpx.HTTPTransport, "handle_request", self.handle)

    def handle(self, request):
        if request.method == "GET":
            if len(self.answers[-1]) == self.runs:
                self.answers.append({})
            return httpx.Response(200, json=[*self.rounds, []][len(self.answers) - 1])
        if self.lost_requests:
            self.lost_requests -= 1
            raise httpx.WriteTimeout("the request is lost")
        if (run := request.url.path[-1]) in self.answers[-1]:
            return httpx.Response(400, text=self.refusal)
        if not self.is_valid:
            return httpx.Response(400, text="invalid answer")
        self.answers[-1][run] = json.loads(request.read())
        raise httpx.ReadTimeout("every reply is lost")


@pytest.fixture
def compete(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("monitor.replay.emissions.metering", lambda *_: nullcontext(EMISSIONS.copy))

    def run(edition, *options, address="http://127.0.0.1:9", plugins=(toys, threads)):
        options += ("--out", tmp_path / "out", "--edition", edition, "--policy", "threshold")
        return cli("compete", address, *options, plugins=plugins)

    return run


@pytest.mark.parametrize(("refusal", "first"), [("has already sent a response", 0), ("Bad", 1)])
def test_thread_rounds_survive_the_loss_of_every_reply(compete, monkeypatch, refusal, first):
    rounds = [
        [
            thread("ana", first, ("kim", "I want to die"), ("ana", "no")),
            thread("ben", first, ("ben", "hi")),
        ],
        [thread("ben", first + 1, ("kim", "how are you?"), ("ben", "I want to die"))],
    ]
    server = Organisers(monkeypatch, rounds, 2, refusal)
    options = ("erisk-2025", "--detector", "listener", "--policy", "evidence")
    with monkeypatch.context() as patch:
        patch.setattr("monitor.competitions.client.RETRY_DELAYS", ())
        assert "run the same command to resume" in compete(*options).err
    assert compete(*options).ok
    decisions = [
        {answer["nick"]: answer["decision"] for answer in answers[run]}
        for answers in server.answers[:-1]
        for run in "01"
    ]
    assert decisions == [{"ana": 0, "ben": 0}] * 2 + [{"ana": 0, "ben": 1}] * 2


def test_a_real_refusal_after_a_lost_request_is_reported_and_can_be_resumed(compete, monkeypatch):
    server = Organisers(monkeypatch, [[{"nick": "a", "number": 0, "content": "hi"}]], 1, "already")
    server.is_valid, server.lost_requests = False, 1
    result = compete("erisk", "--detector", "number")
    assert not result.ok and result.err.endswith("400: 'invalid answer'")
    server.is_valid = True
    assert compete("erisk", "--detector", "number").ok
    assert server.answers[0]["0"] == [{"nick": "a", "decision": 0, "score": 0}]


class Circumstances(toys.Sorter):
    name = "circumstances"

    def _read(self, text):
        signals = {name: float(name in text) for name in ("work", "family", "social", "high")}
        return Reading(float(text.split()[0]), signals, label="anxiety")

    @staticmethod
    @hookimpl
    def register_detectors(register):
        register(Circumstances)


def test_contexts_are_sent_beside_the_predictions_and_scored(compete, tmp_path, monkeypatch):
    rows = [("a", "0.1 work"), ("a", "0.99 family high"), ("a", "0.9 social"), ("b", "0.1 work")]
    messages = write_csv(tmp_path / "m.csv", "user,text", rows)
    gold = saved(
        tmp_path / "gold.txt",
        "Subject,label,addiction,emergency,family,work,social,other\n"
        "a,anxiety,0,0,1,0,0,1\nb,none,0,0,0,0,0,0",
    )
    bodies, send = [], httpx.Client.request

    def request(self, method, url, **options):
        bodies.extend(map(json.loads, options.get("json") or ()))
        return send(self, method, url, **options)

    monkeypatch.setattr(httpx.Client, "request", request)
    with served(messages, gold, "mentalriskes-2024-2") as address:
        options = ("mentalriskes-2024-2", "--detector", "circumstances")
        assert compete(*options, address=address, plugins=[Circumstances]).ok
        results = httpx.get(f"{address}/results/{TOKEN}").json()["run 0"]
    assert [body["contexts"] for body in bodies[::3]] == [
        {"a": "none", "b": "none"},
        *[{"a": "family#work"}] * 2,
    ]
    assert bodies[-1]["predictions"] == {"a": "anxiety"}
    assert (results["contexts_micro_f1"], results["contexts_accuracy"]) == (0.5, 0.5)
    assert parse_csv((tmp_path / "out/run_0/contexts.csv").read_text())[0] == {
        "user": "a",
        "contexts": "family#work",
    }


def test_a_rehearsal_with_threads_matches_replay(compete, cli, tmp_path):
    worried = ("kim", "I am worried")
    items = [thread("ana", n, ("ana", "fine"), *[worried] * (n > 0), day=9 - n) for n in range(4)]
    corpus = saved(tmp_path / "all.json", [*items, thread("ben", 0, worried, ("kim", "me too"))])
    gold = saved(tmp_path / "gold.txt", "ana 1\nben 0")
    system = ("--detector", "chronicler")
    with served(corpus, gold, "erisk-2025") as address:
        assert compete("erisk-2025", *system, address=address).ok
        results = httpx.get(f"{address}/results/{TOKEN}").json()["run 0"]
    options = (*system, "--policy", "threshold", "--gold", gold, "--edition", "erisk-2025")
    for source in (corpus, tmp_path / "out/rounds"):
        assert cli("replay", source, "--out", tmp_path / "again", *options, plugins=[threads]).ok
        metrics = json.loads((tmp_path / "again/metrics.json").read_text())
        assert results == metrics | {"rounds_missed": 0}
    assert (results["f1"], results["latency_tp"]) == (1, 3)
