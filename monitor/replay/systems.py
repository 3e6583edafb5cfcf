"""Builds systems from command-line options. A system is some detectors and one policy."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from monitor.config import Config
from monitor.engine.core import Engine, with_whole_history
from monitor.plugin_api.communities import Community
from monitor.plugin_api.errors import InputError, explain
from monitor.plugin_api.registry import Registry

MAX_SETTINGS = 2000


@dataclass(frozen=True)
class System:
    config: Config
    registry: Registry
    community: Community
    research: bool = False
    chosen: str = ""  # the policy settings that were given, such as "latest=2"

    @property
    def family(self) -> str:
        """A name that is shared by systems that differ only in the policy's settings."""
        return f"{'+'.join(self.config.engine.detectors)}, {self.config.engine.policy}"

    @property
    def name(self) -> str:
        return f"{self.family} {self.chosen}".strip()

    def engine(self) -> Engine:
        return Engine(self.config, self.registry, research=self.research)

    def settings(self) -> dict[str, Any]:
        """Return every setting that affects its decisions, and none that only the service uses."""
        engine = self.config.engine
        plugins = [*map(self.registry.detectors.__getitem__, engine.detectors)]
        return {
            "research": self.research,
            "engine": engine.model_dump(mode="json"),
            "text_days": self.config.retention.text_days,
            "community": self.community.model_dump(mode="json", include={"kind", "threshold"}),
            "plugins": {
                cls.name: self.config.settings_for(cls).model_dump(mode="json")
                for cls in (*plugins, self.registry.policies[engine.policy])
            },
        }


def with_model(config: Config, registry: Registry, name: str, folder: Path) -> Config:
    """Return the config with the detector `name` set to use the model in `folder`."""
    if "model" not in registry.detectors[name].settings_model.model_fields:
        raise InputError(f"{name} takes no model")
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder written by `monitor train`")
    return config.with_plugin(name, model=folder.absolute())


def systems_of(
    config: Config,
    registry: Registry,
    detectors: Sequence[str] = (),
    policies: Sequence[str] = (),
    models: Mapping[str, Path] | None = None,
    community: str | None = None,
    research: bool = False,
    whole_history: bool = False,
) -> list[System]:
    """Combine each group of detectors, such as `crisis+phq9`, with each setting of each policy."""
    if research and not detectors:
        raise InputError("--research runs only the detectors that you name with --detector")
    if community and community not in config.communities:
        raise InputError(f"the config has no [communities.{community}]")
    groups = [[name.strip() for name in group.split("+")] for group in detectors]
    groups = groups or [list(config.engine.detectors)]
    named = {registry.detectors[name].name for group in groups for name in group}
    for name, folder in (models or {}).items():
        if name not in named:
            raise InputError(f"--model names {name!r}, which is not among the detectors that run")
        config = with_model(config, registry, name, folder)
    if whole_history:
        config = with_whole_history(config)
    grid = [
        one for text in policies or [config.engine.policy] for one in _grid(text, config, registry)
    ]
    systems = {}
    for group, (policy, chosen) in product(groups, grid):
        own = config.community(community or "")
        system = System(
            config.with_engine(detectors=group, policy=policy).with_plugin(policy, **chosen),
            registry,
            own.model_copy(update={"threshold": None}) if "threshold" in chosen else own,
            research,
            " ".join(f"{key}={value}" for key, value in chosen.items()),
        )
        systems[system.name] = system
    return list(systems.values())


def _grid(text: str, config: Config, registry: Registry) -> list[tuple[str, dict[str, str]]]:
    """Expand a policy option: `historic latest=2,3 threshold=0.5:0.9:0.1` gives ten settings."""
    name, *pairs = text.split() or [""]
    model = registry.policies[name].settings_model
    options = {key: _values(values, text) for key, _, values in (p.partition("=") for p in pairs)}
    if math.prod(map(len, options.values())) > MAX_SETTINGS:
        raise InputError(f"--policy {text!r}: more than the limit of {MAX_SETTINGS:,} settings")
    grid = [dict(zip(options, values, strict=True)) for values in product(*options.values())]
    for chosen in grid:
        try:
            model.model_validate(config.plugins.get(name, {}) | chosen)
        except ValidationError as error:
            raise InputError(f"--policy {text!r}: {explain(error)}") from None
    return [(name, chosen) for chosen in grid]


def _values(values: str, text: str) -> list[str]:
    try:
        if ":" not in values:
            found = list(filter(None, values.split(",")))
        else:
            first, last, step = map(Decimal, values.split(":"))
            count = min(math.floor((last - first) / step) + 1, MAX_SETTINGS + 1)
            found = [f"{(first + n * step).normalize():f}" for n in range(count)]
    except (ValueError, ArithmeticError):
        found = []
    if not found:
        raise InputError(f"--policy {text!r}: write a setting as KEY=A,B or KEY=FIRST:LAST:STEP")
    return found
