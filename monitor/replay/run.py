"""Feeds each user's history to the engine, one message at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from monitor.communities import Community
from monitor.config import Config
from monitor.engine.child import Failure
from monitor.engine.core import Engine, Results, batches, readings
from monitor.engine.history import History, digest
from monitor.errors import InputError, describe
from monitor.files.plain import read_histories
from monitor.files.readers import Row, histories
from monitor.registry import Registry
from monitor.replay.cache import Cache
from monitor.results import Decision, Entry, Level

# Called with what is being done, how much of it is done, and the total.
Progress = Callable[[str, int, int], None]


@dataclass
class Outcome:
    """What replay decided about one user. Messages are counted from 1, oldest first."""

    user: str
    entries: Sequence[Entry]
    score: float = 0.0
    risks: list[float] = field(default_factory=list)  # the policy's score after each message
    raised: dict[int, Decision] = field(default_factory=dict)  # by message: each rise in level

    @property
    def read(self) -> int:
        return len(self.risks)

    @property
    def level(self) -> Level:
        return max((decision.level for decision in self.raised.values()), default=Level.NONE)

    @property
    def at_message(self) -> int:
        return min(self.raised, default=self.read)


@dataclass
class Replay:
    outcomes: list[Outcome]
    failures: Counter[str]  # how many messages each cause affected


def load_messages(path: Path, config: Config, registry: Registry) -> dict[str, list[Row]]:
    for cls in registry.readers.values():
        reader = cls(config.settings_for(cls))
        try:
            if reader.recognises(path):
                return histories(reader.read(path))
        except Exception as error:
            raise InputError(f"{path}: reader {cls.name}: {describe(error)}") from None
    return read_histories(path)


def read_all(
    engine: Engine,
    texts: Iterable[str],
    cache_file: Path | None = None,
    progress: Progress = lambda *_: None,
) -> dict[str, Results]:
    """Read each distinct text once."""
    with ExitStack() as stack:
        cache = cache_file and stack.enter_context(closing(Cache(cache_file, engine)))
        results = {text: cache.get(text) if cache else {} for text in dict.fromkeys(texts)}
        # Batches of like length need the least padding.
        unread = sorted((t for t, r in results.items() if len(r) < len(engine.readers)), key=len)
        done, total = 0, sum(map(len, unread))
        for part in batches(unread):
            batch = unread[part]
            read = engine.read_fully(batch, [results[text] for text in batch])
            found = dict(zip(batch, read, strict=True))
            results |= found
            if cache:
                cache.put(found)
            done += sum(map(len, batch))
            progress("reading", done, total)
    return results


def failures(results: Results) -> Iterator[str]:
    return (f"detector {n}: {r.reason}" for n, r in results.items() if isinstance(r, Failure))


def arrivals(rows: Sequence[Row], results: Mapping[str, Results], community: Community) -> History:
    entries = [
        Entry(number, row.time, digest(row.text), readings(results[row.text]))
        for number, row in enumerate(rows, 1)
    ]
    kept = {entry.digest: row.text for entry, row in zip(entries, rows, strict=True)}
    return History((), entries, kept, community)


def replay(
    engine: Engine,
    users: Mapping[str, Sequence[Row]],
    community: Community,
    cache_file: Path | None = None,
    progress: Progress = lambda *_: None,
) -> Replay:
    texts = [row.text for rows in users.values() for row in rows]
    results = read_all(engine, texts, cache_file, progress)
    members = {user: arrivals(rows, results, community) for user, rows in users.items()}
    run = decide_all(engine, members, progress)
    run.failures.update(cause for text in texts for cause in failures(results[text]))
    return run


def decide_all(
    engine: Engine, members: Mapping[str, History], progress: Progress = lambda *_: None
) -> Replay:
    outcomes = {user: Outcome(user, history.arrivals) for user, history in members.items()}
    owners = [outcomes[user] for user, history in members.items() for _ in history.arrivals]
    failed: Counter[str] = Counter()
    steps = engine.decide(list(members.values()))
    for done, (outcome, step) in enumerate(zip(owners, steps, strict=True), 1):
        outcome.score = max(outcome.score, step.decision.score)
        outcome.risks.append(step.risk)
        if step.decision.level > outcome.level:
            outcome.raised[outcome.read] = step.decision
        failed.update(f"{plugin}: {reason}" for plugin, reason in step.failures.items())
        progress("deciding", done, len(owners))
    return Replay(list(outcomes.values()), failed)
