"""Reads a systems file, which describes whole systems in TOML. docs/replay.md has the format."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StringConstraints, ValidationError

from monitor.config import Config
from monitor.config.settings import MAX_CONFIG_BYTES
from monitor.plugin_api.detection import Settings
from monitor.plugin_api.errors import InputError, explain
from monitor.plugin_api.registry import Registry
from monitor.replay.systems import ENGINE, WEIGHTS, Description, Key, range_values

MAX_SYSTEMS = 200
Name = Annotated[str, StringConstraints(max_length=100, pattern=r"^\S(.*\S)?$")]
Tables = dict[str, dict[str, Any]]


class SystemTable(Settings):
    """A `[systems.NAME]` table."""

    extends: str | None = None
    detectors: Annotated[list[str], Field(min_length=1)] | None = None
    policy: str | None = None
    research: bool | None = None
    weights: dict[str, Any] | None = None
    settings: Tables = Field(default_factory=dict)
    grid: Tables = Field(default_factory=dict)


class SystemsFile(Settings):
    research: bool = False
    detectors: dict[Name, dict[str, Any]] = Field(default_factory=dict)
    systems: dict[Name, SystemTable] = Field(min_length=1, max_length=MAX_SYSTEMS)


def read_descriptions(path: Path, config: Config, registry: Registry) -> dict[str, Description]:
    """Return the file's systems by name, in its order."""
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_CONFIG_BYTES:,} bytes")
    try:
        file = SystemsFile.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid UTF-8 TOML: {error}") from None
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}") from None
    plugins = {name: _plugin(path, name, table, registry) for name, table in file.detectors.items()}
    default = Description("", {}, config.engine.policy, research=file.research)
    found: dict[str, Description] = {}
    for name, table in file.systems.items():
        try:
            if table.extends and table.extends not in found:
                raise InputError(f"extends {table.extends!r}, which is not a system above it")
            parent = found[table.extends] if table.extends else default
            found[name] = _description(name, table, parent, file.detectors, plugins, path.parent)
        except InputError as error:
            raise InputError(f"{path}: system {name!r}: {error}") from None
    return found


def _plugin(path: Path, name: str, table: Mapping[str, Any], registry: Registry) -> str:
    """Return the plugin that a `[detectors.NAME]` table configures."""
    plugin = str(table.get("plugin", name))
    if plugin not in registry.detectors:
        installed = ", ".join(sorted(registry.detectors))
        raise InputError(f"{path}: detector {name!r}: set `plugin` to one of {installed}")
    if name != plugin and name in (ENGINE, WEIGHTS, *registry.detectors, *registry.policies):
        raise InputError(f"{path}: detector {name!r}: that name is taken; choose another")
    return plugin


def _description(
    name: str,
    table: SystemTable,
    parent: Description,
    configured: Tables,
    plugins: Mapping[str, str],
    folder: Path,
) -> Description:
    if not (names := table.detectors or list(parent.detectors)):
        raise InputError("list its `detectors`, or name a system that it `extends`")
    detectors = {own: plugins.get(own, own) for own in names}
    policy = table.policy or parent.policy

    def applies(key: Key) -> bool:
        if key[0] == ENGINE:
            return key[1] not in ("detectors", "policy")
        return key[1] in detectors if key[0] == WEIGHTS else key[0] in (*detectors, policy)

    own = _values(table)
    if stray := [key for key in own if not applies(key)]:
        raise InputError(
            f"{'.'.join(stray[0])} is not a setting or weight of its detectors "
            f"({', '.join(detectors)}), its policy ({policy}) or the engine"
        )
    shared = {
        (detector, key): [value]
        for detector in detectors
        for key, value in configured.get(detector, {}).items()
        if key != "plugin"
    }
    return Description(
        name,
        detectors,
        policy,
        shared | {key: some for key, some in parent.values.items() if applies(key)} | own,
        research=parent.research if table.research is None else table.research,
        weighted=parent.weighted or table.weights is not None or any(o == WEIGHTS for o, _ in own),
        folder=folder,
    )


def _values(table: SystemTable) -> dict[Key, list[Any]]:
    """Return the values to try for each setting that the table itself gives."""
    fixed = table.settings | ({WEIGHTS: table.weights} if table.weights else {})
    values = {(owner, key): [value] for owner, some in fixed.items() for key, value in some.items()}
    for owner, some in table.grid.items():
        for key, given in some.items():
            options = range_values(given) if isinstance(given, str) else given
            if not (isinstance(options, list) and options):
                raise InputError(f'write grid.{owner}.{key} as [A, B] or as "FIRST:LAST:STEP"')
            values[owner, key] = options
    return values
