"""What the benchmarks share: the test splits, the engine with its cache, and intervals."""

import random
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from scipy.stats import binomtest

from monitor import Community, Row, read_gold, read_histories, read_posts
from monitor.config import Config
from monitor.engine.core import Engine
from monitor.engine.reading import readings
from monitor.files.table import read_table
from monitor.plugin_api.errors import fail_on
from monitor.plugin_api.registry import Registry
from monitor.plugin_api.results import Reading
from monitor.replay.cache import default_cache
from monitor.replay.run import Outcome, opened, read_all, replay

Gold = TypeVar("Gold")
Found = TypeVar("Found")
SUITE = Path(__file__).parent.parent / "tests" / "behaviour"
_PUBLIC_TALK = {  # streams, then posts
    "en": (("ordinary_gitter_en", "ordinary_irc_en"), ("everyday_reddit_en", "everyday_tweets_en")),
    "es": (("ordinary_gitter_es",), ("everyday_personal_es", "everyday_tweets_es")),
}


@dataclass(frozen=True)
class TestData:
    folder: Path

    def posts(self, name: str) -> list[tuple[str, str]]:
        return read_posts(self.folder / "posts" / name / "test.csv")

    def stream(self, name: str) -> tuple[dict[str, list[Row]], dict[str, bool]]:
        """The test part, or the whole of a set that has no parts."""
        folder = self.folder / "streams" / name
        folder = folder / "test" if (folder / "test").is_dir() else folder
        return read_histories(folder / "messages.csv"), read_gold(folder / "gold.csv")

    def texts(self, name: str, keep: Callable[[str], bool] = lambda _: True) -> list[str]:
        return [text for text, label in self.posts(name) if keep(label)]

    def authors(self, name: str, at_risk: bool) -> list[list[str]]:
        users, gold = self.stream(name)
        return [[row.text for row in rows] for user, rows in users.items() if gold[user] == at_risk]

    def names(self, kind: str, pattern: str = "*") -> list[str]:
        return sorted(path.name for path in (self.folder / kind).glob(pattern))

    def ordinary(self, language: str) -> list[str]:
        """Technical chat and public posts. crisis.py measures on personal talk."""
        chats, everyday = _PUBLIC_TALK[language]
        streams = (self.stream(name)[0] for name in chats)
        chat = [row.text for users in streams for rows in users.values() for row in rows]
        return chat + [text for name in everyday for text, _ in self.posts(name)]


def suite(name: str, language: str) -> list[tuple[str, str]]:
    """Model-written cases that no model was fitted or tuned on: kind and text."""
    records = read_table(SUITE / f"{name}.{language}.tsv", ("kind", "text"))
    return [(record["kind"], record["text"]) for record in records]


@dataclass(frozen=True)
class Bench:
    engine: Engine

    def replay(
        self, users: Mapping[str, Sequence[Row]], community: Community | None = None
    ) -> list[Outcome]:
        result = replay(self.engine, users, community or Community(), default_cache())
        fail_on(result.failures)
        return result.outcomes

    def histories(
        self, histories: Sequence[Sequence[str]], community: Community | None = None
    ) -> list[Outcome]:
        """Without times nothing fades and no day is discounted: the hard case for false alarms."""
        users = {
            str(n): [Row(str(n), None, text) for text in texts] for n, texts in enumerate(histories)
        }
        return self.replay(users, community)

    @contextmanager
    def risks_only(self) -> Iterator[None]:
        """Skip the reading of joined messages, which is slow and never changes a member's risk."""
        self.engine.raises_urgent = False
        try:
            yield
        finally:
            self.engine.raises_urgent = True

    def alone(self, texts: Sequence[str]) -> list[bool]:
        """Whether each text, as a member's only message, raises an alert."""
        return [bool(outcome.level) for outcome in self.histories([[text] for text in texts])]

    def readings(self, detector: str, texts: Sequence[str]) -> list[Reading]:
        with opened(default_cache(), self.engine) as cache:
            results = read_all(self.engine, texts, cache)
        return [readings(results[text])[detector] for text in texts]


@contextmanager
def bench(**engine: object) -> Iterator[Bench]:
    with Engine(Config().with_engine(**engine), Registry()) as running:
        yield Bench(running)


def share(flags: Sequence[bool], per: int = 100) -> str:
    """A count, its rate, and the rate's 95% Wilson interval."""
    low, high = binomtest(sum(flags), len(flags)).proportion_ci(method="wilson")
    unit = "%" if per == 100 else f" per {per:,}"
    rate = f"{per * sum(flags) / len(flags):.1f}{unit} ({per * low:.1f} to {per * high:.1f})"
    return f"{sum(flags):,} of {len(flags):,}: {rate}"


def resampled(
    measure: Callable[[list[Gold], list[Found]], float],
    gold: Sequence[Gold],
    found: Sequence[Found],
) -> str:
    """A measure and its 95% bootstrap interval."""
    rng = random.Random(0)
    draws = (rng.choices(range(len(gold)), k=len(gold)) for _ in range(1000))
    values = [measure([gold[i] for i in draw], [found[i] for i in draw]) for draw in draws]
    low, high = np.percentile(values, [2.5, 97.5])
    return f"{measure(list(gold), list(found)):.3f} ({low:.2f} to {high:.2f})"


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells: str) -> None:
    row(*cells)
    print("|" + "---|" * len(cells))


def data_argument(*further: str) -> TestData:
    if len(sys.argv) != 2 + len(further):
        usage = " ".join([sys.argv[0], "DATA", *further])
        sys.exit(f"usage: python {usage}   (docs/data.md gives the folder's layout)")
    return TestData(Path(sys.argv[1]))
