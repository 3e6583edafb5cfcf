"""`monitor label`, with the real backbone and WordNet."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForSequenceClassification

from monitor import INDICATORS, read_labelled
from monitor.learn.backbones import Backbones
from monitor.learn.labelling import agreement, vote
from monitor.learn.labelling.active import Learner
from monitor.learn.labelling.curve import curves
from monitor.learn.labelling.sheet import Sheet
from monitor.learn.labelling.wordnet import WordNet
from monitor.learn.supervised import Labelled
from tests.support import tiny
from tests.support.harness import parse_csv, write_csv

BACKBONES = Backbones()
POSTS = [
    "I can't sleep, awake all night again",
    "so exhausted, I have no energy",
    "=SUM(A1) the bus was on time \x1b[2J",
    "I feel like a worthless failure",
    "-great game last night",
]


@pytest.fixture
def posts(tmp_path, monkeypatch):
    monkeypatch.setattr("monitor.cli.label.Backbones", lambda _: BACKBONES)
    return write_csv(
        tmp_path / "posts.csv", "Id,Text,Label", [(n, t, "x") for n, t in enumerate(POSTS)]
    )


@pytest.fixture
def label(cli, tmp_path, monkeypatch):
    def run(*arguments, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed.replace("|", "\n")))
        result = cli("label", *arguments, "--out", tmp_path / "out.csv")
        result.rows = parse_csv((tmp_path / "out.csv").read_text()) if result.ok else None
        return result

    return run


def shown(row):
    return [name for name in INDICATORS if row[name] == "1"]


def test_wordnet_gives_synonyms_broader_and_narrower_words_and_antonyms():
    related = WordNet().related("sleep")
    assert {"slumber", "rest", "nap", "wake"} <= related and "sleep" not in related
    assert WordNet().related("no such word") == set()


def test_weak_labels_follow_the_seeds(posts, label, tmp_path):
    assert "apt install wordnet-base" in label("weak", posts, "--wordnet", tmp_path).err
    result = label("weak", posts)
    assert "self-destruction" in result.err
    for row, name in zip(result.rows, ("sleep", "energy", None, "self_worth", None), strict=True):
        assert name in shown(row) if name else not shown(row)
    assert [row["text"][0] for row in result.rows][2::2] == ["'", "'"]
    (tmp_path / "out.csv").unlink()
    seeds = write_csv(tmp_path / "s.csv", "indicator,term", [("Self-worth", "the bus is on time")])
    assert shown(label("weak", posts, "--seeds", seeds, "--widen", 0).rows[2]) == ["self_worth"]


def test_asking_shows_the_guidelines_saves_each_answer_and_resumes(posts, label, tmp_path):
    first = label("ask", posts, typed="1|maybe|1|/undo|0||")
    assert "It is about someone else: 0" in first.err and "\x1b" not in first.err
    assert [row["label"] for row in first.rows] == ["1", "0", "", "", ""]
    assert read_labelled(tmp_path / "out.csv")[1] == [True, False]
    second = label("ask", posts, typed="0|1|/quit")
    assert "Row 1:" not in second.err
    assert [(row["label"], row["label_given"]) for row in second.rows][2:] == [
        ("0", "x"),
        ("1", "x"),
        ("", "x"),
    ]
    third = label("ask", posts, "--column", "Ben", "--task", "none,Mild", typed="2|NONE")
    assert [(row["label"], row["ben"]) for row in third.rows][:3] == [
        ("1", "Mild"),
        ("0", "none"),
        ("0", ""),
    ]
    other = write_csv(tmp_path / "other.csv", "text", [["something else"]])
    assert "holds other rows" in label("ask", other).err
    assert "never changed" in label("ask", tmp_path / "out.csv").err


@given(st.lists(st.text("a'=@ \r\n\",", min_size=1).filter(str.strip), min_size=1, max_size=4))
def test_any_text_can_be_resumed(tmp_path, texts):
    source, out = write_csv(tmp_path / "s.csv", "id,text", enumerate(texts)), tmp_path / "o.csv"
    out.unlink(missing_ok=True)
    for number in range(len(texts)):
        with Sheet(source, out, ["label"]) as sheet:
            assert sheet.lacking("label")[0] == number
            sheet.fill(number, {"label": "1"})


def test_active_learning_asks_a_person_or_uses_similarity_labels(posts, label):
    asked = label("active", posts, "--batch", 1, typed="2 3|0|/quit").rows
    assert sorted(shown(row) for row in asked if row["labelled_by"]) == [[], ["mood", "sleep"]]
    rows = label("active", posts, "--unattended", "--rows", 4, "--widen", 0).rows
    assert sorted(row["labelled_by"] for row in rows) == [
        "",
        "person",
        "person",
        "similarity",
        "similarity",
    ]
    assert all(
        row == before for row, before in zip(rows, asked, strict=True) if before["labelled_by"]
    )


def test_the_least_sure_rows_come_first_and_so_it_learns_faster_than_by_chance():
    line = [np.array([x], np.float32) for x in np.linspace(-1, 1, 21)]
    offers = Learner(line).offers(lambda: {0: ["a"], 20: ["b"]}, 3, seed=0)
    assert {next(offers) for _ in range(3)} == {9, 10, 11}
    rows = np.random.default_rng(0).normal(size=(1200, 5)).astype(np.float32)
    pool, test = (
        Labelled(list(part), (part[:, 0] > 0.8).astype(int)) for part in np.split(rows, 2)
    )
    found = curves(pool, test, range(15, 61, 15), 0, lambda *_: None)
    assert found["entropy"][:, -1].mean() > found["random"][:, -1].mean() + 0.02


def test_the_curve_is_plotted(posts, cli, tmp_path):
    rows = [(f"{text} {n}", int(n % 5 in (2, 4))) for n, text in enumerate(POSTS * 4)]
    file = write_csv(tmp_path / "gold.csv", "text,label", rows)
    result = cli("label", "curve", file, "--out", tmp_path / "c.svg", "--batch", 8)
    assert result.out.split()[-3:] == ["16", "1.000", "1.000"]
    assert "random picks" in (tmp_path / "c.svg").read_text()


@pytest.mark.parametrize(
    ("votes", "result"),
    [
        (("extreme", "extreme", "normal"), "severe"),
        (("normal", "moderate", "moderate"), "moderate"),
        (("mild", "severe", "borderline"), "mild"),
        (("severe", "extreme", "normal"), "normal"),
        (("normal", "normal", ""), "normal"),
        (("normal", "mild", ""), ""),
    ],
)
def test_the_majority_decides_the_vote_and_the_expert_breaks_a_tie(votes, result):
    assert vote.decided(*votes) == result


def test_the_inventory_counts_each_topic_once_at_its_highest_level():
    inventory = vote.Inventory()
    assert inventory.score("Sad, sad, MISERABLE, and I can't sleep. Saddle up!") == 2 + 2
    assert [vote.band_of(score) for score in (10, 11, 17, 30, 31, 63)] == list(vote.BANDS)


def test_the_vote_resumes_without_its_model_and_takes_the_experts_later_labels(label, tmp_path):
    model = tiny.backbone(
        tmp_path / "nli",
        model=AutoModelForSequenceClassification,
        id2label={0: "contradiction", 1: "entailment"},
    )
    file = write_csv(
        tmp_path / "p.csv", "text,label", [("a fine day", "Minimum"), ("so hopeless " * 400, "")]
    )
    first = label("vote", file, "--expert", "label", "--model", model).rows
    assert [row["keyword_score"] for row in first] == ["0", "3"]
    assert first[0]["label"] == "normal" and first[1]["zero_shot"] in vote.BANDS
    file.write_text(file.read_text().rstrip() + first[1]["zero_shot"])
    second = label("vote", file, "--expert", "label", "--model", "absent").rows
    assert second[1]["label"] == vote.MERGED.get(first[1]["zero_shot"], first[1]["zero_shot"])
    file.write_text(file.read_text().replace("Minimum", "unwell"))
    assert "line 2: label must be one of" in label("vote", file, "--expert", "label").err


def test_agreement_on_a_worked_example(label, tmp_path):
    rows = [(1, 1, 1), (0, 0, "no"), (1, "1.0", 0), (0, 1, 0), (1, 0, ""), ("", "", 1)]
    file = write_csv(tmp_path / "labels.csv", "Ana,Ben,Cai", rows)
    result = label(
        "agree", file, *(part for name in ("ana", "ben", "cai") for part in ("--column", name))
    )
    values = [float(line.split()[-1]) for line in result.out.splitlines()[1:7]]
    # Kappa: 2/3 observed against 1/2 expected. Alpha: 6 of 14 values disagree, against 7/13
    # expected.
    assert values == pytest.approx([0.6, 0.75, 0.5, 1.85 / 3, 1 / 3, 1 - 6 / 14 * 13 / 7], abs=6e-4)
    assert [row["label"] for row in result.rows] == ["1", "0", "1", "0", "", "1"]
    assert (
        agreement.fleiss_kappa([["a", "a"]]) is agreement.krippendorff_alpha([["a", "a"]]) is None
    )
