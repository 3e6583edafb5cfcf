from typing import Annotated

import typer

from monitor.cli.common import ConfigOption, load


def demo(
    context: typer.Context,
    once: Annotated[
        bool, typer.Option("--once", help="Do not pause, and stop at the end.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Run the service on a made-up community with its console. Needs no account or token."""
    from monitor.cli.shutdown import run_until_stopped
    from monitor.demo import play

    run_until_stopped(play(*load(context, config), once))
