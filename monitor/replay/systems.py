"""A system is some detectors and one policy. This module builds systems from their descriptions."""

import copy
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from monitor.config import Config
from monitor.engine.core import Engine
from monitor.plugin_api.communities import Community
from monitor.plugin_api.detection import Plugin
from monitor.plugin_api.errors import InputError, explain
from monitor.plugin_api.registry import Registry
from monitor.replay.ensemble import Weights, renamed, with_weights

MAX_SETTINGS = 2000
# Besides a detector or the policy, a setting may belong to one of these tables.
ENGINE, WEIGHTS = "engine", "weights"
_RANGE = re.compile(r"(-?[\d.]+):(-?[\d.]+):(-?[\d.]+)")
_WEIGHTS = TypeAdapter(dict[str, Annotated[float, Field(ge=0, le=1e6, allow_inf_nan=False)]])

Key = tuple[str, str]  # a table and a setting in it, such as ("historic", "latest")


@dataclass(frozen=True)
class System:
    config: Config
    registry: Registry
    community: Community
    research: bool
    family: str  # the name that all the settings of a grid share
    chosen: str  # its settings within the family, such as "latest=2"
    weights: Weights  # empty unless the detectors are averaged
    # The engine's name for a detector, by the names that a user may call it.
    detector_names: Mapping[str, list[str]]

    @property
    def name(self) -> str:
        return f"{self.family} {self.chosen}".strip()

    def engine(self, out: Path | None = None) -> Engine:
        """Return its engine. A research-only detector may keep files in the folder `out`."""
        engine = Engine(self.config, self.registry, research=self.research, live=False)
        engine.use_output_folder(out)
        return engine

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
        } | ({"detector_weights": dict(self.weights)} if self.weights else {})

    @property
    def engine_key(self) -> str:
        """Equal for systems that differ only in policy and weights, and so can share an engine."""
        detectors = [self.registry.detectors[name] for name in self.config.engine.detectors]
        return json.dumps(
            [
                self.research,
                self.config.engine.model_dump_json(exclude={"policy"}),
                sorted(self.detector_names.items()),
                [self.config.settings_for(cls).model_dump_json() for cls in detectors],
            ]
        )


@dataclass(frozen=True)
class Description:
    """One system as a user wrote it, or a grid of them if a setting has several values."""

    name: str
    detectors: Mapping[str, str]  # the plugin that each detector is, by the user's name for it
    policy: str
    values: Mapping[Key, Sequence[Any]] = field(default_factory=dict)
    research: bool = False
    weighted: bool = False
    named_settings: Sequence[Key] = ()  # shown in the system's name even with a single value
    folder: Path = Path()  # where its relative paths start


def with_model(config: Config, registry: Registry, name: str, folder: Path) -> Config:
    """Return the config with the detector `name` set to use the model in `folder`."""
    if "model" not in registry.detectors[name].settings_model.model_fields:
        raise InputError(f"{name} takes no model")
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder written by `monitor train`")
    return config.with_plugin(name, model=folder.absolute())


def range_values(text: str) -> list[str] | None:
    """Expand `FIRST:LAST:STEP`, or return None for other text. An impossible range is empty."""
    if not (match := _RANGE.fullmatch(text)):
        return None
    try:
        first, last, step = map(Decimal, match.groups())
        count = min(math.floor((last - first) / step) + 1, MAX_SETTINGS + 1)
    except ArithmeticError:
        return []
    return [f"{(first + n * step).normalize():f}" for n in range(count)]


def expand(
    description: Description, config: Config, registry: Registry, community: Community
) -> list[System]:
    """Return a system for each combination of the description's values, which are all checked."""
    values = description.values
    if math.prod(map(len, values.values())) > MAX_SETTINGS:
        raise InputError(f"more than the limit of {MAX_SETTINGS:,} settings")
    if (description.policy, "threshold") in values:
        community = community.model_copy(update={"threshold": None})
    try:
        systems = [
            _system(description, dict(zip(values, one, strict=True)), config, registry, community)
            for one in product(*values.values())
        ]
    except ValidationError as error:
        raise InputError(explain(error)) from None
    return list({system.name: system for system in systems}.values())


def _system(
    description: Description,
    chosen: Mapping[Key, Any],
    config: Config,
    registry: Registry,
    community: Community,
) -> System:
    def table(name: str) -> dict[str, Any]:
        return {key: value for (owner, key), value in chosen.items() if owner == name}

    def path(path: Path) -> Path:
        return (description.folder / path.expanduser()).absolute()

    # Policies and other detectors refer to a detector by its plugin's name, so it keeps that name
    # unless the system runs the plugin more than once.
    uses = Counter(description.detectors.values())
    names = {own: own if uses[p] > 1 else p for own, p in description.detectors.items()}
    own_registry, tables = _with_own_classes(registry), dict(config.plugins)
    detector_names: dict[str, list[str]] = {}
    for own, plugin in description.detectors.items():
        cls = registry.detectors[plugin]
        tables[names[own]] = _plugin_table(cls, own, config, table(own), path)
        if names[own] != plugin:
            own_registry.detectors[own] = renamed(cls, own)
        for name in dict.fromkeys((own, plugin)):
            detector_names.setdefault(name, []).append(names[own])

    policy = registry.policies[description.policy]
    tables[policy.name] = _plugin_table(policy, policy.name, config, table(policy.name), path)
    weights = {}
    if description.weighted:
        given = _WEIGHTS.validate_python(table(WEIGHTS))
        weights = {name: given.get(own, 1.0) for own, name in names.items()}
        if not any(weights.values()):
            raise InputError("every weight is 0")
        own_registry.policies[policy.name] = with_weights(policy, weights)

    engine: dict[str, Any] = table(ENGINE) | {
        "detectors": list(names.values()),
        "policy": policy.name,
    }
    if isinstance(engine.get("backbone_folder"), str):
        engine["backbone_folder"] = path(Path(engine["backbone_folder"]))
    shown = (
        f"{'' if owner == policy.name else f'{owner}.'}{key}={value}"
        for (owner, key), value in chosen.items()
        if len(description.values[owner, key]) > 1 or (owner, key) in description.named_settings
    )
    return System(
        config.model_copy(update={"plugins": tables}).with_engine(**engine),
        own_registry,
        community,
        description.research,
        description.name,
        " ".join(shown),
        weights,
        detector_names,
    )


def _with_own_classes(registry: Registry) -> Registry:
    """Copy the registry, so that a system can replace detectors and policies for itself alone."""
    own = copy.copy(registry)
    own.detectors, own.policies = copy.copy(registry.detectors), copy.copy(registry.policies)
    return own


def _plugin_table(
    cls: type[Plugin],
    name: str,
    config: Config,
    given: Mapping[str, Any],
    path: Callable[[Path], Path],
) -> dict[str, Any]:
    """Put the given settings over the config's, check them, and make their paths absolute."""
    table = config.plugins.get(cls.name, {}) | dict(given)
    try:
        checked = dict(cls.settings_model.model_validate(table, context={"path": path}))
    except ValidationError as error:
        raise InputError(explain(error, name)) from None
    for key in given.keys() & checked.keys():
        value = checked[key]
        # A setting that is either a hub name or a folder has been made absolute if it is a folder.
        if isinstance(value, Path) or (isinstance(value, str) and value.startswith("/")):
            table[key] = path(value) if isinstance(value, Path) else value
        if key == "model" and isinstance(value, Path) and not table[key].exists():
            raise InputError(f"{name}.model: there is no {table[key]}")
    return table
