"""The docs name every hook, setting, command and route, and their links and example work."""

import importlib
import re
from pathlib import Path

import pytest
from typer.main import get_command

from monitor import Community
from monitor.cli import build
from monitor.config import EngineSettings, ReplaySettings, RetentionSettings, ServiceSettings
from monitor.config.editions import Edition
from monitor.plugin_api import hookspecs
from monitor.plugin_api.registry import Registry
from monitor.plugin_api.rota import Step
from monitor.web.api import routes
from monitor_huggingface.settings import Recipe as HuggingFaceRecipe
from monitor_longformer.settings import Recipe as LongformerRecipe
from monitor_pgnlc.settings import Recipe as PgnlcRecipe
from monitor_phq9.detector import Recipe as Phq9Recipe
from monitor_symptoms.settings import Recipe as SymptomsRecipe
from tests.support.harness import parse_csv

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("plugins/*/model/*.md")]
DOCS = "\n".join(page.read_text() for page in PAGES)


def commands(name, command):
    yield name
    for option in command.params:
        yield from (spelt for spelt in option.secondary_opts or option.opts if "--" in spelt)
    for word, below in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {word}", below)


def test_everything_is_documented():
    registry = Registry()
    plugins = [cls for kind in registry.kinds() for cls in kind.values()]
    models = [
        ServiceSettings,
        RetentionSettings,
        EngineSettings,
        Community,
        Step,
        HuggingFaceRecipe,
        PgnlcRecipe,
        LongformerRecipe,
        SymptomsRecipe,
        Phq9Recipe,
        ReplaySettings,
        Edition,
    ]
    built_in = {path.name for path in ROOT.glob("plugins/*")}
    models += [cls.settings_model for cls in plugins if cls.__module__.split(".")[0] in built_in]
    wanted = [
        *(f"`{name}(" for name in dir(hookspecs) if name.startswith("register_")),
        *(f"`{key}" for model in models for key in model.model_fields),
        *commands("monitor", get_command(build(registry))),
        *(f"{route.method} {re.sub(r':.*}', '}', route.path)}" for route in routes),
    ]
    assert [name for name in wanted if name not in DOCS] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_example_plugin_finds_who_drops_out(cli, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples/withdrawal")
    options = ("--out", tmp_path, "--detector", "withdrawal", "--policy", "threshold")
    plugin = importlib.import_module("monitor_withdrawal")
    assert cli("replay", ROOT / "examples/messages.csv", *options, plugins=[plugin]).ok
    decisions = parse_csv((tmp_path / "decisions.csv").read_text())
    assert [row["user"] for row in decisions if row["alert"] == "1"] == ["noor"]
