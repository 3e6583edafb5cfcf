import os
from typing import Annotated

import typer

from monitor.cli.common import ConfigOption, load_own


def run(
    context: typer.Context,
    config: ConfigOption = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Use this port instead of the configured one."),
    ] = None,
) -> None:
    """Run the service. Without --config it uses ./config.toml."""
    from monitor.cli.shutdown import run_until_stopped
    from monitor.web.server import serve

    settings, registry = load_own(context, config)
    token = os.environ.get("MONITOR_API_TOKEN", "").strip()
    run_until_stopped(
        serve(settings, registry, settings.service.port if port is None else port, token)
    )
