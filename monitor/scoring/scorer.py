"""Takes stored messages through the engine, in two lanes.

The main lane does only short steps, and triage comes before each of them. Whatever can take long
goes to the background lane, which has a worker process of its own.
"""

import asyncio
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import TypeVar

from monitor.alerts.routes import Alerting
from monitor.config import Config
from monitor.engine.context import read_in_context
from monitor.engine.core import Engine, Step
from monitor.engine.reading import BATCH_CHARS, BATCH_MESSAGES, LONG_CHARS, Results, readings
from monitor.scoring import conversations, decision_queue, reading_queue
from monitor.scoring.background import BackgroundLane
from monitor.scoring.decision_queue import DecisionJob
from monitor.scoring.reading_queue import Job
from monitor.scoring.refreshing import Refresher
from monitor.scoring.triage import InThread, Triage
from monitor.store.database import Store

T = TypeVar("T")
# A new urgent message waits for the batch in progress, so batches are sized to take this long.
# Reading the same batch in context takes about half as long again.
BATCH_SECONDS = 0.35
LEAST_BATCH_CHARS = 2000
SUSPECT_WEIGHT = 8  # about how much more a text costs if the first stage cannot rule it out


@dataclass(frozen=True)
class _ReadBatch:
    """Messages that have been read alone, and stay in the queue until they are read in context."""

    members: set[int]
    results: dict[int, Results]  # by row


