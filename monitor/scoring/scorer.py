"""Takes stored messages through the engine, which runs in a thread of its own."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from monitor.alerts.routes import Alerting
from monitor.config import Config
from monitor.engine.context import read_in_context
from monitor.engine.core import BATCH_MESSAGES, Engine, Results, readings
from monitor.engine.marks import telling_words
from monitor.scoring import conversations, decision_queue, reading_queue
from monitor.store.database import Store

T = TypeVar("T")
# While messages keep coming, words are highlighted in one piece of evidence this often.
MARKING_SECONDS = 5


class Scorer:
    def __init__(
        self,
        config: Config,
        engine: Engine,
        store: Store,
        alerting: Alerting,
        alerted: asyncio.Event,
    ) -> None:
        self._config = config
        self._engine = engine
        self._store = store
        self._alerting = alerting
        self._alerted = alerted
        self._thread = ThreadPoolExecutor(1, "engine")
        # For each fingerprint, the last row that was read again, or None once all have been.
        self._reread: dict[str, int | None] = {}
        self._marked_at = time.monotonic()
        self._last_member = 0
        self._batch_size = BATCH_MESSAGES * engine.width

    async def start(self) -> None:
        await self._in_thread(self._engine.start)
        await self._store.run(reading_queue.retry_now)

    def close(self) -> None:
        self._engine.close()
        self._thread.shutdown()

    async def work(self) -> bool:
        """Do one round of scoring, and return whether there was anything to do."""
        jobs = await self._store.run(reading_queue.unread, self._last_member, self._batch_size)
        self._last_member = jobs[-1].member if jobs else 0
        new = await self._read(jobs)
        retried = await self._read(await self._store.run(reading_queue.due_for_retry))
        busy = await self._decide() or new or retried
        if not busy or time.monotonic() - self._marked_at > MARKING_SECONDS:
            busy |= await self._mark()
        return busy or await self._read_again()

    async def _read(self, jobs: list[reading_queue.Job]) -> bool:
        if not jobs:
            return False
        engine = self._engine
        texts, rows = [job.text for job in jobs], [job.row for job in jobs]
        first = await self._in_thread(lambda: engine.read(texts, [job.known for job in jobs]))
        # Alert before the retries, because each of them may take until its timeout.
        await self._raise_urgent(rows, first)
        final = await self._in_thread(lambda: list(map(engine.retry, texts, first)))
        if final != first:
            await self._raise_urgent(rows, final)
        await self._read_in_context(dict(zip(rows, final, strict=True)))
        return True

    async def _read_in_context(self, results: dict[int, Results]) -> None:
        """Read the rows in context. They leave the queue only now, so a crash cannot skip this."""
        engine = self._engine
        batch = await self._store.run(conversations.load, results, engine.readers)
        findings = await self._in_thread(lambda: read_in_context(engine, batch.conversations))
        fingerprint = engine.fingerprint(*engine.readers)
        await self._store.run(
            conversations.save, results, fingerprint, batch, findings, self._alerting
        )
        if any(found.urgent for found in findings):
            self._alerted.set()

    async def _raise_urgent(self, rows: list[int], results: list[Results]) -> None:
        decisions = {
            row: decision
            for row, result in zip(rows, results, strict=True)
            if (decision := self._engine.urgent(readings(result), messages=()))
        }
        if decisions:
            await self._store.run(reading_queue.raise_urgent, decisions, self._alerting)
            self._alerted.set()

    async def _decide(self) -> bool:
        engine = self._engine
        waiting = await self._store.run(
            decision_queue.undecided,
            window=engine.settings.window_messages,
            detectors=engine.readers,
            text_floor=engine.text_floor,
            most=self._batch_size,
        )
        if not waiting:
            return False
        for job in waiting:
            job.history.community = self._config.community(job.community)
        histories = [job.history for job in waiting]
        steps = iter(await self._in_thread(lambda: list(engine.decide(histories))))
        outcomes = [(job, [next(steps) for _ in job.rows]) for job in waiting]
        await self._store.run(decision_queue.save_decisions, outcomes, self._alerting)
        self._alerted.set()
        return True

    async def _mark(self) -> bool:
        self._marked_at = time.monotonic()
        if job := await self._store.run(reading_queue.unmarked):
            marks = await self._in_thread(lambda: telling_words(self._engine, job.text, job.known))
            await self._store.run(reading_queue.save_marks, job.row, marks)
        return job is not None

    async def _read_again(self) -> bool:
        engine = self._engine
        fingerprint = engine.fingerprint(*engine.readers)
        after = self._reread.get(fingerprint, 0)
        if after is None:
            return False
        jobs = await self._store.run(reading_queue.outdated, fingerprint, after)
        self._reread[fingerprint] = jobs[-1].row if jobs else None
        texts = [job.text for job in jobs]
        found = await self._in_thread(lambda: engine.read_fully(texts))
        results = {job.row: result for job, result in zip(jobs, found, strict=True)}
        await self._store.run(reading_queue.replace_readings, results, fingerprint)
        return bool(jobs)

    async def _in_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)
