import math
import random

import numpy as np
import pytest
import torch

from monitor.learn.backbones import Backbones
from monitor.learn.files import load_model
from monitor_pgnlc import graph, noise
from monitor_pgnlc.documents import documents
from monitor_pgnlc.network import Network
from tests.support import tiny
from tests.support.harness import parse_csv, write_csv

TOPICS = {
    "none": ["garden", "tea", "bus", "film", "cake", "walk"],
    "low": ["tired", "grey", "alone", "heavy", "numb", "flat"],
    "worried": ["racing", "shaky", "dread", "tense", "edgy", "panic"],
}


def dense(built):
    links = built.document_word.toarray()
    return np.block([[built.word_word.toarray(), links.T], [links, np.diag(built.document_self)]])


def test_the_graph_is_equation_one_normalised():
    texts = [["a", "b", "b"]] * 5 + [["c", "rare"]] + [["c"]] * 4
    built = graph.build(texts)
    a, b, c = (int(graph._word_ids(built.vocabulary.hashes, [word])[0]) for word in "abc")
    idf, expected = 1 + math.log(10 / 5), np.eye(13)
    expected[a, b] = math.log((5 / 10) / (5 / 10) ** 2)  # each text is one window
    expected[3:8, a], expected[3:8, b], expected[8:, c] = idf, (1 + math.log(2)) * idf, idf
    expected = np.maximum(expected, expected.T)
    degree = expected.sum(1)
    assert np.allclose(dense(built), expected / np.sqrt(np.outer(degree, degree)), atol=1e-6)


def test_a_words_neighbours_are_bounded():
    rng = random.Random(0)
    built = graph.build([[f"w{rng.randrange(600)}" for _ in range(60)] for _ in range(300)])
    assert built.word_word.nnz <= len(built.vocabulary.hashes) * (2 * graph.MAX_NEIGHBOURS + 1)


def test_scoring_from_the_stored_words_equals_two_layers_over_the_whole_graph(tmp_path):
    rng, encoder = random.Random(0), Backbones().get(str(tiny.backbone(tmp_path)))
    found = documents(encoder, [" ".join(rng.choices(TOPICS["low"], k=3)) for _ in range(30)], 1)
    built = graph.build([document.words for document in found])
    network = Network(encoder, 1, built.vocabulary, classes=3).eval().requires_grad_(False)
    for parameter in (network.from_word, network.first_bias, network.direct.weight):
        parameter.normal_()
    vectors = network.vectors(found)
    network.said = network.word_messages(built.word_word, built.document_word.T.tocsr(), vectors)
    network.interpolation.fill_(0.3)

    adjacency = torch.tensor(dense(built), dtype=torch.float32)
    first = torch.cat([network.from_word, network.from_document(vectors)])
    by_graph = (adjacency @ network.second((adjacency @ first + network.first_bias).relu()))[-30:]
    expected = 0.3 * by_graph.softmax(1) + 0.7 * network.direct(vectors).softmax(1)
    assert torch.allclose(network.probabilities(found), expected, atol=1e-5)


def test_the_mixture_sharpening_and_loss_follow_the_paper():
    loss = torch.tensor([0.0, 0.1, 0.12, 0.11, 0.1, 2.0, 3.0, 5.0])
    assert (noise.chance_clean(loss, 0) > 0.5).tolist() == [True] * 5 + [False] * 3
    found = torch.tensor([[0.8, 0.2], [0.4, 0.6]])
    assert noise.sharpen(found, 0.5)[0].tolist() == pytest.approx([16 / 17, 1 / 17], abs=1e-5)
    targets = torch.tensor([[1, 0], [0.25, 0.75]])
    total = noise.total_loss(found, targets, torch.tensor([False, True]), torch.ones(2), 0.2)
    classification = -(math.log(0.8) + 0.25 * math.log(0.4) + 0.75 * math.log(0.6)) / 2
    assert float(total) == pytest.approx(classification - 0.2 * math.log(0.6), abs=1e-5)


def test_training_on_three_noisy_classes_names_the_flipped_rows_and_ships_no_word(tmp_path, cli):
    rng, names = random.Random(0), list(TOPICS)
    truth = [names[row % 3] for row in range(450)]
    texts = [" ".join(rng.choices(TOPICS[label], k=5)) for label in truth]
    flipped = set(rng.sample(range(450), 110))
    labels = [
        names[(row + 1 + row // 3 % 2) % 3] if row in flipped else truth[row] for row in range(450)
    ]
    data = write_csv(tmp_path / "posts.csv", "text,label", zip(texts, labels, strict=True))
    model, own = tmp_path / "model", tiny.backbone(tmp_path / "own", width=32)
    trained = cli("train", "pgnlc", data, "--out", model, "--backbone", own)
    assert trained.ok and "with 0 labels replaced" not in trained.err.split("epoch ")[-1]

    suspects = parse_csv((model / "suspects.csv").read_text())
    named = {int(row["row"]) - 1 for row in suspects}
    assert len(named & flipped) >= 0.9 * len(named | flipped)
    assert sum(row["suggested"] == truth[int(row["row"]) - 1] for row in suspects) >= 0.9 * len(
        named
    )
    stored = b"".join(path.read_bytes() for path in model.iterdir())
    assert not any(word.encode() in stored for word in ("garden", "racing", "alone"))
    assert (
        load_model(model / "pgnlc.safetensors")
        .tensors["adapter.0.output.dense.lora_B.weight"]
        .any()
    )

    fresh = [" ".join(words) + " unseen" for words in TOPICS.values()]
    config = tmp_path / "any.toml"
    config.write_text("[plugins.pgnlc]\nlanguages = []\n")
    file = write_csv(tmp_path / "t.csv", "text", zip(fresh))
    scored = parse_csv(
        cli("score", file, "--detector", "pgnlc", "--model", model, "--config", config).out
    )
    assert [row["label"] for row in scored] == names
