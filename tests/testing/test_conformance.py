"""`monitor.testing` passes every built-in plugin, and catches each fault that it names."""

import os
import random
import re
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

from monitor import Assessment, Decision, Detector, Level, Notifier, Policy, Reading
from monitor.learn.backbones import Backbones
from monitor.plugin_api.registry import Registry
from monitor.testing import check_plugin, detectors
from tests.support import toys
from tests.support.harness import parse_csv

ROOT = Path(__file__).parents[2]
BACKBONES = Backbones()
BUILT_IN = [
    cls
    for kind in Registry().kinds()
    for cls in kind.values()
    if (ROOT / "plugins" / cls.__module__.split(".")[0]).exists()
    and cls.name not in {"huggingface", "llm"}  # their own tests check them, with a model
]


@pytest.mark.parametrize("cls", BUILT_IN, ids=lambda cls: cls.__name__)
def test_the_built_in_plugins_conform(cls, monkeypatch):
    if cls.name == "longformer":  # each huge text would take five seconds; its own tests fill it
        monkeypatch.setattr(detectors, "HUGE", [text[:3000] for text in detectors.HUGE])
    needed = {"url": "http://127.0.0.1/"} if cls.name == "webhook" else {}
    check_plugin(cls, backbones=BACKBONES, **needed)


def detector(score, **members):
    def read(self, texts):
        return [Reading(score(text, texts)) for text in texts]

    return type("Faulty", (Detector,), {"name": "faulty", "read": read} | members)


@pytest.mark.parametrize(
    ("cls", "fault"),
    [
        (detector(lambda text, _: len(text)), "range"),
        (detector(lambda *_: random.random()), "determinism"),
        (
            detector(lambda text, texts: (len(text) + 1) / sum(len(t) + 1 for t in texts)),
            "batch independence",
        ),
        (detector(lambda text, _: text.count("a") / len(text)), "empty text"),
        (detector(lambda text, _: [0.5][len(text) > 9999]), "huge text"),
        (
            detector(lambda *_: 0.1, assess=lambda _, some: Assessment(len(some) / 99)),
            "range of assess",
        ),
        (
            detector(None, reviews=True, review=lambda *_: Assessment(random.random())),
            "determinism",
        ),
        (detector(lambda *_: 0, read_replies=lambda *_: [None]), "not one reading per reply"),
        (
            detector(lambda *_: 0, read_replies=lambda _, r: [Reading(random.random()) for _ in r]),
            "the same replies",
        ),
        (
            detector(lambda *_: 0, read_replies=lambda _, r: [Reading(1 / len(r)) for _ in r]),
            "a reply's reading depends",
        ),
        (detector(lambda *_: 0, urgency=lambda _, t: [2.0] * len(t)), "range of urgency"),
        (detector(lambda *_: 0, urgency=lambda _, t: [1 / len(t)] * len(t)), "an urgency depends"),
        (detector(lambda *_: 0, name="two words"), "its name"),
        (
            type("P", (Policy,), {"name": "p", "decide": lambda *_: Decision(Level.URGENT, 1)}),
            "range",
        ),
        (
            type("P", (Policy,), {"name": "p", "decide": lambda *_: Decision(0, random.random())}),
            "determinism",
        ),
        (type("R", (toys.Lines,), {"recognises": lambda *_: True}), "other formats"),
        (type("N", (Notifier,), {"name": "n"}), "must have `destination`"),
        (type("S", (toys.Failing,), {"listen": lambda _: None}), "must be async"),
    ],
)
def test_each_fault_is_named(cls, fault):
    with pytest.raises(AssertionError, match=fault):
        check_plugin(cls)


def test_the_tutorial_works_by_its_own_commands(tmp_path):
    """It runs in a new environment that can see ours, so nothing is installed into ours."""
    venv.create(tmp_path / "env", symlinks=True)
    python = tmp_path / "env/bin/python"
    site = next(tmp_path.glob("env/lib/*/site-packages"))
    (site / "ours.pth").write_text(
        f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})"
    )
    for name in ("monitor", "pip", "pytest"):
        (script := python.with_name(name)).write_text(f'#!/bin/sh\nexec {python} -m {name} "$@"\n')
        script.chmod(0o755)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    environment = os.environ | {
        "PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}",
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "PIP_NO_INDEX": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # pip inverts this variable, so 0 turns isolation off
    }
    commands = re.search(r"```sh\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.DOTALL)[1]
    done = subprocess.run(
        ["sh", "-ec", commands], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "2 passed" in done.stdout
    assert len((tmp_path / "lonely/monitor_lonely.py").read_text().splitlines()) < 30
    alerts = {row["alert"] for row in parse_csv((tmp_path / "results/decisions.csv").read_text())}
    assert alerts == {"0", "1"}


def test_a_new_plugin_overwrites_and_shadows_nothing(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("plugins", "new", "my-own").ok
    for name, cause in (("my-own", "exists"), ("phq9", "installed already"), ("../x", "a name is")):
        assert cause in cli("plugins", "new", name).err
    assert [path.name for path in tmp_path.iterdir()] == ["my-own"]
