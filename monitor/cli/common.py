"""Options and output that several commands share."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.plugin_api.errors import InputError
from monitor.plugin_api.registry import Registry
from monitor.text.display import one_line, without_controls

if TYPE_CHECKING:
    from monitor.config import Config

ConfigOption = Annotated[Path | None, typer.Option("--config", help="The path of config.toml.")]
SeedOption = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Random seed.")]


def load(context: typer.Context, file: Path | None) -> tuple["Config", Registry]:
    """Load the config file, or the defaults if there is none, and return it with the plugins."""
    from monitor.config import Config

    return Config.load(file, context.obj), context.obj


def load_own(context: typer.Context, file: Path | None) -> tuple["Config", Registry]:
    """Load a service's config, which is ./config.toml by default and must exist."""
    if file is None and not Path("config.toml").exists():
        raise InputError("no config.toml here; make one with `monitor init DIR`, or pass --config")
    return load(context, file or Path("config.toml"))


def note(text: str) -> None:
    """Print a line to standard error."""
    print(without_controls(text), file=sys.stderr, flush=True)


@contextmanager
def printing_tracebacks() -> Iterator[None]:
    """If the command fails because of a plugin, print the plugin's traceback first.

    It may quote a message, so this is only for commands that read no live member's text.
    """
    from monitor.engine.tracebacks import plugin_tracebacks

    try:
        with plugin_tracebacks():
            yield
    except InputError as error:
        for text in getattr(error, "__notes__", ()):
            note(f"{text}\n")
        raise


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a callback `(activity, done, total)` that shows one progress bar per activity."""
    from rich.console import Console
    from rich.progress import Progress, TaskID

    with Progress(console=Console(stderr=True), redirect_stdout=False) as bars:
        tasks: dict[str, TaskID] = {}

        def show(activity: str, done: int, total: int) -> None:
            if activity not in tasks:
                tasks[activity] = bars.add_task(activity, total=total)
            bars.update(tasks[activity], completed=done, total=total)

        yield show


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*map(one_line, header), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(one_line, row))
    Console(markup=False, highlight=False, emoji=False).print(table)


def print_metrics(systems: Mapping[str, Mapping[str, float | None]]) -> None:
    rows = [
        [name, *("-" if m.get(name) is None else f"{m[name]:.3f}" for m in systems.values())]
        for name in next(iter(systems.values()))
    ]
    print_table(["metric", *systems], rows)
