import typer

from monitor.cli.common import ConfigOption, load


def demo(context: typer.Context, config: ConfigOption = None) -> None:
    """Run the service on a made-up community and show its alerts. Needs no account or token."""
    from monitor.app import run_until_stopped
    from monitor.demo import play

    run_until_stopped(play(*load(context, config)))
