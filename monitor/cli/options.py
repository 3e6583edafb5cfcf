"""The options that the research commands share, which name a corpus and the systems to run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from monitor.plugin_api.errors import InputError

Messages = Annotated[
    Path, typer.Argument(help="A file or folder in any format of docs/formats.md.")
]
Out = Annotated[Path, typer.Option(help="The folder for the results.")]
GOLD = typer.Option(help="The true labels: a table of user and label, or a task's gold file.")
GoldColumn = Annotated[str | None, typer.Option(help="The gold file's column to use.")]
Mildest = Annotated[str | None, typer.Option(help="The name of the class that means no signs.")]
Edition = Annotated[str, typer.Option(help="The shared task whose rules apply.")]
Detectors = Annotated[
    list[str] | None,
    typer.Option(
        help="A detector and its settings, or several joined as a+b. Repeat it for more systems."
    ),
]
SystemsFile = Annotated[
    Path | None,
    typer.Option("--systems", metavar="FILE", help="A TOML file that describes whole systems."),
]
SystemNames = Annotated[
    list[str] | None,
    typer.Option(
        "--system", metavar="NAME", help="A system of that file, instead of all. Repeatable."
    ),
]
Policies = Annotated[
    list[str] | None,
    typer.Option(help="A policy and its settings: 'historic latest=2,3 threshold=0.5:0.9:0.1'."),
]
Models = Annotated[
    list[str] | None, typer.Option(metavar="NAME=DIR", help="Use a trained model for a detector.")
]
Community = Annotated[str | None, typer.Option(help="Use this community's settings.")]
Research = Annotated[
    bool, typer.Option("--research", help="Keep whole histories, and let only the policy alert.")
]
Cache = Annotated[bool, typer.Option(help="Reuse readings from earlier runs.")]
Country = Annotated[
    str | None,
    typer.Option(help="Measure emissions, for this country code, such as ESP. No cache is used."),
]
ShowText = Annotated[bool, typer.Option("--show-text", help="Quote messages in the report.")]


def models_of(pairs: Sequence[str] | None) -> dict[str, Path]:
    """Parse `--model NAME=DIR` options into folders by detector name."""
    split = [pair.partition("=") for pair in pairs or ()]
    if not all(equals for _, equals, _ in split):
        raise InputError("write --model as NAME=DIR")
    return {name: Path(folder).expanduser() for name, _, folder in split}
