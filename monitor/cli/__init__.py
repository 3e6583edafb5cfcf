"""The `monitor` command. Commands import heavy modules only when they run, to keep --help fast."""

import gc
import os
import sys
from collections.abc import Sequence

import typer

from monitor.cli import (
    cache,
    calibrate,
    compare,
    competitions,
    demo,
    evaluate,
    init,
    label,
    maintenance,
    plugins,
    replay,
    run,
    score,
    setup,
    team,
    train,
)
from monitor.cli.columns import reads_decisions, reads_messages, reads_posts
from monitor.cli.logs import set_up_logging
from monitor.engine.cpu import thread_settings
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.registry import Registry
from monitor.text.display import without_controls


def build(registry: Registry) -> typer.Typer:
    """Build the Typer application, including the commands that plugins add."""
    app = typer.Typer(
        help="Tells moderators early when a consenting member shows signs of depression or crisis.",
        no_args_is_help=True,
        add_completion=False,
        # Rich's formatting takes longer to import than everything else together.
        rich_markup_mode=None,
        # These tracebacks would print local variables, including messages and tokens.
        pretty_exceptions_enable=False,
        context_settings={"obj": registry},
    )
    for command in (
        init.init,
        setup.setup,
        run.run,
        maintenance.doctor,
        maintenance.backup,
        maintenance.restore,
        maintenance.rotate_key,
        team.invite,
        team.reset_password,
        team.change_moderator,
        team.moderators,
        team.export,
        demo.demo,
        reads_posts(score.score),
        reads_messages(replay.replay),
        reads_decisions(evaluate.evaluate),
        reads_messages(compare.compare),
        competitions.compete,
        reads_messages(competitions.serve_rounds),
        cache.cache,
        reads_messages(train.train),
        reads_messages(calibrate.calibrate),
    ):
        app.command(short_help=str(command.__doc__).partition("\n")[0])(command)
    app.add_typer(plugins.app, name="plugins")
    app.add_typer(label.app, name="label")
    registry.call("register_commands", app)
    return app


def main(arguments: Sequence[str] | None = None, registry: Registry | None = None) -> None:
    set_up_logging()
    os.environ.update(thread_settings())  # for the commands that run a model in this process
    # Collecting garbage as often as Python does by default would take a tenth of the time.
    gc.set_threshold(50_000)
    try:
        build(registry or Registry())(args=arguments, prog_name="monitor")
    except InputError as error:
        sys.exit(without_controls(f"error: {error}"))
    except OSError as error:
        if not error.filename:
            raise
        sys.exit(without_controls(f"error: {os.fspath(error.filename)}: {error.strerror}"))
