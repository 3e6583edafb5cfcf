from typing import Annotated

import typer

from monitor.cli.common import ConfigOption, load


def demo(
    context: typer.Context,
    once: Annotated[
        bool, typer.Option("--once", help="Run without pauses, and exit at the end.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Run the service and console on a made-up community. No account is needed."""
    from monitor.cli.shutdown import run_until_stopped
    from monitor.demo import play

    run_until_stopped(play(*load(context, config), once))
