"""`monitor train huggingface`, on very small random backbones."""

import json
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import (
    AutoModel,
    AutoModelForSequenceClassification,
    BertweetTokenizer,
    pipeline,
)

from monitor import InputError, Training
from monitor.learn.backbones import Backbones
from monitor_huggingface.detector import HuggingFace
from monitor_huggingface.examples import inputs_of, prefix_lengths, read_split
from monitor_huggingface.settings import HuggingFaceSettings
from tests.plugins.test_huggingface import loaded
from tests.support import tiny
from tests.support.harness import write_csv

WORDS = {"calm": "aaa", "tense": "mmm", "weary": "zzz"}
FAST = "epochs = 4\nlearning_rate = 0.02\nbatch_size = 8\nmax_tokens = 16"


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    dropouts = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    folder = tmp_path_factory.mktemp("backbone")
    return tiny.backbone(folder, width=16, initializer_range=0.2, num_hidden_layers=1, **dropouts)


@pytest.fixture
def train(cli, tmp_path, backbone):
    def run(data, *options, recipe=FAST, table="", backbone=backbone, out=tmp_path / "model"):
        (config := tmp_path / "config.toml").write_text(
            f"[plugins.huggingface]\n{table}\n[plugins.huggingface.training]\n{recipe}"
        )
        options = ("--backbone", backbone, "--out", out, "--config", config, *options)
        done = cli("train", "huggingface", data, *options)
        done.model = out
        done.record = done.ok and json.loads((out / "training.json").read_text())
        return done

    return run


def posts(folder, labels=WORDS, each=14, name="posts.csv"):
    rows = [
        (f"{word} {'bcdefg'[n % 6]}", label) for label, word in labels.items() for n in range(each)
    ]
    return write_csv(folder / name, "text,label", rows)


def histories(folder, users=14, messages=4):
    rng = random.Random(0)
    rows = [
        (f"u{n}", f"{'zzz' if n % 2 else 'aaa'} {rng.choice('bcdefg')}", n % 2)
        for n in range(users)
        for _ in range(messages)
    ]
    return write_csv(folder / "histories.csv", "user,text,label", rows)


def test_it_learns_classes_and_plain_transformers_loads_the_checkpoint(train, tmp_path):
    done = train(posts(tmp_path), "--mildest", "weary")
    assert done.out.endswith(f"--detector huggingface --model huggingface={done.model} ...\n")
    assert done.record["examples"] == {"train": 36, "dev": 6}
    assert {path.suffix for path in done.model.iterdir()} == {".json", ".safetensors"}
    texts = [f"{word} h" for word in WORDS.values()]
    readings = loaded(done.model).read(texts)  # The checkpoint says which class is the mildest.
    assert [reading.label for reading in readings] == list(WORDS)
    for reading, row in zip(
        readings, pipeline("text-classification", str(done.model), top_k=None)(texts), strict=True
    ):
        theirs = {one["label"]: one["score"] for one in row}
        assert reading.score == pytest.approx(1 - theirs["weary"], abs=1e-5)


def test_histories_are_learnt_as_prefixes_and_the_detector_then_takes_histories(train, tmp_path):
    done = train(histories(tmp_path), recipe=f"{FAST}\nprefixes = 3")
    assert done.record["examples"] == {"train": 12 * 3, "dev": 2 * 3}
    assert "--research --policy threshold" in done.out
    detector = loaded(done.model)
    assert detector.settings.input == "history"
    assert detector.review(["aaa h"]).score < 0.2 < 0.8 < detector.review(["zzz h"]).score
    assert HuggingFace.follows(loaded(done.model, input="message").settings) is None
    as_from_the_hub = HuggingFaceSettings().model_copy(update={"model": str(done.model)})
    with pytest.raises(InputError, match="set `input` to 'history'"):
        HuggingFace(as_from_the_hub).load(None)

    long = ["aaa b"] * 9 + ["zzz c"] * 2  # Both keep the end of what does not fit.
    classify = pipeline("text-classification", str(done.model), top_k=None)
    theirs = {one["label"]: one["score"] for one in classify(["\n".join(long)], truncation=True)[0]}
    assert detector.review(long).score == pytest.approx(theirs["1"], abs=1e-5)


def test_the_input_setting_chooses_the_examples(train, tmp_path):
    done = train(histories(tmp_path), table='input = "message"', recipe="epochs = 1\nprefixes = 1")
    assert (done.record["input"], done.record["examples"]["train"]) == ("message", 12 * 4)
    assert list(inputs_of("abcde", 2, 9)) == ["a", "ab", "bc", "cd", "de"]
    assert list(inputs_of("abcdefgh", "history", 4)) == ["a", "ab", "abcd", "abcdefgh"]


@given(st.integers(1, 5000), st.integers(1, 200))
def test_prefixes_are_distinct_and_end_with_the_whole_history(messages, most):
    lengths = prefix_lengths(messages, most)
    assert lengths == sorted(set(lengths)) and len(lengths) == min(messages, most)
    assert lengths[-1] == messages and (most == 1 or lengths[0] == 1)


