import random

import pytest
import torch

from monitor import INDICATORS, InputError, Training
from monitor.learn.backbones import Backbones
from monitor.learn.words import Glove
from monitor_datd.detector import Datd, DatdSettings
from monitor_symptoms.detector import Symptoms
from monitor_symptoms.settings import SymptomsSettings
from tests.support import tiny
from tests.support.harness import write_csv

BACKBONES = Backbones()
CHAT = "We fixed the bike on Sunday and then went over to see the new library. " * 6


def loaded(detector):
    detector.load(BACKBONES)
    return detector


def trained(detector, data, out, backbone=None):
    detector.train(Training(data, None, out, 0, backbone, BACKBONES, lambda _: None))
    return loaded(type(detector)(detector.settings.model_copy(update={"model": out})))


def test_symptoms_finds_a_sign_at_the_end_of_a_long_post_and_marks_it_as_written():
    detector = loaded(Symptoms(SymptomsSettings()))
    text = f"@ana https://example.org {CHAT}Lately I have INSOMNIA, I can't sleep at all."
    calm, sign = detector.read([CHAT, text])
    assert (calm.indicators, sign.indicators) == ([], ["sleep"])
    marks = detector.mark(text)
    assert {text[start:end] for start, end in marks} & {"INSOMNIA,", "sleep"}
    assert all(start > len(CHAT) for start, _ in marks)
    assert detector.mark(CHAT) == []


def test_the_report_shows_the_words_that_attention_marks(tmp_path, cli):
    text = "We went to the shops, and these days I have no appetite at all"
    file = write_csv(tmp_path / "m.csv", "user,text", [("a", text)])
    options = ("--detector", "symptoms", "--policy", "threshold threshold=0.5", "--show-text")
    assert cli("replay", file, "--out", tmp_path, *options).ok
    marks = loaded(Symptoms(SymptomsSettings())).mark(text)
    report = (tmp_path / "report.html").read_text().replace("<mark> </mark>", "")
    assert report.count("<mark>") == len(marks) > 0
    assert all(f"<mark>{text[start:end]}</mark>" in report for start, end in marks)


@pytest.mark.parametrize("variant", ["attention", "bilstm", "lstm", "feedforward"])
def test_each_network_trains_on_a_file_of_vectors(tmp_path, variant):
    rng, words = random.Random(0), ["awake", "drained", "one", "two", "three"]
    lines = (
        f"{word} {' '.join(map(str, row))}"
        for word, row in zip(words, torch.eye(5).tolist(), strict=True)
    )
    (glove := tmp_path / "glove.txt").write_text("5 5\n" + "\n".join(lines))
    rows = [("unlabelled", *[""] * 9)]
    for some in (rng.sample(words, 2) for _ in range(200)):
        rows.append((" ".join(some), 0, "", int("awake" in some), int("drained" in some), *[0] * 5))
    data = write_csv(tmp_path / "posts.csv", ",".join(["text", *INDICATORS]), rows)
    settings = SymptomsSettings(
        vectors=glove,
        training={"variant": variant, "epochs": 12 if variant == "feedforward" else 3},
    )
    detector = trained(Symptoms(settings), data, tmp_path / "model")
    awake, drained = (reading.signals for reading in detector.read(["one Awake!", "drained two"]))
    assert awake["sleep"] > drained["sleep"] and drained["energy"] > awake["energy"]
    assert (detector.mark("one Awake!") is None) == (variant != "attention")


def test_an_invalid_file_of_vectors_is_explained(tmp_path):
    (file := tmp_path / "glove.txt").write_text("one 1 2 3\ntwo 1 x 3\n")
    with pytest.raises(InputError, match="line 2: not a word and 3 numbers"):
        Glove(file)


def test_datd_keeps_to_the_writers_own_present_state():
    now = [
        "my anxiety has been awful all week, i can barely leave the flat",
        "depression is eating me alive",
    ]
    others = [
        "therapy got me past my depression years ago",
        "hope your anxiety eases soon, we are all here for you",
        "that penalty shootout made me so anxious",
        "the bus is late again",
    ]
    scores = [reading.score for reading in loaded(Datd(DatdSettings())).read(now + others)]
    assert [score >= 0.5 for score in scores] == [True] * 2 + [False] * 4


def test_datd_trains_on_ones_own_labels(tmp_path):
    rows = [
        (f"{word} {n}", label)
        for n in "abcdefgh"
        for word, label in (("zzz", "yes"), ("mmm", "no"))
    ]
    data = write_csv(tmp_path / "posts.csv", "text,label", rows)
    detector = trained(
        Datd(DatdSettings()), data, tmp_path / "model", str(tiny.backbone(tmp_path / "own"))
    )
    assert [reading.score >= 0.5 for reading in detector.read(["zzz k", "mmm k"])] == [True, False]
