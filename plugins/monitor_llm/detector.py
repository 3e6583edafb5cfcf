import asyncio
import math
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING

from monitor import Abstention, Assessment, Detector, InputError, Reading, RunContext, Thread
from monitor_llm.lengths import newest, parts, size
from monitor_llm.prompt import Prompt, UnusableAnswerError
from monitor_llm.settings import MIN_CHARS, LanguageModelSettings
from monitor_llm.threads import context_of, context_size

if TYPE_CHECKING:
    from monitor.learn.backbones import Backbones

# After the endpoint has found a request too long, this share of it is tried. With their overlap,
# two such parts cover a message.
SHORTER = 0.6


class LanguageModel(Detector):
    """Asks a language model about each message, the latest few, or the history. Research only."""

    name = "llm"
    research_only = True
    settings_model = LanguageModelSettings
    settings: LanguageModelSettings
    _run = RunContext()

    @classmethod
    def follows(cls, settings: LanguageModelSettings) -> int | None:
        if isinstance(settings.input, int):
            return settings.input
        return sys.maxsize if settings.input == "history" else None

    @classmethod
    def can_be_urgent(cls, settings: LanguageModelSettings) -> bool:
        return settings.urgent_threshold is not None

    def start_run(self, run: RunContext) -> None:
        self._run = run

    def load(self, backbones: "Backbones") -> None:
        if not (self.settings.base_url and self.settings.model):
            raise InputError("give it a `base_url` and a `model` under [plugins.llm]")
        if not find_spec("openai"):
            raise InputError("it needs the project's `llm` extra: pip install -e '.[llm]'")
        from monitor_llm.session import Session

        self._prompt = Prompt(self.settings)
        self._session = Session(self.settings, self._prompt, self._run)
        self._loop = asyncio.Runner()  # One loop for all batches keeps the connections open.
        self._shortened: set[float] = set()

    def version(self) -> str:
        return f"{self.settings.model}, prompt {self._prompt.digest}"

    def read(self, texts: Sequence[str]) -> list[Reading | None]:
        return self.read_threads(list(map(Thread.alone, texts)))

    def read_threads(self, threads: Sequence[Thread]) -> list[Reading | None]:
        return self._loop.run(self._read_all([[thread] for thread in threads]))

    def assess(self, readings: Sequence[Reading]) -> Assessment:
        """Take the highest reading, with its rationale. The latest wins a tie."""
        highest = max(reversed(readings), key=lambda reading: reading.score)
        rationale = self._session.rationale(highest.extra["answer"])
        return Assessment(highest.score, highest.label, self._shares(highest), rationale)

    def review(self, texts: Sequence[str]) -> Assessment | Abstention:
        return self.review_many([texts])[0]

    def review_many(self, histories: Sequence[Sequence[str]]) -> list[Assessment | Abstention]:
        return self.review_threads([list(map(Thread.alone, texts)) for texts in histories])

    def review_threads(
        self, histories: Sequence[Sequence[Thread]]
    ) -> list[Assessment | Abstention]:
        readings = self._loop.run(self._read_all(histories))
        return [self.assess([reading]) if reading else Abstention() for reading in readings]

    async def _read_all(self, histories: Sequence[Sequence[Thread]]) -> list[Reading | None]:
        """Let every call finish before an error is raised, so that no paid answer is lost."""
        tasks = [asyncio.create_task(self._read_or_abstain(own)) for own in histories]
        await asyncio.gather(*tasks, return_exceptions=True)
        return [task.result() for task in tasks]

    async def _read_or_abstain(self, threads: Sequence[Thread]) -> Reading | None:
        written = [thread for thread in threads if thread.text.strip()]
        texts = [thread.text for thread in written]
        try:
            return await self._read(texts, self.settings.max_chars, written) if written else None
        except UnusableAnswerError:
            if self.settings.if_unusable == "abstain":
                return None
            raise

    async def _read(
        self, texts: Sequence[str], limit: int, threads: Sequence[Thread] = ()
    ) -> Reading:
        """Read the newest texts that fit. A message that does not fit alone is read in parts.

        `threads` has each text's thread. Its other writers get only the room that is left over.
        """
        from monitor_llm.endpoint import TooLongError

        if size(texts[-1:]) > limit:
            readings = [await self._read([part], limit) for part in parts(texts[-1], limit)]
            return self._count_shortened(max(readings, key=lambda reading: reading.score))
        kept = newest(texts, limit)
        room = limit - size(kept) if self.settings.thread_context else 0
        context = context_of(threads[-len(kept) :], room)
        try:
            answer, number = await self._session.ask(kept, context)
        except TooLongError:
            if context:
                shorter = size(kept) + int(context_size(context) * SHORTER)
                return await self._read(texts, shorter, threads)
            if size(kept) <= MIN_CHARS:
                raise
            return await self._read(texts, int(size(kept) * SHORTER))
        urgent = answer.score >= (self.settings.urgent_threshold or math.inf)
        reading = Reading(answer.score, urgent=urgent, label=answer.label, extra={"answer": number})
        return reading if kept == list(texts) else self._count_shortened(reading)

    def _count_shortened(self, reading: Reading) -> Reading:
        if reading.extra["answer"] not in self._shortened:
            self._shortened.add(reading.extra["answer"])
            self._run.count(shortened=1)
        return reading

    def _shares(self, reading: Reading) -> dict[str, float]:
        """Give the score to the class that the model chose, or else share it between the others."""
        if len(self.settings.classes) <= 2:
            return {}
        mildest, *others = self.settings.classes
        chosen = [name for name in others if name == reading.label] or others
        shares = {name: reading.score * (name in chosen) / len(chosen) for name in others}
        return {mildest: 1 - reading.score, **shares}
