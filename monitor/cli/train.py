import shlex
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import options
from monitor.cli.common import ConfigOption, SeedOption, load, note
from monitor.files.training import Training
from monitor.learn.backbones import Backbones
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.readers import Histories


def train(
    context: typer.Context,
    detector: Annotated[str, typer.Argument(help="A detector that `monitor plugins` lists.")],
    data: Annotated[
        Path, typer.Argument(help="A file or folder of messages, or a table of text and label.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the model.")],
    gold: Annotated[
        Path | None, typer.Option(help="The labels. By default, gold.csv next to DATA.")
    ] = None,
    dev: Annotated[
        Path | None,
        typer.Option(help="Validation data for early stopping. By default, 15% of DATA."),
    ] = None,
    gold_column: options.GoldColumn = None,
    mildest: options.Mildest = None,
    backbone: Annotated[
        str | None, typer.Option(help="Another encoder, as a hub name or a folder.")
    ] = None,
    seed: SeedOption = 0,
    config: ConfigOption = None,
) -> None:
    """Train a detector on labelled data."""
    from monitor.replay.corpus import load_messages

    settings, registry = load(context, config)
    cls = registry.detectors[detector]
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: not a folder")
    backbones = Backbones(settings.backbone_folder)

    def read_messages(path: Path) -> Histories:
        return load_messages(path, settings, registry).users

    cls(settings.settings_for(cls)).train(
        Training(
            data,
            gold,
            out,
            seed,
            backbone,
            backbones,
            note,
            dev,
            mildest,
            gold_column,
            read_messages,
        )
    )
    arguments = ["--detector", detector, "--model", f"{detector}={out}"]
    if "model" in cls.settings_model.model_fields and cls.follows(
        settings.with_plugin(detector, model=out.absolute()).settings_for(cls)
    ):
        # It needs whole histories, and a policy that takes assessments.
        arguments += ["--research", "--policy", "threshold"]
    print(f"Wrote {out}. Use it with: monitor replay {shlex.join(arguments)} ...")
