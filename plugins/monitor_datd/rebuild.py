"""Rebuilds the shipped model: python -m monitor_datd.rebuild DATA"""

import random
import re
import sys
from pathlib import Path

from monitor.learn.backbones import Backbones
from monitor.learn.corpora import PublicData, written
from monitor.learn.encoder import Encoder
from monitor.learn.files import save_model
from monitor.learn.fitting import Example
from monitor.learn.supervised import training_device
from monitor_datd.detector import MODEL_FILE, SHIPPED
from monitor_datd.training import fit, labelled

RANDOM_TWEETS = 3600
_SEARCHED = re.compile("depress|anxie|anxio|diagnos", re.IGNORECASE)

Pairs = list[tuple[str, bool]]


def datd(data: PublicData) -> Pairs:
    return [(text, label == "1") for text, label in data.labelled("datd").fit]


def rand(data: PublicData, name: str = "everyday_tweets_en") -> Pairs:
    """Return the extra negatives of DATD+Rand: random texts without the paper's search words."""
    others = [text for text in data.train(name) if not _SEARCHED.search(text)]
    return [(text, False) for text in random.Random(0).sample(others, RANDOM_TWEETS)]


def material(encoder: Encoder, data: PublicData) -> tuple[list[Example], list[Example]]:
    """Return the real and model-written tweets, and the everyday texts that serve as negatives."""
    pairs = datd(data) * 2  # the real tweets count twice
    for kind in ("positive", "negative"):
        lines = written("monitor_datd", f"*.{kind}.txt", ["en"])
        pairs += [(line, kind == "positive") for line in lines.fit + lines.tune]
    plain = rand(data) + rand(data, "everyday_reddit_en")
    return labelled(encoder, pairs), labelled(encoder, plain)


def main() -> None:
    encoder = Backbones().get()
    encoder.model.to(training_device())
    tweets, plain = material(encoder, PublicData(Path(sys.argv[1])))
    save_model(SHIPPED / MODEL_FILE, fit(encoder, tweets, 0, print, plain).tensors(), encoder)


if __name__ == "__main__":
    main()
