"""Cross-validation by user, so that nothing is tested on a user that it was fitted or tuned on."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from safetensors import SafetensorError, safe_open

from monitor.config.editions import Edition
from monitor.files.gold import Gold
from monitor.files.training import Training
from monitor.learn.backbones import DEFAULT_NAME, Backbones
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.readers import Histories
from monitor.replay.metrics import lower_is_better, of_alerts
from monitor.replay.predictions import Prediction
from monitor.replay.systems import System, with_model

Folds = Sequence[set[str]]
Retraining = Mapping[str, str | None]  # the backbone to start from, if one is named, by detector


def folds_of(at_risk: Mapping[str, bool], count: int, seed: int) -> Folds:
    """Split the users into stratified folds. There are fewer than `count` if a label is rare."""
    from sklearn.model_selection import StratifiedKFold  # it takes a second to import

    users = sorted(at_risk)
    labels = [at_risk[user] for user in users]
    fewest = min(labels.count(True), labels.count(False))
    if fewest < 2:
        raise InputError("a comparison needs at least two users at risk, and two others")
    splitter = StratifiedKFold(min(count, fewest), shuffle=True, random_state=seed)
    return [{users[index] for index in held_out} for _, held_out in splitter.split(users, labels)]


def choices(
    systems: Mapping[str, Mapping[str, Prediction]],
    folds: Folds,
    at_risk: Mapping[str, bool],
    edition: Edition,
    metric: str,
) -> list[str]:
    """For each fold, return the system that does best on the other folds. The first wins a tie."""
    users = sorted(at_risk)
    truth = np.array([at_risk[user] for user in users])
    others = np.array([[user not in fold for user in users] for fold in folds], float)
    values = np.array(
        [of_alerts([c[u] for u in users], truth, edition, others)[metric] for c in systems.values()]
    )
    quality = -values if lower_is_better(metric) else values
    return [list(systems)[index] for index in np.nan_to_num(quality, nan=-np.inf).argmax(0)]


def _write_exactly(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a temporary table without escaping, since only a detector reads it, to learn from."""
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def backbone_of(detector: str, model: Path | str | None) -> str | None:
    """Return the backbone that `monitor train` made a model from, or None for the default."""
    if model is None:
        return None
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads(Path(model, "training.json").read_text("utf-8"))
        return None if record["backbone"] == DEFAULT_NAME else str(record["backbone"])
    if isinstance(model, str):  # a checkpoint from elsewhere, which says nothing of its origin
        raise InputError(f"name the encoder to train from, as --retrain {detector}=BACKBONE")
    for path in sorted(model.glob("*.safetensors")):
        with suppress(SafetensorError), safe_open(path, framework="numpy") as file:
            if backbone := (file.metadata() or {}).get("backbone"):
                return str(backbone)
    return None


@contextmanager
def retrained(
    systems: Sequence[System], names: Retraining, users: Histories, gold: Gold, seed: int
) -> Iterator[list[System]]:
    """Yield the systems with the named detectors retrained on only these users."""
    config, registry = systems[0].config, systems[0].registry
    # A detector may open the training files itself, so write new ones that hold no other users.
    with TemporaryDirectory() as name:
        data, labels = Path(name, "messages.csv"), Path(name, "gold.csv")
        numbered = list(enumerate(users))
        messages = ((n, r.time, r.text) for n, user in numbered for r in users[user])
        _write_exactly(data, ("user", "time", "text"), messages)
        if gold.kind == "shares":
            _write_exactly(
                labels, ("user", *gold.classes), ((n, *gold.shares[u]) for n, u in numbered)
            )
        else:
            _write_exactly(labels, ("user", "label"), ((n, gold.label(u)) for n, u in numbered))
        backbones = Backbones(config.backbone_folder)
        for number, (detector, named) in enumerate(names.items()):
            cls, out = registry.detectors[detector], Path(name, f"model-{number}")
            settings = config.settings_for(cls)
            backbone = named or backbone_of(detector, dict(settings).get("model"))
            training = Training(data, labels, out, seed, backbone, backbones, lambda _: None)
            cls(settings).train(replace(training, mildest=gold.classes[0]))
            systems = [
                replace(system, config=with_model(system.config, registry, detector, out))
                for system in systems
            ]
        yield list(systems)
