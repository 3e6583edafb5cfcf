import re
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from monitor.cli.common import ConfigOption, load, print_table
from monitor.plugin_api.errors import InputError

app = typer.Typer()


@app.callback(invoke_without_command=True)
def plugins(context: typer.Context, config: ConfigOption = None) -> None:
    """List the installed plugins, or create a new one."""
    if context.invoked_subcommand:
        return
    _, registry = load(context, config)
    rows = [
        (kind.word, name, (cls.__doc__ or "").strip().partition("\n")[0])
        for kind in registry.kinds()
        for name, cls in sorted(kind.items())
    ]
    print_table(("kind", "name", "what it does"), rows)
    if registry.broken:
        raise InputError(f"these plugins are broken: {', '.join(registry.broken)}")


@app.command()
def new(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="The name of the detector and of its new folder.")],
    config: ConfigOption = None,
) -> None:
    """Write an installable package with a working detector and its tests."""
    _, registry = load(context, config)
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([_-][A-Za-z0-9]+)*", name) or len(name) > 40:
        raise InputError("a name is up to 40 letters, digits, _ and -, and starts with a letter")
    folder, module = Path(name), name.lower().replace("-", "_")
    if find_spec(f"monitor_{module}") or any(name in kind for kind in registry.kinds()):
        raise InputError(f"a plugin named {name} is installed already")
    if folder.exists():
        raise InputError(f"{folder} already exists; nothing was changed")
    substitutions = {
        "name": name,
        "module": module,
        "title": module.title().replace("_", "") + "Detector",
    }
    folder.mkdir()
    for template, file in {
        "pyproject.toml": "pyproject.toml",
        "detector.py": f"monitor_{module}.py",
        "test.py": f"test_{module}.py",
    }.items():
        text = (files("monitor.cli") / "templates" / f"{template}.txt").read_text("utf-8")
        (folder / file).write_text(Template(text).substitute(substitutions), "utf-8")
    print(f"Wrote {folder}. Edit {folder / f'monitor_{module}.py'}, and then:")
    print(f"  pip install -e ./{folder}\n  pytest {folder}")
    print(f"  monitor replay MESSAGES --detector {name} --policy threshold --out results")
