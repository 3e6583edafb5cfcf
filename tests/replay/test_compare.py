import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file

from monitor import InputError, read_histories
from monitor.config import Config
from monitor.config.editions import built_in
from monitor.plugin_api.registry import Registry
from monitor.replay.folds import backbone_of, choices, folds_of
from monitor.replay.intervals import lines_of
from monitor.replay.predictions import Prediction
from monitor.replay.run import replay
from monitor.replay.selection import systems_of
from monitor.replay.sweep import sweep
from tests.support import toys
from tests.support.corpus import write_corpus
from tests.support.harness import parse_csv, write_csv

EDITION = built_in()["erisk"]
POLICIES = [
    "threshold threshold=0.6,0.95",
    "historic latest=1:3:1 threshold=0.6,0.8",
    "evidence half_life_days=1,45 threshold=0.2,0.4",
    "third threshold=0.6,0.9",
]


@pytest.mark.parametrize("detectors", ["number", "number+reviewer"])
def test_a_sweep_gives_what_replay_gives_for_each_setting(tmp_path, detectors):
    users = read_histories(write_corpus(tmp_path, 20)[0])
    systems = systems_of(Config(), Registry([toys]), [detectors], POLICIES)

    def told(outcomes):
        return [(o.user, o.raised, o.risks, o.scores) for o in outcomes]

    with systems[0].engine() as engine:
        swept = sweep(engine, systems, users, None, lambda *_: None)
        engine.least_lookback = 0
        for system in systems:
            engine.use_policy(system.config, system.registry)
            assert told(swept[system.name].values()) == told(
                replay(engine, users, system.community).outcomes
            )
    assert len({str([o.at_message for o in some.values()]) for some in swept.values()}) > 6


def test_compare_shows_baselines_intervals_and_a_cross_validated_grid(tmp_path, cli):
    messages, gold = write_corpus(tmp_path, 20)
    (config := tmp_path / "c.toml").write_text('[plugins.number]\nlog = "log"')

    def compared(*policies):
        (tmp_path / "log").write_text("")
        named = [part for policy in policies for part in ("--policy", policy)]
        common = (messages, "--gold", gold, "--config", config, "--detector", "number")
        assert cli("compare", *common, "--out", tmp_path / "out", *named).ok
        return parse_csv((tmp_path / "out/comparison.csv").read_text()), common

    rows, common = compared("threshold", POLICIES[1])
    assert [row["system"] for row in rows if row["headline"] == "1"] == [
        "number, threshold",
        "number, historic, cross-validated",
        "keywords baseline",
        "TF-IDF baseline",
        "everyone at once",
        "no one",
    ]
    assert len(rows) == 12 and "secret" not in (tmp_path / "out/report.html").read_text()
    assert cli(
        "replay", *common, "--out", tmp_path, "--policy", "historic latest=3 threshold=0.8"
    ).ok
    alone = json.loads((tmp_path / "metrics.json").read_text())
    last = {name: float(value) for name, value in list(rows[-1].items())[1:]}
    assert (last["erde30"], last["macro_f1"]) == pytest.approx(
        (alone["erde30"], alone["macro_f1"]), abs=1e-6
    )
    assert last["macro_f1_gap"] == pytest.approx(
        last["macro_f1"] - float(rows[0]["macro_f1"]), abs=1e-5
    )
    compared("evidence")
    assert not (tmp_path / "log").read_text()


def test_nothing_is_tested_on_the_users_that_it_was_trained_on(tmp_path, cli):
    """Each user has a word of their own, so a leak would get everyone right."""
    rows = [(f"u{n}", f"word{n} own{n}") for n in range(12)]
    messages = write_csv(
        tmp_path / "m.csv", "user,text", [*rows, ("u1", "shared"), ("u3", "shared")]
    )
    gold = write_csv(tmp_path / "g.csv", "user,label", [(f"u{n}", n % 2) for n in range(12)])
    options = ("--detector", "parrot", "--policy", "threshold", "--retrain", "parrot", "--folds", 6)
    assert cli("compare", messages, "--gold", gold, "--out", tmp_path, *options).ok
    found = {row["system"]: row for row in parse_csv((tmp_path / "comparison.csv").read_text())}
    assert float(found["parrot, threshold"]["recall"]) == pytest.approx(2 / 6, abs=1e-6)
    assert float(found["TF-IDF baseline"]["macro_f1"]) < 0.7


