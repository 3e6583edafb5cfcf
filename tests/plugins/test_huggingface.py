import pytest
from transformers import AutoModelForSequenceClassification, pipeline

from monitor import InputError
from monitor.testing import check_plugin
from monitor_huggingface.detector import HuggingFace
from monitor_huggingface.settings import HuggingFaceSettings
from tests.support import tiny
from tests.support.harness import parse_csv, write_csv

TEXTS = ["So tired, @ana!", "ok", "nothing is any fun these days"]


def checkpoint(folder, labels, **settings):
    names = dict(enumerate(labels))
    options = {"id2label": names, "initializer_range": 0.8, "max_position_embeddings": 64}
    return tiny.backbone(folder, model=AutoModelForSequenceClassification, **options | settings)


def plain(folder, texts):
    found = pipeline("text-classification", str(folder), top_k=None)(texts)
    return [{one["label"]: one["score"] for one in row} for row in found]


def loaded(folder, **settings):
    detector = HuggingFace(HuggingFaceSettings(model=folder, **settings))
    detector.load(None)
    return detector


def test_from_config_alone_it_gives_what_transformers_gives(tmp_path, cli):
    folder = checkpoint(tmp_path / "own", ["LABEL_0", "LABEL_1", "LABEL_2"])
    (config := tmp_path / "c.toml").write_text(
        '[plugins.huggingface]\nmodel = "own"\ninput = 2\n'
        'labels = { LABEL_0 = "anxiety", LABEL_1 = "none", LABEL_2 = "depression" }'
    )
    file = write_csv(tmp_path / "m.csv", "user,text", [("a", text) for text in TEXTS])
    options = ("--detector", "huggingface", "--policy", "threshold", "--research")
    assert cli("replay", file, "--out", tmp_path, "--config", config, *options).ok
    (row,) = parse_csv((tmp_path / "decisions.csv").read_text())
    (theirs,) = plain(folder, ["\n".join(TEXTS[1:])])
    ours = [float(row[name]) for name in ("anxiety", "none", "depression", "estimate")]
    assert ours == pytest.approx(
        [*(theirs[f"LABEL_{n}"] for n in range(3)), 1 - theirs["LABEL_1"]], abs=1e-5
    )


@pytest.mark.parametrize(
    ("labels", "settings", "score"),
    [
        (["LABEL_0", "LABEL_1"], {}, lambda row: row["LABEL_1"]),
        (["risk"], {}, lambda row: row["risk"]),
        (
            ["sleep", "mood"],
            {"problem_type": "multi_label_classification"},
            lambda row: max(row.values()),
        ),
    ],
)
def test_each_kind_of_head(tmp_path, labels, settings, score):
    folder = checkpoint(tmp_path, labels, **settings)
    ours = [reading.score for reading in loaded(folder).read(TEXTS)]
    assert ours == pytest.approx(list(map(score, plain(folder, TEXTS))), abs=1e-5)


def test_a_long_message_is_read_to_its_end_and_of_a_history_the_newest_is_kept(tmp_path):
    detector = loaded(checkpoint(tmp_path, ["none", "low"]), input="history")
    endings = [f"{'a ' * 200}{letter * 30}" for letter in "bcdefgh"]
    assert len({reading.score for reading in detector.read(endings)}) > 1
    assert detector.review(["old", "b " * 70]) == detector.review(["other", "b " * 70])
    assert detector.review(["b " * 70, "new"]) != detector.review(["b " * 70, "other"])
    check_plugin(HuggingFace, model=tmp_path, input="history")


def test_a_model_whose_positions_start_after_the_padding_index_reads_long_text(tmp_path):
    detector = loaded(checkpoint(tmp_path, ["none", "low"], kind="mpnet"))
    assert (
        detector.review(["b " * 62]) == detector.review(["b " * 60]) != detector.review(["b " * 59])
    )


def test_missing_or_wrong_settings_are_explained(tmp_path):
    sentiment = checkpoint(tmp_path / "sentiment", ["NEGATIVE", "POSITIVE"])
    with pytest.raises(InputError, match="set `mildest`"):
        loaded(sentiment)
    assert list(loaded(sentiment, mildest="positive").read(["x"])[0].signals) == ["NEGATIVE"]
    with pytest.raises(InputError, match="the model has no SAD"):
        loaded(sentiment, labels={"SAD": "low"})
    with pytest.raises(InputError, match="not a text-classification checkpoint"):
        loaded(tiny.backbone(tmp_path / "bare"))
