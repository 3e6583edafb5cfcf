from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.common import ConfigOption, load
from monitor.plugin_api.errors import InputError


def init(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder for the new service.")],
    config: ConfigOption = None,
) -> None:
    """Write DIR/config.toml and a key. With --config, start from a copy of that file."""
    from monitor.store.keys import write_key_file

    settings, _ = load(context, config)
    file, key = folder / "config.toml", folder / settings.service.key_file.expanduser()
    for path in (file, key):
        if path.exists():
            raise InputError(f"{path} already exists; nothing was changed")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    key.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_key_file(key)
    file.write_bytes((config or files("monitor.config") / "config.toml").read_bytes())
    print(f"Wrote {file} and {key}.")
    print("Back up the key separately from the database. Without it, the data cannot be read.")
    print(f"Start with: monitor run --config {file}")
