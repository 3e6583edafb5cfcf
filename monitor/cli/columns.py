"""The options that name a table's columns, which every command that reads a table shares."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from monitor.files.columns import named_columns

Command = Callable[..., None]

_HELP = {
    "user": "The column that says who wrote a message.",
    "time": "The column of times, or '' to read none.",
    "text": "The column that holds the text.",
    "title": "The column to put before the text, or '' for none. By default, `title`.",
    "gold_user": "The gold file's column of users, if it has another name.",
}


def _with_columns(*columns: str) -> Callable[[Command], Command]:
    """Add a `--NAME-column` option for each column. They describe the command's first path."""
    options = [
        inspect.Parameter(
            f"{column}_column",
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[str | None, typer.Option(metavar="NAME", help=_HELP[column])],
        )
        for column in columns
    ]

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)

        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            names = {column: arguments.pop(f"{column}_column") for column in columns}
            given = (arguments[name] for name in signature.parameters)
            source = next((value for value in given if isinstance(value, Path)), Path())
            with named_columns(source, **names):
                command(**arguments)

        # Typer finds a command's options in its signature and its annotations.
        parameters = [*signature.parameters.values(), *options]
        run.__dict__["__signature__"] = signature.replace(parameters=parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


reads_messages = _with_columns("user", "time", "text", "title", "gold_user")
reads_posts = _with_columns("text", "title")
reads_decisions = _with_columns("user", "gold_user")
