"""Finds urgent messages before their turn in the reading queue comes.

A member's messages must be read in order for the decisions to equal replay's, and members take
turns. Triage runs ahead of that. It scores each waiting message with the detectors' cheap first
stage, reads the most urgent ones at once, and raises their alerts. It stores nothing else, and the
reading queue reuses its readings.
"""

import asyncio
import heapq
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, Protocol, TypeVar

from monitor.alerts.routes import Alerting
from monitor.engine.child import Failure
from monitor.engine.context import Conversation, read_in_context
from monitor.engine.conversation import run_ending_at
from monitor.engine.core import Engine
from monitor.engine.reading import LONG_CHARS, SUSPECT, Results, readings
from monitor.scoring import triage_queue
from monitor.scoring.early_readings import EarlyReadings
from monitor.scoring.triage_queue import Waiting
from monitor.store.database import Store
from monitor.text.joining import join

T = TypeVar("T")
# Each of these steps takes a few tenths of a second at most, as a new message must wait for it.
RANK_MESSAGES, RANK_CHARS, RANK_SLICES = 250, 20_000, 3
READ_MESSAGES, READ_CHARS = 24, 1500
MAX_RANK_STEPS = 5  # After a burst, other work gets its turn after this many steps of scoring.
LIKELY = 0.75  # A message with this first-stage score goes before every other step.


class InThread(Protocol):
    def __call__(self, work: Callable[[], T]) -> Awaitable[T]: ...


class _Rank(NamedTuple):
    urgency: float
    member: int


