"""Composes timed histories from real posts, for training and for the benchmark of `concern`.

No public data follows people's chat from before a decline. A composed member writes ordinary talk
throughout, and from some day on also depressive posts or everyday complaints, all by other people.
"""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal, Protocol

from monitor.learn.corpora import PublicData
from monitor.plugin_api.readers import Row
from monitor.text import normalise, pieces

START = datetime(2026, 1, 1, tzinfo=UTC)
WAKING_HOURS = (8, 24)
Keep = Callable[[str], bool]

# Each set of English posts, and its labels for depression.
_DEPRESSIVE = {"depression_reddit": {"1"}, "depsign": {"moderate", "severe"}, "datd": {"1"}}
_COMPLAINT_TOPICS = {"Work", "Financial Problem", "Health, Fatigue, or Physical Pain"}
# No Spanish set labels complaints, so they are the tweets on those topics with an unhappy face.
_SPANISH_TOPIC = re.compile(
    r"\b(?:trabaj|jef[ea]|tarea|examen|escuela|clases|dinero|quincena|pagar|duele|dolor|gripa"
    r"|enferm|cansad|sueño|dormir|estres)"
)
_UNHAPPY_FACE = re.compile("[😭😢😞😔😩😫😒😡😠😤😪😣😖😓😥😕🙄😑]")


class Source(Protocol):
    """One part of the public data."""

    def texts(self, name: str, keep: Keep = ...) -> list[str]: ...

    def authors(self, name: str, at_risk: bool) -> list[list[str]]: ...


@dataclass(frozen=True)
class TrainingPart:
    data: PublicData
    part: Literal["fit", "tune"]

    def texts(self, name: str, keep: Keep = lambda _: True) -> list[str]:
        return list(getattr(self.data.posts(name, keep), self.part))

    def authors(self, name: str, at_risk: bool) -> list[list[str]]:
        return list(getattr(self.data.members(name, at_risk), self.part))


@dataclass(frozen=True)
class Pools:
    """The texts that one language's histories are composed from."""

    talk: Sequence[str]
    depressive: Sequence[Sequence[str]]  # by author; an English post counts as its own author
    complaints: Sequence[str]

    @property
    def signs(self) -> list[str]:
        return [text for texts in self.depressive for text in texts]

    def only(self, keep: Keep) -> "Pools":
        depressive = (list(filter(keep, texts)) for texts in self.depressive)
        talk, complaints = (list(filter(keep, own)) for own in (self.talk, self.complaints))
        return Pools(talk, list(filter(None, depressive)), complaints)


def unhappy(talk: Sequence[str]) -> list[str]:
    """The messages that have an unhappy face."""
    return list(filter(_UNHAPPY_FACE.search, talk))


def pools(source: Source, language: str) -> Pools:
    if language == "es":
        talk = source.texts("everyday_chat_es")
        complaints = [text for text in unhappy(talk) if _SPANISH_TOPIC.search(normalise(text))]
        return Pools(talk, source.authors("depression_es", True), complaints)
    sms = [text for texts in source.authors("ordinary_sms_en", False) for text in texts]
    posts = [t for name, own in _DEPRESSIVE.items() for t in source.texts(name, own.__contains__)]
    return Pools(
        sms + source.texts("everyday_reddit_en"),
        # Only a post's opening is used, so that it is about as long as a complaint.
        [pieces(post)[:1] for post in posts],
        source.texts("everyday_stress_en", _COMPLAINT_TOPICS.__contains__),
    )


@dataclass(frozen=True)
class Period:
    """Some days in which a share of the messages comes from `texts`, and the rest is talk."""

    days: int
    texts: Sequence[str] = ()
    share: float = 0.0


def compose(
    user: str, talk: Sequence[str], periods: Sequence[Period], per_day: int, rng: random.Random
) -> list[Row]:
    """A member's messages from `START` on, at random times of the waking day."""
    rows: list[Row] = []
    first_day = 0
    for period in periods:
        count = period.days * per_day
        own = _drawn(period.texts, round(count * period.share), rng)
        texts = rng.sample(own + _drawn(talk, count - len(own), rng), count)
        times = sorted(
            START
            + timedelta(first_day + rng.randrange(period.days), hours=rng.uniform(*WAKING_HOURS))
            for _ in texts
        )
        rows += [Row(user, time, text) for time, text in zip(times, texts, strict=True)]
        first_day += period.days
    return rows


def _drawn(texts: Sequence[str], count: int, rng: random.Random) -> list[str]:
    """Without repeats, if there are enough texts."""
    return rng.sample(texts, count) if count <= len(texts) else rng.choices(texts, k=count)
