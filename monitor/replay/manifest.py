"""Builds run.json, which records everything that is needed to repeat a run.

It holds no timestamp, so two identical runs write identical files.
"""

import json
import platform
from collections.abc import Mapping, Sequence
from importlib.metadata import entry_points, version
from pathlib import Path
from typing import Any

from monitor.config.editions import Edition
from monitor.files.cells import write_private
from monitor.replay.corpus import Corpus
from monitor.replay.systems import System

LIBRARIES = ("torch", "transformers", "tokenizers", "numpy", "scikit-learn")


def manifest_of(
    corpus: Corpus,
    systems: Sequence[System],
    weights: Mapping[str, str | None],
    edition: Edition,
    seed: int,
    **extra: object,
) -> dict[str, Any]:
    plugins = {e.dist.name: e.dist.version for e in entry_points(group="monitor") if e.dist}
    return {
        "versions": {"python": platform.python_version()}
        | dict(sorted(plugins.items()))
        | {name: version(name) for name in LIBRARIES},
        "weights": dict(weights),
        "data": {
            "sha256": corpus.digest,
            "users": len(corpus.users),
            "messages": sum(map(len, corpus.users.values())),
            "skipped": corpus.skipped,
        },
        "seed": seed,
        **extra,
        "edition": edition.model_dump(mode="json", include={"p", "o", "ranked_after"}),
        "systems": {system.name: system.settings() for system in systems},
    }


def write_json(path: Path, content: object) -> None:
    write_private(path, json.dumps(content, indent=2) + "\n")