class Triage:
    def __init__(
        self,
        engine: Engine,
        in_thread: InThread,
        store: Store,
        alerting: Alerting,
        raise_urgent: Callable[[Mapping[int, Results]], Awaitable[None]],
        alerted: Callable[[], None],
    ) -> None:
        self._engine, self._in_thread, self._store = engine, in_thread, store
        self._alerting, self._raise_urgent, self._alerted = alerting, raise_urgent, alerted
        self._newest = 0  # the id of the newest row that it has seen
        self._unranked: list[int] = []  # oldest first
        self._ranks: dict[int, _Rank] = {}
        self._long: list[int] = []  # the long texts whose excerpts have yet to be read
        self.readings = EarlyReadings()

    @property
    def is_behind(self) -> bool:
        """Whether there are messages that the first stage has not scored."""
        return bool(self._unranked)

    def is_suspect(self, row: int) -> bool:
        """Whether the first stage could not rule the row out, and triage has not read it."""
        return row in self._ranks and self._ranks[row].urgency >= SUSPECT

    def forget(self, rows: Iterable[int]) -> None:
        for row in rows:
            self._ranks.pop(row, None)

    def clear(self) -> None:
        """Call this when the reading queue is empty."""
        self._ranks.clear()
        self.readings = EarlyReadings()

    async def look_ahead(self) -> bool:
        """Score new messages, read the likely urgent ones, and return whether there were any."""
        busy = False
        for _ in range(MAX_RANK_STEPS):
            busy |= await self._rank()
            busy |= await self._read_most_urgent(LIKELY, ())
            if not self.is_behind:
                break
        return busy

    async def read_suspects(self, held_up: Collection[int]) -> bool:
        """Read the suspect messages with the highest scores, and return whether there were any.

        Every message of a member who is `held_up` behind a long text is read, whatever its score.
        """
        return await self._read_most_urgent(SUSPECT, held_up)

    async def _rank(self) -> bool:
        """Score the newest messages that have no score yet, and return whether there were any."""
        new = await self._store.run(triage_queue.arrived, self._newest)
        self._newest = max(new, default=self._newest)
        self._unranked += new
        rows = self._unranked[-RANK_MESSAGES * RANK_SLICES :][::-1]
        # The database loads one slice while the worker scores another.
        slices = (rows[n : n + RANK_MESSAGES] for n in range(0, len(rows), RANK_MESSAGES))
        left = await asyncio.gather(*map(self._rank_slice, slices))
        self._unranked[len(self._unranked) - len(rows) :] = sorted(chain(*left))
        return bool(rows)

    async def _rank_slice(self, rows: list[int]) -> list[int]:
        """Score as many of the rows as fit in one call, and return the others."""
        messages, left = await self._store.run(triage_queue.waiting, rows, RANK_CHARS, exact=False)
        scores = await self._in_thread(lambda: self._urgencies(messages))
        for message, urgency in zip(messages, scores, strict=True):
            if len(message.text) > LONG_CHARS:
                self._long.append(message.row)
            else:
                self._ranks[message.row] = _Rank(urgency, message.member)
        return left

    def _urgencies(self, messages: Sequence[Waiting]) -> list[float]:
        groups = [list(_ways_to_read(own)) if self._engine.first_stages else [] for own in messages]
        texts = list({text: None for group in groups for text in group})
        scores = dict(zip(texts, self._engine.urgency(texts), strict=True))
        return [max((scores[text] for text in group), default=0.0) for group in groups]

    async def _read_most_urgent(self, least: float, held_up: Collection[int]) -> bool:
        due = (r for r, own in self._ranks.items() if own.urgency >= least or own.member in held_up)
        rows = heapq.nlargest(READ_MESSAGES, due, key=lambda row: self._ranks[row].urgency)
        if not rows:
            return False
        messages, left = await self._store.run(triage_queue.waiting, rows, READ_CHARS, exact=True)
        self.forget({*rows} - {*left})
        texts = [message.text for message in messages]
        results = await self._in_thread(lambda: self._engine.read(texts))
        self.readings.put(dict(zip(texts, results, strict=True)))
        await self._alert(messages, results)
        return True

    async def read_excerpts(self) -> bool:
        """Read the most urgent passages of one long text, and return whether there was one."""
        if not self._long:
            return False
        engine = self._engine
        messages, _ = await self._store.run(triage_queue.waiting, [self._long.pop()], 1, exact=True)
        # One that defers may not raise an alert before the other detector has read the whole text.
        names = [name for name in engine.first_stages if not engine.preferred_detectors(name)]
        results: list[Results] = await self._in_thread(
            lambda: [{n: engine.urgent_excerpt(n, own.text) for n in names} for own in messages]
        )
        await self._alert(messages, results)
        return True

    async def _alert(self, messages: Sequence[Waiting], results: Sequence[Results]) -> None:
        """Raise the alerts of those that are urgent alone, and then read the others in context."""
        pairs = list(zip(messages, results, strict=True))
        await self._raise_urgent({message.row: own for message, own in pairs})
        calm = [
            message
            for message, own in pairs
            if not self._engine.urgent(readings(own), ()) and not _has_failure(own)
        ]
        conversations = [Conversation(message.earlier, [message.message]) for message in calm]
        cache = self.readings
        found = await self._in_thread(lambda: read_in_context(self._engine, conversations, cache))
        if contexts := {row: own for findings in found for row, own in findings.urgent.items()}:
            await self._store.run(triage_queue.raise_early, contexts, self._alerting)
            self._alerted()
        # A text that crashes a detector would crash it again in each text that it is joined to.
        failing = {message.member for message, own in zip(calm, found, strict=True) if own.failures}
        if failing:
            self.forget([row for row, own in self._ranks.items() if own.member in failing])


def _has_failure(results: Results) -> bool:
    return any(isinstance(result, Failure) for result in results.values())


def _ways_to_read(waiting: Waiting) -> Iterable[str]:
    """Yield a short message alone, joined to the earlier ones, and after its question."""
    if len(waiting.text) > LONG_CHARS:
        return
    yield waiting.text
    messages = [*waiting.earlier, waiting.message]
    if len(run := run_ending_at(messages, len(waiting.earlier))) > 1:
        yield join([messages[index].text or "" for index in run])
    if reply := waiting.message.reply:
        yield f"{reply.question} {reply.answer}"