def test_shares_of_votes_are_learnt_as_shares(train, tmp_path):
    data = posts(tmp_path, {"0.2": "aaa", "0.7": "zzz"})
    done = train(data, recipe="epochs = 8\npatience = 8\nlearning_rate = 0.02\nbatch_size = 8")
    scores = [reading.score for reading in loaded(done.model).read(["aaa b", "zzz b"])]
    assert scores == pytest.approx([0.2, 0.7], abs=0.05)


def test_the_seed_decides_the_weights_and_accumulation_equals_a_larger_batch(train, tmp_path):
    def scores(batches, *options):
        recipe = f"epochs = 1\nlearning_rate = 0.02\n{batches}"
        done = train(posts(tmp_path), "--mildest", "calm", *options, recipe=recipe)
        return [reading.score for reading in loaded(done.model).read(list(WORDS.values()))]

    first = scores("batch_size = 12")
    assert scores("batch_size = 4\naccumulation_steps = 3") == pytest.approx(first, abs=1e-3)
    assert scores("batch_size = 12", "--seed", 1) != pytest.approx(first, abs=1e-3)


def test_it_stops_early_and_keeps_the_best_epoch(train, tmp_path):
    data = posts(tmp_path, {"0": "aaa", "1": "zzz"})
    opposite = posts(tmp_path, {"1": "aaa", "0": "zzz"}, each=1, name="dev.csv")
    done = train(data, "--dev", opposite, recipe="epochs = 9\nlearning_rate = 0.01\nbatch_size = 8")
    assert (len(done.record["epochs"]), done.record["kept_epoch"]) == (3, 1)
    low, high = (reading.score for reading in loaded(done.model).read(["aaa b", "zzz b"]))
    assert (low * (1 - high)) ** 0.5 == pytest.approx(
        math.exp(-done.record["epochs"][0]["dev_loss"]), abs=1e-4
    )


def test_no_user_is_in_both_parts_and_numbered_classes_need_no_mildest(tmp_path):
    rows = [(f"u{n}", text, n % 3) for n in range(21) for text in "ab"]
    data = write_csv(tmp_path / "data.csv", "user,text,label", rows)
    split = read_split(Training(data, None, tmp_path, 0, None, Backbones(), print))
    names = [{item.sample.name for item in part} for part in (split.train, split.dev)]
    assert split.classes == ("0", "1", "2") and names[0].isdisjoint(names[1])
    assert len(names[0]) == 18 and sorted(item.largest_class for item in split.dev) == [0, 1, 2]


def python_tokenizer(folder):
    (folder / "v.txt").write_text("".join(f"{c} 1\n{c}@@ 1\n" for c in tiny.LETTERS[:26]))
    (folder / "m.txt").write_text("")
    for stale in folder.glob("tokenizer*.json"):
        stale.unlink()
    BertweetTokenizer(str(folder / "v.txt"), str(folder / "m.txt")).save_pretrained(folder)


@pytest.mark.parametrize(
    ("kind", "model", "options"),
    [
        ("distilbert", AutoModel, {"hidden_dim": 8}),
        ("roberta", AutoModel, {}),
        ("mpnet", AutoModel, {"max_position_embeddings": 16}),  # Only 14 of them can be used.
        ("bert", AutoModelForSequenceClassification, {"num_labels": 5}),
    ],
)
def test_other_encoders_and_a_long_post_is_learnt_in_parts(train, tmp_path, kind, model, options):
    backbone = tiny.backbone(tmp_path / kind, kind, model=model, **options)
    if kind == "roberta":
        python_tokenizer(backbone)
    data = posts(tmp_path, {"0": "a", "1": "z " * 22}, each=3)
    done = train(data, recipe="epochs = 1\nmax_tokens = 16", backbone=backbone)
    assert done.record["examples"] == {"train": 2 + 2 * 2, "dev": 1 + 2}
    assert len(loaded(done.model).read(["", "z " * 50])) == 2


def test_mistakes_are_explained_and_no_model_is_written(train, tmp_path, backbone):
    two = posts(tmp_path, {"0": "aaa", "1": "zzz"}, name="two.csv")
    typo = write_csv(tmp_path / "typo.csv", "text,label", [("a", label) for label in "00112"])
    deeper = tiny.backbone(tmp_path / "deeper")
    config = json.loads((deeper / "config.json").read_text()) | {"num_hidden_layers": 3}
    (deeper / "config.json").write_text(json.dumps(config))
    for done, cause in (
        (train(posts(tmp_path)), "--mildest"),
        (train(posts(tmp_path, {"1": "a"})), "all the labels are the same"),
        (train(typo), "line 6: the only example of its class"),
        (train(two, "--dev", typo), "line 6: the training data has no such class"),
        (train(two, out=backbone), "would overwrite the backbone"),
        (train(two, backbone=tmp_path), "cannot load the model"),
        (train(two, backbone=deeper), "has no weights that fit bert.encoder.layer.2"),
    ):
        assert not done.ok and cause in done.err
    assert not (tmp_path / "model").exists()