class Scorer:
    def __init__(
        self,
        config: Config,
        engine: Engine,
        store: Store,
        alerting: Alerting,
        alerted: asyncio.Event,
        arrived: asyncio.Event,
    ) -> None:
        self._config, self._engine, self._store = config, engine, store
        self._alerting, self._alerted, self._arrived = alerting, alerted, arrived
        self._thread = ThreadPoolExecutor(1, "engine")
        self._triage = Triage(
            engine, self._in_thread, store, alerting, self._raise_urgent, alerted.set
        )
        self.background = lane = BackgroundLane(engine.split_off_background())
        refresher = Refresher(store, lane)
        lane.tasks += [self._read_long, self._retry, self._review]
        lane.tasks += [refresher.mark, refresher.read_again]
        # The members who wait for the background lane, in order: with their long text's row, and
        # for a review. Their later messages wait too, except for triage.
        self._long: dict[int, int] = {}
        self._in_review: dict[int, None] = {}
        # Only one batch is read in context at a time, so that each sees the results of the last.
        self._in_context = asyncio.Lock()
        self._last_member = 0
        self._unfinished: _ReadBatch | None = None  # left for the next round
        self._batch_messages = BATCH_MESSAGES * engine.width
        self._batch_chars = self._most_chars = BATCH_CHARS * engine.width

    async def start(self) -> None:
        await self._in_thread(self._engine.start)
        await self._store.run(reading_queue.retry_now)

    def close(self) -> None:
        self._engine.close()
        self._thread.shutdown()
        self.background.close()

    async def work(self) -> bool:
        """Do one round of the main lane, and return whether there was anything to do.

        Its three steps run together, each on other messages, so that the worker has one step's
        work while the database does another's.
        """
        batch, self._unfinished = self._unfinished, None
        steps = self._finish(batch), self._read(batch.members if batch else ()), self._decide()
        # A step that fails must not leave the others running into the next round.
        outcomes = await asyncio.gather(*steps, return_exceptions=True)
        for outcome in outcomes:
            if isinstance(outcome, BaseException):
                raise outcome
        return any(outcomes)

    async def _read(self, in_progress: Collection[int]) -> bool:
        """Do triage, and read a batch of the members who have none `in_progress`."""
        triage = self._triage
        busy = await triage.look_ahead()
        for step in (partial(triage.read_suspects, self._long), triage.read_excerpts):
            if await step():
                await triage.look_ahead()  # An urgent message may have arrived meanwhile.
                busy = True
        return await self._read_in_order(in_progress) or busy

    async def _read_in_order(self, in_progress: Collection[int]) -> bool:
        # While the first stage is behind, it gets most of the time.
        chars = LEAST_BATCH_CHARS if self._triage.is_behind else self._batch_chars
        most = self._batch_messages * chars // self._most_chars
        without = {*self._long, *in_progress}
        turn = await self._store.run(reading_queue.unread, self._last_member, most, without)
        if not (turn or without):
            self._triage.clear()
        if jobs := self._take_batch(turn, chars):
            started = time.monotonic()
            known = [job.known | self._triage.readings.get(job.text) for job in jobs]
            batch = await self._read_alone(jobs, known, self._engine, self._in_thread)
            self._resize(chars, time.monotonic() - started)
            if len(jobs) == len(turn) < most:  # Nothing else waits, so there is nothing to overlap.
                await self._finish(batch)
            else:
                self._unfinished = batch
        return bool(turn)

    def _take_batch(self, turn: Sequence[Job], chars: int) -> list[Job]:
        """Return the first jobs that fit in a batch, and pass long texts to the background lane."""
        jobs: list[Job] = []
        stopped = set()
        for job in turn:
            if job.member in stopped:
                continue
            if len(job.text) > LONG_CHARS:
                stopped.add(job.member)
                if all(other.member != job.member for other in jobs):
                    self._long[job.member] = job.row
                    self.background.due.set()
            else:
                chars -= len(job.text) * (SUSPECT_WEIGHT if self._triage.is_suspect(job.row) else 1)
                if jobs and chars < 0:
                    break
                jobs.append(job)
            self._last_member = job.member
        return jobs

    def _resize(self, chars: int, seconds: float) -> None:
        if seconds > BATCH_SECONDS or chars == self._batch_chars:
            fitting = chars * min(BATCH_SECONDS / seconds, 2)
            self._batch_chars = int(min(max(fitting, LEAST_BATCH_CHARS), self._most_chars))

    async def _read_alone(
        self,
        jobs: Sequence[Job],
        known: Sequence[Results],
        engine: Engine,
        in_thread: InThread,
    ) -> _ReadBatch:
        """Read the jobs with either lane's engine, and raise their urgent alerts."""
        texts, rows = [job.text for job in jobs], [job.row for job in jobs]
        first = await in_thread(lambda: engine.read(texts, known))
        # Alert before the retries, because each of them may take until its timeout.
        await self._raise_urgent(dict(zip(rows, first, strict=True)))
        final = await in_thread(lambda: list(map(engine.retry, texts, first)))
        results = dict(zip(rows, final, strict=True))
        if final != first:
            await self._raise_urgent(results)
        self._triage.forget(rows)
        return _ReadBatch({job.member for job in jobs}, results)

    async def _finish(self, batch: _ReadBatch | None) -> bool:
        if batch:
            async with self._in_context:
                await self._read_in_context(batch.results)
            self._triage.forget(batch.results)  # It may have scored some of them meanwhile.
        return batch is not None

    async def _read_in_context(self, results: dict[int, Results]) -> None:
        """Read the rows in context. They leave the queue only now, so a crash cannot skip this."""
        engine, early = self._engine, self._triage.readings.for_reuse()
        batch = await self._store.run(conversations.load, results, engine.readers)
        findings = await self._in_thread(
            lambda: read_in_context(engine, batch.conversations, early)
        )
        fingerprint = engine.fingerprint(*engine.readers)
        await self._store.run(
            conversations.save, results, fingerprint, batch, findings, self._alerting
        )
        if any(found.urgent for found in findings):
            self._alerted.set()

    async def _raise_urgent(self, results: Mapping[int, Results]) -> None:
        decisions = {
            row: decision
            for row, result in results.items()
            if (decision := self._engine.urgent(readings(result), messages=()))
        }
        if decisions:
            await self._store.run(reading_queue.raise_urgent, decisions, self._alerting)
            self._alerted.set()

    async def _read_long(self) -> bool:
        if not self._long:
            return False
        member, row = next(iter(self._long.items()))
        try:
            await self._read_in_background(await self._store.run(reading_queue.still_unread, row))
        finally:
            del self._long[member]
            self._arrived.set()
        return True

    async def _retry(self) -> bool:
        return await self._read_in_background(await self._store.run(reading_queue.due_for_retry))

    async def _read_in_background(self, jobs: Sequence[Job]) -> bool:
        if jobs:
            lane, known = self.background, [job.known for job in jobs]
            await self._finish(await self._read_alone(jobs, known, lane.engine, lane.in_thread))
            self._arrived.set()
        return bool(jobs)

    async def _decide(self) -> bool:
        """Decide what needs no review, and pass the other members to the background lane."""
        waiting = await self._undecided(without={*self._in_review})
        if not waiting:
            return False
        outcomes = await self._in_thread(lambda: _outcomes(self._engine, waiting))
        await self._save_decisions(outcomes)
        for job, steps in outcomes:
            if len(steps) < len(job.rows):
                self._in_review[job.member] = None
                self.background.due.set()
        return True

    async def _review(self) -> bool:
        if not self._in_review:
            return False
        member, lane = next(iter(self._in_review)), self.background
        try:
            waiting = await self._undecided(only=member)
            await self._save_decisions(
                await lane.in_thread(lambda: _outcomes(lane.engine, waiting))
            )
        finally:
            del self._in_review[member]
            self._arrived.set()
        return True

    async def _undecided(
        self, without: set[int] | None = None, only: int | None = None
    ) -> list[DecisionJob]:
        engine = self._engine
        waiting = await self._store.run(
            decision_queue.undecided,
            window=engine.settings.window_messages,
            detectors=engine.readers,
            text_floor=engine.text_floor,
            most=self._batch_messages,
            without=without or (),
            only=only,
        )
        for job in waiting:
            community = self._config.community(job.community)
            if job.support:
                community = community.model_copy(update={"kind": "support"})
            job.history.community = community
        return waiting

    async def _save_decisions(self, outcomes: list[tuple[DecisionJob, list[Step]]]) -> None:
        await self._store.run(decision_queue.save_decisions, outcomes, self._alerting)
        self._alerted.set()
        if any(step.decision.level for _, steps in outcomes for step in steps):
            self.background.due.set()  # There are words to mark.

    async def _in_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)


def _outcomes(engine: Engine, jobs: Sequence[DecisionJob]) -> list[tuple[DecisionJob, list[Step]]]:
    """Return each job with its steps, up to the first that awaits a review."""
    steps = engine.decide([job.history for job in jobs])
    every = [(job, [next(steps) for _ in job.rows]) for job in jobs]
    return [(job, list(takewhile(lambda s: not s.awaits_review, own))) for job, own in every]
