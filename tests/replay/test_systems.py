"""The systems file, grids over detectors' settings, and ensembles."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor import Assessment, Decision, Entry, InputError, Level, Policy, Reading, Window
from monitor.config import Config
from monitor.plugin_api.registry import Registry
from monitor.replay.ensemble import renamed, with_weights
from monitor.replay.selection import single_system, systems_of
from tests.competitions.test_rounds import served, token  # noqa: F401
from tests.support import toys
from tests.support.corpus import write_corpus
from tests.support.harness import parse_csv, write_csv

REGISTRY = Registry([toys])
SYSTEMS = """
[detectors.half]
plugin = "number"
scale = 0.5

[systems.ensemble]
detectors = ["number", "half", "sorter"]
policy = "historic"
weights = { number = 2, half = 5 }
settings.historic = { latest = 2, threshold = 0.5 }

[systems."same detectors"]
extends = "ensemble"
policy = "evidence"
weights.half = 0

[systems."Sorter, alone"]
detectors = ["sorter"]
policy = "threshold"
research = true
"""


def systems(folder, text, config=None, **options):
    (file := folder / "systems.toml").write_text(text, "utf-8-sig")
    return systems_of(config or Config(), REGISTRY, file=file, **options)


def test_replay_compare_and_compete_agree_on_every_system_of_a_file(tmp_path, cli):
    messages, _ = write_corpus(tmp_path, 8, longest=6)
    gold, file = tmp_path / "classes.csv", tmp_path / "systems.toml"
    file.write_text(SYSTEMS)
    common = ("--systems", file, "--edition", "erisk")
    assert cli("compare", messages, "--gold", gold, "--out", tmp_path / "compared", *common).ok
    with served(messages, tmp_path / "gold.csv", "erisk", "--runs", "3") as address:
        assert cli("compete", address, "--out", tmp_path / "competed", *common).ok

    folders = json.loads((tmp_path / "compared/run.json").read_text())["folders"]
    assert list(folders.values())[:3] == ["ensemble", "same-detectors", "sorter-alone"]
    seen = set()
    for number, name in enumerate(list(folders)[:3]):
        own = ("--gold", gold, "--out", tmp_path, "--system", name)
        assert cli("replay", messages, *own, *common).ok
        for result in (
            "decisions.csv",
            "scores.csv",
            "reasons.csv",
            "rankings.csv",
            "metrics.json",
        ):
            compared = tmp_path / "compared/systems" / folders[name] / result
            assert compared.read_text() == (tmp_path / result).read_text()
        for result in ("scores.csv", "reasons.csv"):
            competed = tmp_path / f"competed/run_{number}" / result
            assert competed.read_text() == (tmp_path / result).read_text()
        seen.add((tmp_path / "reasons.csv").read_text())
    assert len(seen) == 3


def test_scores_show_each_detector_and_their_weighted_mean(tmp_path, cli):
    rows = [("=a", "0.8 a"), ("=a", "?"), ("=a", "0.4 d"), ("=a", "1 d"), ("=a", "0 d")]
    (file := tmp_path / "systems.toml").write_text(
        SYSTEMS.replace('policy = "historic"', 'policy = "threshold"\nresearch = true').replace(
            "historic = { latest = 2, threshold = 0.5 }", "threshold.threshold = 0.6"
        )
    )
    messages = write_csv(tmp_path / "m.csv", "user,text", rows)
    assert cli("replay", messages, "--out", tmp_path, "--systems", file, "--system", "ensemble").ok
    scores = parse_csv((tmp_path / "scores.csv").read_text())
    assert [(row["user"], row["message"]) for row in scores] == [("'=a", n) for n in "12345"]
    assert [row["half_reading"][:3] for row in scores] == ["0.4", "", "0.2", "0.5", "0.0"]
    assert [float(row["risk"]) for row in scores] == [0.55, 0.55, 0.275, 0.6875, 0]
    assert [row["alert"] for row in scores] == list("00011")


def test_a_grid_covers_a_detectors_settings_and_each_models_version_is_recorded(tmp_path, cli):
    class Scaled(toys.Number):
        name = "scaled"

        def version(self):
            return str(self.settings.scale)

    class Plugin:
        @toys.hookimpl
        def register_detectors(self, register):
            register(Scaled)

    rows = [(f"u{n}", "1" if n % 2 else "0.6") for n in range(6)]
    messages = write_csv(tmp_path / "m.csv", "user,text", rows)
    gold = write_csv(tmp_path / "g.csv", "user,label", [(f"u{n}", n % 2) for n in range(6)])
    options = ("--detector", "scaled scale=1,0.6", "--policy", "threshold threshold=0.5")
    done = cli("compare", messages, "--gold", gold, "--out", tmp_path, *options, plugins=[Plugin()])
    assert "the best setting on all users is scaled.scale=0.6 threshold=0.5" in done.out
    found = parse_csv((tmp_path / "comparison.csv").read_text())
    assert [float(found[n]["precision"]) for n in (0, -2, -1)] == [1, 0.5, 1]
    assert {"1.0", "0.6"} < set(json.loads((tmp_path / "run.json").read_text())["weights"].values())


def test_a_system_takes_what_it_does_not_set_from_its_parent_its_file_and_the_config(tmp_path):
    config = Config(plugins={"number": {"flag": "/from/config", "scale": 0.1}})
    more = """
    [systems.search]
    extends = "ensemble"
    detectors = ["half"]
    settings.half.log = "logs/half"
    settings.engine.window_messages = 7
    grid.half.scale = [0.25, 1]
    grid.historic.threshold = "0.5:0.7:0.1"
    [systems.final]
    extends = "search"
    settings.historic.threshold = 0.9
    settings.half.scale = 2
    """
    found = systems(tmp_path, SYSTEMS + more, config, names=["final", "search", "Sorter, alone"])
    assert [system.name for system in found[:3]] == [
        "final",
        "search half.scale=0.25 threshold=0.5",
        "search half.scale=0.25 threshold=0.6",
    ]
    assert [system.research for system in found] == [False] * 7 + [True]
    final = found[0].settings()
    assert final["plugins"] == {
        "number": {"log": str(tmp_path / "logs/half"), "flag": "/from/config", "scale": 2},
        "historic": {"threshold": 0.9, "latest": 2, "min_messages": 3},
    }
    assert (final["engine"]["window_messages"], final["detector_weights"]) == (7, {"number": 5})
    assert len({system.engine_key for system in found}) == 4
    assert "half" not in REGISTRY.detectors


def test_the_example_in_the_docs_is_valid(tmp_path):
    page = (Path(__file__).parents[2] / "docs/replay.md").read_text()
    (tmp_path / "models/beto").mkdir(parents=True)
    found = systems(tmp_path, re.search("```toml\n(.*?)```", page, re.DOTALL)[1])
    assert len(found) == 2 + 3 * 2 * 5
    assert found[1].weights == {"beto": 2, "roberta": 2}
    assert found[1].settings()["plugins"]["beto"]["model"] == str(tmp_path / "models/beto")


A = '[systems.a]\ndetectors = ["number"]\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[systems.a\n", "not valid UTF-8 TOML: .* line 1"),
        ("", "systems: Field required"),
        ("[systems.a]", "system 'a': list its `detectors`"),
        ('[systems.""]\ndetectors = ["number"]', "systems"),
        (A + "detector = 1", "systems.a.detector: unknown setting"),
        ('[systems.a]\ndetectors = ["numbre"]', "system 'a': there is no detector 'numbre'"),
        (A + 'policy = "x"', "system 'a': there is no policy 'x'"),
        (A + 'extends = "a"', "not a system above it"),
        (A + "settings.number.scael = 1", "number.scael: unknown setting"),
        (A + "settings.engine.window = 1", "window: unknown setting"),
        (A + 'settings.engine.policy = "threshold"', "engine.policy is not a setting"),
        (A + "settings.historic.latest = 1", "historic.latest is not a setting"),
        (A + "weights.phq9 = 1", "weights.phq9 is not a setting or weight"),
        (A + "weights.number = -1", "number: Input should be greater than or equal to 0"),
        (A + "weights.number = nan", "number: Input should be a finite number"),
        (A + "grid.weights.number = [1, 0]", "every weight is 0"),
        (A + "grid.number.scale = 1", r"write grid.number.scale as \[A, B\]"),
        (A + 'grid.number.scale = "1:0:0.1"', "write grid.number.scale as"),
        (A + 'grid.number.scale = "0:1:0.0000001"', "limit of 2,000 settings"),
        (A + "grid.evidence.threshold = [0.5, 2]", "evidence.threshold: Input should be less"),
        ('[systems.a]\ndetectors = ["parrot"]\nsettings.parrot.model = "m"', "there is no /.*/m"),
        (A + "[detectors.mine]\nscale = 1", "detector 'mine': set `plugin`"),
        (A + '[detectors.phq9]\nplugin = "number"', "that name is taken"),
    ],
)
def test_a_wrong_file_is_refused_with_its_name_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"^{tmp_path}/systems.toml: .*{cause}"):
        systems(tmp_path, text)


def test_options_that_conflict_with_a_file_are_refused(tmp_path):
    with pytest.raises(InputError, match="replaces --detector"):
        systems(tmp_path, SYSTEMS, policies=["threshold"])
    with pytest.raises(InputError, match="no system 'b', only a"):
        systems(tmp_path, A, names=["b"])
    with pytest.raises(InputError, match="choose with --system: ensemble, same"):
        single_system(systems(tmp_path, SYSTEMS))
    with pytest.raises(InputError, match="pass one with --systems"):
        systems_of(Config(), REGISTRY, names=["a"])
    with pytest.raises(InputError, match="twice needs --systems"):
        systems_of(Config(), REGISTRY, ["number scale=1+number scale=2"])


class Spy(Policy):
    name = "spy"
    lookback = 2

    def decide(self, window):
        self.seen = window
        return Decision(Level.NONE, 0)


SCORES = st.dictionaries(st.sampled_from("abc"), st.floats(0, 1))


@given(st.lists(SCORES, max_size=4), st.tuples(*[st.integers(0, 3)] * 3))
def test_a_policy_sees_the_weighted_mean_of_the_detectors_that_read_a_message(messages, numbers):
    weights = dict(zip("abc", numbers, strict=True))
    policy = with_weights(Spy, weights)(None)
    entries = [
        Entry(n, None, "", {name: Reading(score) for name, score in scores.items()})
        for n, scores in enumerate(messages)
    ]
    for end in range(len(entries) + 1):
        policy.decide(Window(tuple(entries[:end])))
        for entry, scores in zip(policy.seen.entries, messages[:end], strict=True):
            votes = [score for name, score in scores.items() for _ in range(weights[name])]
            assert entry.score == pytest.approx(sum(votes) / max(len(votes), 1), abs=1e-6)
            assert entry.readings.keys() == scores.keys()


def test_assessments_are_averaged_from_the_latest_back_and_with_the_reviews():
    policy = with_weights(Spy, {"a": 2})(None)
    assessments = {"a": tuple(map(Assessment, (1, 0.3, 0.2))), "b": (Assessment(0.6),)}
    policy.decide(Window((), assessments, {"c": Assessment(0.6)}))
    assert [one.score for one in policy.seen.assessments["a"]] == [0.4, 0.4]
    policy.decide(Window((), assessments))
    assert [one.score for one in policy.seen.assessments["a"]] == [0.3, 0.333333]
    assert policy.seen.assessments["b"] == (Assessment(0.333333),)


def test_a_renamed_detector_still_knows_the_name_that_its_model_file_has():
    cls = renamed(REGISTRY.detectors["longformer"], "second")
    assert (cls.name, cls(cls.settings_model()).name) == ("second", "longformer")
