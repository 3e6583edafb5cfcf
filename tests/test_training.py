import pytest

import tiny
from harness import parse_csv, write_csv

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


def test_training_takes_another_backbone(data, tmp_path, cli):
    tiny.backbone(tmp_path / "tiny")
    assert cli(
        "train", "phq9", data, "--out", tmp_path / "model", "--backbone", tmp_path / "tiny"
    ).ok
    fresh = write_csv(tmp_path / "t.csv", "text", [["i cant sleep at night"], ["the bus is late"]])
    sleep, bus = parse_csv(
        cli("score", fresh, "--detector", "phq9", "--model", tmp_path / "model").out
    )
    assert float(sleep["sleep"]) > float(bus["sleep"])


def test_one_label_and_a_damaged_model_are_explained(data, tmp_path, cli):
    posts = write_csv(tmp_path / "posts.csv", "text,label", [("a", 1), ("b", 1)])
    assert "needs both labels" in cli("train", "phq9", posts, "--out", tmp_path / "model").err
    (tmp_path / "indicators.safetensors").write_text("not weights")
    assert "a damaged one" in cli("score", data, "--detector", "phq9", "--model", tmp_path).err
