import logging
import os
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.common import ConfigOption, load
from monitor.errors import InputError

log = logging.getLogger(__name__)


def run(
    context: typer.Context,
    config: ConfigOption = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Overrides the config.")
    ] = None,
) -> None:
    """Run the service. Without --config it uses ./config.toml."""
    import asyncio

    from monitor.app import run_until_stopped, serving

    if config is None and not Path("config.toml").exists():
        raise InputError("no config.toml here; make one with `monitor init DIR`, or pass --config")
    settings, registry = load(context, config or Path("config.toml"))
    token = os.environ.get("MONITOR_API_TOKEN", "").strip()

    async def serve() -> None:
        log.info("loading %s", ", ".join(settings.engine.detectors))
        chosen = settings.service.port if port is None else port
        async with serving(settings, registry, chosen, token) as (_, address):
            if not token:
                log.warning("MONITOR_API_TOKEN is not set, so the HTTP API refuses everyone")
            log.info("listening on %s", address)
            await asyncio.Event().wait()

    run_until_stopped(serve())