def test_a_folds_setting_is_chosen_on_the_other_folds():
    gold = {str(n): n % 2 == 1 for n in range(8)}
    folds = folds_of(gold, 2, seed=0)
    assert [sorted(gold[user] for user in fold) for fold in folds] == [
        [False, False, True, True]
    ] * 2
    systems = {
        f"right on {n}": {
            user: Prediction(label == (user in fold), 1) for user, label in gold.items()
        }
        for n, fold in enumerate(folds)
    }
    for metric in ("macro_f1", "erde5"):
        assert choices(systems, folds, gold, EDITION, metric) == ["right on 1", "right on 0"]


@given(st.integers(2, 30), st.integers(2, 30), st.integers(2, 10), st.integers(0, 2**32 - 1))
def test_folds_are_stratified_and_do_not_depend_on_the_files_order(cases, controls, count, seed):
    gold = {f"u{n}": n < cases for n in range(cases + controls)}
    folds = folds_of(gold, count, seed)
    assert folds == folds_of(dict(reversed(gold.items())), count, seed)
    assert len(folds) == min(count, cases, controls)
    assert sorted(user for fold in folds for user in fold) == sorted(gold)
    for label in (False, True):
        sizes = [sum(gold[user] == label for user in fold) for fold in folds]
        assert min(sizes) >= max(max(sizes) - 1, 1)


def test_each_copy_of_a_detector_is_retrained_from_its_own_backbone(tmp_path, cli, monkeypatch):
    def train(self, training):
        backbones.append((training.out.name, training.backbone))
        real_train(self, training)

    backbones, real_train = [], toys.Parrot.train
    monkeypatch.setattr(toys.Parrot, "train", train)
    messages, gold = write_corpus(tmp_path, 4)
    save_file({}, tmp_path / "parrot.safetensors", {"backbone": "roberta"})
    (file := tmp_path / "systems.toml").write_text(
        'detectors.parrot.model = "."\n'
        'detectors.other.plugin = "parrot"\nsystems.both.detectors = ["parrot", "other"]'
    )
    options = ("--systems", file, "--retrain", "parrot", "--retrain", "other=beto")
    assert cli("compare", messages, "--gold", gold, "--out", tmp_path, *options).ok
    assert backbones == [("model-0", "roberta"), ("model-1", "beto")] * 2


def test_a_checkpoint_is_retrained_from_its_own_backbone_and_never_from_a_guess(tmp_path):
    with pytest.raises(InputError, match="--retrain huggingface=BACKBONE"):
        backbone_of("huggingface", str(tmp_path))
    (tmp_path / "training.json").write_text('{"backbone": "beto"}')
    assert backbone_of("huggingface", str(tmp_path)) == "beto"


def test_a_paired_difference_is_tighter_than_either_interval():
    gold = {str(n): n % 2 == 1 for n in range(200)}
    one = {user: Prediction(label != (int(user) < 60), 1) for user, label in gold.items()}
    other = one | {"199": Prediction(False, 1)}
    first, second = lines_of({"one": one, "other": other}, gold, EDITION, seed=0)
    recall, gap = first.estimates["recall"], second.gaps["recall"]
    assert (recall.value, recall.low, recall.high) == pytest.approx((0.7, 0.61, 0.79), abs=0.015)
    assert (gap.value, gap.low, gap.high) == pytest.approx((-0.01, -0.033, 0), abs=0.005)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--policy", "historic newest=2"), "newest: unknown setting"),
        (("--policy", "threshold threshold=0.9:0.1:0"), "KEY=FIRST:LAST:STEP"),
        (("--policy", "threshold threshold=0.1:1:0.000001"), "limit of 2,000 settings"),
        (("--metric", "luck"), "--metric must be one of"),
        (("--detector", "number", "--retrain", "phq9"), "not among the detectors"),
    ],
)
def test_wrong_options_are_explained(tmp_path, cli, options, cause):
    messages, gold = write_corpus(tmp_path)
    assert cause in cli("compare", messages, "--gold", gold, "--out", tmp_path, *options).err
