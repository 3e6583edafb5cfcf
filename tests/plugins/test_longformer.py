from itertools import pairwise
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from transformers import LongformerModel

from monitor import InputError, read_posts
from monitor.learn.backbones import Backbones
from monitor_longformer.body import SPAN_TOKENS, Body, spans
from monitor_longformer.convert import as_longformer
from tests.support import tiny
from tests.support.harness import parse_csv, write_csv

LUGANDA = Path(__file__).with_name("luganda.csv")
CPU = torch.device("cpu")


def last_layer(body, text):
    (encoded,) = body.encode([text])
    with torch.no_grad():
        return encoded, body.run_top_layers(body.top_layers(), [encoded], CPU)[
            0, : len(encoded.hidden)
        ]


@pytest.mark.parametrize("kind", ["bert", "distilbert"])
def test_on_a_short_text_the_conversion_gives_the_backbones_own_output(tmp_path, kind):
    encoder = Backbones().get(str(tiny.backbone(tmp_path, kind)))
    body = Body(encoder, top=1)
    _, ours = last_layer(body, "a short text")
    theirs = encoder.model(torch.tensor([body.tokens("a short text")])).last_hidden_state[0]
    assert torch.allclose(ours, theirs, atol=5e-3)


def test_a_backbone_that_cannot_be_converted_is_named(tmp_path):
    with pytest.raises(InputError, match="from a mpnet model"):
        Body(Backbones().get(str(tiny.backbone(tmp_path, "mpnet"))), top=1)


def test_the_two_parts_are_one_real_longformer_with_local_and_global_attention(tmp_path):
    encoder = Backbones().get(str(tiny.backbone(tmp_path, initializer_range=0.5)))
    config, weights = as_longformer(encoder)
    whole = LongformerModel(config, add_pooling_layer=False).eval()
    whole.load_state_dict(weights)
    body = Body(encoder, top=1)
    text = "old " * 50 + "a  b  " * 2046 + "z"
    (encoded, ours), tokens = last_layer(body, text), body.tokens(text)
    assert len(encoded.hidden) == len(tokens) == 4096
    assert encoder.tokenizer.decode(tokens[:5] + tokens[-2:]).count("a b") == 1
    assert encoder.tokenizer.decode(tokens[-2:]) == "z [SEP]"

    ids = torch.tensor([tokens])
    first = (torch.arange(4096) == 0).long()[None]
    with torch.no_grad():
        assert torch.allclose(ours, whole(ids, global_attention_mask=first)[0][0], atol=2e-2)
        local, changed = whole(ids)[0][0], whole(ids.index_fill(1, torch.tensor(4000), 9))[0][0]
    assert torch.equal(local[:3000], changed[:3000])
    _, other_end = last_layer(body, "a  b  " * 1800 + "q  " * 494)
    _, same_start = last_layer(body, "a  b  " * 2047)
    assert not torch.allclose(other_end[0], same_start[0], atol=1e-3)


@given(st.integers(1, 4096))
def test_spans_cover_every_token_and_overlap_by_half(length):
    found = spans(length)
    assert (found[0].start, found[-1].stop) == (0, length)
    assert all(b.start - a.start <= SPAN_TOKENS / 2 for a, b in pairwise(found))


def test_it_trains_on_luganda(tmp_path, cli):
    options = ("train", "longformer", LUGANDA, "--out", tmp_path)
    assert "use --mildest to say which class is the mildest" in cli(*options).err
    config = tmp_path / "short.toml"
    config.write_text("[plugins.longformer.training]\ncomposed = 0\nepochs = 1\n")
    trained = cli(*options, "--mildest", "Bulungi", "--config", config)
    assert trained.ok and "dev macro-F1" in trained.err
    posts = [*read_posts(LUGANDA), ("The meeting has moved to Monday morning", "")]
    file = write_csv(tmp_path / "t.csv", "text,label", posts)
    scored = parse_csv(cli("score", file, "--detector", "longformer", "--model", tmp_path).out)
    right = [row["label"] == label for row, (_, label) in zip(scored, posts, strict=True)]
    assert right[-1] and sum(right) >= 18


def test_a_longformer_checkpoint_trains_on_four_classes_and_a_seed_repeats(tmp_path, cli):
    checkpoint = tiny.backbone(
        tmp_path / "own", "longformer", 32, attention_window=16, max_position_embeddings=257
    )
    letters = {"Severe": "z", "minimum": "a", "moderate": "q", "mild": "m"}
    rows = [
        (f"o {' '.join(letter * n)} o", label)
        for label, letter in letters.items()
        for n in range(2, 14)
    ]
    data = write_csv(tmp_path / "posts.csv", "text,label", rows)
    for name, seed in (("one", 1), ("same", 1), ("other", 2)):
        assert cli(
            "train",
            "longformer",
            data,
            "--out",
            tmp_path / name,
            "--backbone",
            checkpoint,
            "--seed",
            seed,
        ).ok
    one, same, other = (
        load_file(tmp_path / n / "longformer.safetensors") for n in ("one", "same", "other")
    )
    assert all(torch.equal(one[k], same[k]) for k in one)
    assert not torch.equal(one["head.patterns.weight"], other["head.patterns.weight"])
    assert any(tensor.any() for name, tensor in one.items() if "query_global.lora_A" in name)
    scored = parse_csv(
        cli("score", data, "--detector", "longformer", "--model", tmp_path / "one").out
    )
    assert list(scored[0])[3:] == ["minimum", "mild", "moderate", "Severe"]
    assert [row["label"] for row in scored] == [label for _, label in rows]
    assert all(
        float(r["score"]) == pytest.approx(1 - float(r["minimum"]), abs=1e-5) for r in scored
    )
