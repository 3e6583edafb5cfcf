from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.common import ConfigOption, load, note
from monitor.detection import Training
from monitor.errors import InputError
from monitor.learn.backbones import Backbones


def train(
    context: typer.Context,
    detector: Annotated[str, typer.Argument(help="See `monitor plugins`.")],
    data: Annotated[Path, typer.Argument(help="Messages, their folder, or posts `text,label`.")],
    out: Annotated[Path, typer.Option(help="The folder for the model.")],
    gold: Annotated[Path | None, typer.Option(help="By default, gold.csv beside DATA.")] = None,
    dev: Annotated[Path | None, typer.Option(help="For early stopping; else 15% of DATA.")] = None,
    mildest: Annotated[str | None, typer.Option(help="The class that shows no signs.")] = None,
    backbone: Annotated[str | None, typer.Option(help="Another hub name or folder.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Fixes all chance.")] = 0,
    config: ConfigOption = None,
) -> None:
    """Fit a detector to labelled data."""
    settings, registry = load(context, config)
    cls = registry.detectors[detector]
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: not a folder")
    backbones = Backbones(settings.backbone_folder)
    cls(settings.settings_for(cls)).train(
        Training(data, gold, out, seed, backbone, backbones, note, dev, mildest)
    )
    print(f"Wrote {out}. Use it with: monitor replay --model {detector}={out} ...")
