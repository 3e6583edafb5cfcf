"""Implements `monitor train symptoms`."""

import math
import random
from collections.abc import Callable, Sequence

import torch

from monitor import INDICATORS, InputError, Training
from monitor.files.labelled import read_flags
from monitor.learn.files import save_model
from monitor.learn.supervised import DEV_SHARE, Part, encoded, training_encoder
from monitor.learn.words import BackboneWords, Glove, WordVectors
from monitor_symptoms.fitting import Posts, fit
from monitor_symptoms.settings import SymptomsSettings

MODEL_FILE = "symptoms.safetensors"
MIN_POSTS = 10


def posts(
    vectors: WordVectors,
    texts: Sequence[str],
    flags: Sequence[Sequence[bool | None]],
    progress: Callable[[str], None],
) -> Posts:
    found = encoded(vectors.passages, progress, Part([], list(texts), [])).items
    targets = [[math.nan if flag is None else float(flag) for flag in row] for row in flags]
    return Posts(found, torch.tensor(targets))


def held_out(all_posts: Posts, seed: int) -> tuple[Posts, Posts]:
    """Split the posts at random into a training set and a dev set."""
    order = random.Random(seed).sample(range(len(all_posts.texts)), len(all_posts.texts))
    count = round(DEV_SHARE * len(order))
    return all_posts[order[count:]], all_posts[order[:count]]


def train(training: Training, settings: SymptomsSettings) -> None:
    texts, flags = read_flags(training.data, INDICATORS)
    dev = training.dev and read_flags(training.dev, INDICATORS)
    if len(texts) < MIN_POSTS:
        raise InputError(f"{training.data}: training needs at least {MIN_POSTS} labelled rows")
    if settings.vectors and training.backbone:
        raise InputError("use either --backbone or [plugins.symptoms] vectors")
    glove = settings.vectors
    vectors = Glove(glove) if glove else BackboneWords(training_encoder(training))
    all_posts = posts(vectors, texts, flags, training.progress)
    if dev:
        parts = all_posts, posts(vectors, *dev, training.progress)
    else:
        parts = held_out(all_posts, training.seed)
    save_model(
        training.out / MODEL_FILE,
        fit(*parts, settings.training, training.seed, training.progress),
        None if glove else training.backbones.get(training.backbone),
        variant=settings.training.variant,
        vectors=glove and str(glove),
    )
