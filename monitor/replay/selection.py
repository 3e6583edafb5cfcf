"""Turns a command's options into systems, from a systems file or from --detector and --policy."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from monitor.config import Config
from monitor.engine.reading import with_whole_history
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.registry import Registry
from monitor.replay.systems import Description, Key, System, expand, range_values, with_model
from monitor.replay.systems_file import read_descriptions


def systems_of(
    config: Config,
    registry: Registry,
    detectors: Sequence[str] = (),
    policies: Sequence[str] = (),
    models: Mapping[str, Path] | None = None,
    community: str | None = None,
    research: bool = False,
    whole_history: bool = False,
    file: Path | None = None,
    names: Sequence[str] = (),
) -> list[System]:
    """Return the systems of `file`, or only those in `names`, with each grid expanded.

    Without a file, combine each group of detectors, such as `crisis+phq9`, with each policy.
    """
    if community and community not in config.communities:
        raise InputError(f"the config has no [communities.{community}]")
    if file and (detectors or policies or models):
        raise InputError(
            "--systems replaces --detector, --policy and --model; put them in the file"
        )
    if names and not file:
        raise InputError("--system chooses from a file of systems; pass one with --systems")
    if file:
        described = _from_file(file, names, config, registry)
    elif research and not detectors:
        raise InputError("--research runs only the detectors that you name with --detector")
    else:
        described = _from_options(detectors, policies, config, registry)
    for name, folder in (models or {}).items():
        if not any(name in description.detectors for description in described.values()):
            raise InputError(f"--model names {name!r}, which is not among the detectors that run")
        config = with_model(config, registry, name, folder)
    if whole_history:
        config = with_whole_history(config)
    systems: dict[str, System] = {}
    for place, description in described.items():
        own = replace(description, research=True) if research else description
        try:
            for system in expand(own, config, registry, config.community(community or "")):
                if systems.get(system.name, system).family != system.family:
                    raise InputError(f"another system is also called {system.name!r}")
                systems[system.name] = system
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
    return list(systems.values())


def single_system(systems: Sequence[System]) -> System:
    """Return the single system, or raise `InputError` if the options describe several."""
    families = list(dict.fromkeys(system.family for system in systems))
    if len(families) > 1:
        raise InputError(f"replay runs one system; choose with --system: {', '.join(families)}")
    if len(systems) > 1:
        raise InputError("replay takes one value for each setting; `monitor compare` takes several")
    return systems[0]


def _from_file(
    file: Path, names: Sequence[str], config: Config, registry: Registry
) -> dict[str, Description]:
    """Return the descriptions, each under the place that its errors should name."""
    known = read_descriptions(file, config, registry)
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"{file} has no system {unknown[0]!r}, only {', '.join(known)}")
    return {f"{file}: system {name!r}": known[name] for name in names or known}


def _from_options(
    detectors: Sequence[str], policies: Sequence[str], config: Config, registry: Registry
) -> dict[str, Description]:
    described = {}
    groups = detectors or ["+".join(config.engine.detectors)]
    for group, policy_text in product(groups, policies or [config.engine.policy]):
        parts = [" ".join(part.split()) for part in group.split("+")]
        parsed = [_parse(part, "--detector") for part in parts]
        policy, policy_values = _parse(policy_text, "--policy")
        names = [registry.detectors[name].name for name, _ in parsed]
        if len(set(names)) < len(set(parts)):
            raise InputError(f"--detector {group!r}: running a detector twice needs --systems")
        described[f"--detector {group!r} --policy {policy_text!r}"] = Description(
            f"{'+'.join(dict.fromkeys(parts))}, {registry.policies[policy].name}",
            {name: name for name in names},
            policy,
            {key: some for _, values in parsed for key, some in values.items()} | policy_values,
            named_settings=list(policy_values),
        )
    return described


def _parse(text: str, option: str) -> tuple[str, dict[Key, list[str]]]:
    """Parse a name and its settings, such as `historic latest=2,3 threshold=0.5:0.9:0.1`."""
    name, *pairs = text.split() or [""]
    values = {}
    for key, _, written in (pair.partition("=") for pair in pairs):
        in_range = range_values(written)
        values[name, key] = [*filter(None, written.split(","))] if in_range is None else in_range
    if not all(values.values()):
        raise InputError(f"{option} {text!r}: write a setting as KEY=A,B or KEY=FIRST:LAST:STEP")
    return name, values
