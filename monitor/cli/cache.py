from typing import Annotated

import typer

from monitor.cli.common import ConfigOption, load


def cache(
    context: typer.Context,
    purge: Annotated[bool, typer.Option("--purge", help="Delete the cache.")] = False,
    config: ConfigOption = None,
) -> None:
    """Show the location and size of replay's cache, or delete it."""
    from monitor.replay.cache import cache_file

    file = cache_file(load(context, config)[0])
    size = f"{file.stat().st_size / 1e6:,.1f} MB" if file.exists() else "empty"
    if purge:
        for path in (file, file.with_name(f"{file.name}-journal")):
            path.unlink(missing_ok=True)
    print(f"{file}: {'purged' if purge else size}")
