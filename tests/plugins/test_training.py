from dataclasses import astuple

import pytest
import torch
from safetensors.torch import load_file

from monitor import INDICATORS, Training
from monitor.learn.backbones import Backbones
from monitor.learn.corpora import Split, written
from monitor_phq9.detector import Phq9, Phq9Settings
from tests.support import tiny
from tests.support.harness import parse_csv, write_csv

BACKBONES = Backbones()
SLEEP = ["can't sleep at all", "awake all night again", "no pego ojo", "insomnia is back"]
LOW = ["i feel worthless", "i am a failure", "no valgo nada", "i hate who i am"]


@pytest.fixture
def data(tmp_path):
    """Labels that the shipped model would not give: only poor sleep counts."""
    texts = [
        (f"{kind}{n}", text)
        for kind, some in (("s", SLEEP), ("l", LOW))
        for n in range(4)
        for text in some[: n + 1]
    ]
    write_csv(
        tmp_path / "gold.csv", "user,label", {(user, int(user[0] == "s")) for user, _ in texts}
    )
    return write_csv(tmp_path / "messages.csv", "user,text", texts)


def loaded(folder):
    detector = Phq9(Phq9Settings(model=folder / "model"))
    detector.load(BACKBONES)
    return detector


def test_a_trained_model_follows_its_own_labels(data, tmp_path, cli):
    assert cli("train", "phq9", data, "--out", tmp_path / "model").ok
    options = (
        "--detector",
        "phq9",
        "--policy",
        "threshold",
        "--model",
        f"phq9={tmp_path / 'model'}",
    )
    assert cli("replay", data, "--out", tmp_path, *options).ok
    decisions = parse_csv((tmp_path / "decisions.csv").read_text())
    assert {row["user"] for row in decisions if row["alert"] == "1"} == {"s0", "s1", "s2", "s3"}
    fresh = write_csv(tmp_path / "t.csv", "text", [["i barely slept"], ["i am useless"]])
    scored = parse_csv(cli("score", fresh, "--detector", "phq9", "--model", tmp_path / "model").out)
    assert [row["label"] for row in scored] == ["1", "0"]


def test_training_takes_another_backbone(data, tmp_path, cli, monkeypatch):
    def some(*arguments):
        return Split(*(lines[::4] for lines in astuple(written(*arguments))))

    monkeypatch.setattr("monitor_phq9.corpus.written", some)  # the whole takes a minute
    tiny.backbone(tmp_path / "tiny")
    assert cli(
        "train", "phq9", data, "--out", tmp_path / "model", "--backbone", tmp_path / "tiny"
    ).ok
    sleep, bus = loaded(tmp_path).read(["i cant sleep at night", "the bus is late"])
    assert sleep.signals["sleep"] > bus.signals["sleep"]


def test_one_label_and_a_damaged_model_are_explained(data, tmp_path, cli):
    posts = write_csv(tmp_path / "posts.csv", "text,label", [("a", 1), ("b", 1)])
    assert "needs both labels" in cli("train", "phq9", posts, "--out", tmp_path / "model").err
    (tmp_path / "indicators.safetensors").write_text("not weights")
    assert "a damaged one" in cli("score", data, "--detector", "phq9", "--model", tmp_path).err


def trained(tmp_path, data, gold, backbone=None, **recipe):
    detector = Phq9(Phq9Settings(training=recipe))
    detector.train(Training(data, gold, tmp_path / "model", 0, backbone, BACKBONES, lambda _: None))
    return loaded(tmp_path)


@pytest.mark.parametrize(
    ("header", "labels", "expected"),
    [
        ("label", ([0.8], [0.3], [0]), {"1": 0.8}),
        ("label", (["anxiety"], ["depression"], ["none"]), {"anxiety": 1}),
        (
            "suffer_other,suffer_against,control",
            ([0.6, 0.3, 0.1], [0, 0.8, 0.2], [0, 0, 1]),
            {"suffer_other": 0.6, "control": 0.1},
        ),
    ],
)
def test_it_learns_soft_labels_classes_and_shares(tmp_path, header, labels, expected):
    kinds = (
        list(zip((SLEEP, LOW, ["nice game", "see you", "ok", "lunch?"]), labels, strict=True)) * 3
    )
    messages = [(n, text) for n, (texts, _) in enumerate(kinds) for text in texts]
    gold = write_csv(
        tmp_path / "gold.txt", f"Subject,{header}", [(n, *own) for n, (_, own) in enumerate(kinds)]
    )
    detector = trained(tmp_path, write_csv(tmp_path / "m.csv", "user,text", messages), gold)
    view = detector.assess(detector.read(SLEEP))
    found = {"1": view.score, **view.classes}
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=0.1)


def test_the_papers_form_has_eight_models_and_sixteen_counts(data, tmp_path, monkeypatch):
    monkeypatch.setattr("monitor_phq9.paper.EPOCHS", 1)
    monkeypatch.setattr("monitor_phq9.paper.BATCH", 128)
    detector = trained(tmp_path, data, None, str(tiny.backbone(tmp_path / "tiny")), paper=True)
    first, second = (
        load_file(tmp_path / f"model/{n}.safetensors") for n in ("indicators", "history")
    )
    queries = {
        n.split(".")[0]: t for n, t in first.items() if n.endswith("0.attention.self.query.weight")
    }
    assert set(queries) == set(INDICATORS[:8])
    assert not torch.equal(queries["sleep"], queries["mood"])
    assert second["weight0"].shape == (16, 20) and len(second["most"].unique()) == 1
    (reading,) = detector.read(["I want to die"])
    assert not reading.urgent and 0 < detector.assess([reading]).score < 1
