"""The options by which research commands name a corpus and the systems to run on it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from monitor.plugin_api.errors import InputError

Messages = Annotated[
    Path, typer.Argument(help="A file or folder in any format of docs/formats.md.")
]
Out = Annotated[Path, typer.Option(help="The folder for the results.")]
GOLD = typer.Option(help="A table `user,label`, or a shared task's gold file.")
GoldColumn = Annotated[str | None, typer.Option(help="The gold file's column to use.")]
Mildest = Annotated[str | None, typer.Option(help="The class that shows no signs.")]
Edition = Annotated[str, typer.Option(help="The shared task whose rules apply.")]
Detectors = Annotated[
    list[str] | None, typer.Option(help="One, or several as a+b. Repeat it for further systems.")
]
Policies = Annotated[
    list[str] | None, typer.Option(help="Such as 'historic latest=2,3 threshold=0.5:0.9:0.1'.")
]
Models = Annotated[list[str] | None, typer.Option(metavar="NAME=DIR", help="A trained model.")]
Community = Annotated[str | None, typer.Option(help="Use this community's settings.")]
Research = Annotated[
    bool, typer.Option("--research", help="Whole histories, and no urgent shortcut.")
]
Cache = Annotated[bool, typer.Option(help="Reuse readings from earlier runs.")]
ShowText = Annotated[bool, typer.Option("--show-text", help="Quote messages in the report.")]


def models_of(pairs: Sequence[str] | None) -> dict[str, Path]:
    split = [pair.partition("=") for pair in pairs or ()]
    if not all(equals for _, equals, _ in split):
        raise InputError("write --model as NAME=DIR")
    return {name: Path(folder).expanduser() for name, _, folder in split}
