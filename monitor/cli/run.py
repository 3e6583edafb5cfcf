import logging
import os
from typing import Annotated

import typer

from monitor.cli.common import ConfigOption, load_own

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

    from monitor.app import serving
    from monitor.running import run_until_stopped
    from monitor.store import accounts

    settings, registry = load_own(context, config)
    token = os.environ.get("MONITOR_API_TOKEN", "").strip()

    async def serve() -> None:
        log.info("loading %s", ", ".join(settings.engine.detectors))
        chosen = settings.service.port if port is None else port
        async with serving(settings, registry, chosen, token) as (service, address):
            if not token:
                log.warning("MONITOR_API_TOKEN is not set, so the HTTP API refuses everyone")
            log.info("listening on %s", address)
            if not any(m.admin for m in await service.store.run(accounts.team)):
                log.info("for the console's first admin, run: monitor invite NAME --admin")
            await asyncio.Event().wait()

    run_until_stopped(serve())
