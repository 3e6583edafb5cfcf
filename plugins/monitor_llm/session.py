"""Gets the answers for one run: from the cache if possible, and with few requests at a time."""

import asyncio
import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from monitor import InputError, RunContext
from monitor_llm.cache import CacheError, Completion, CompletionCache, short_key
from monitor_llm.endpoint import Endpoint, RejectedError, TooLongError, UnavailableError
from monitor_llm.prompt import Answer, Prompt, Request, UnusableAnswerError
from monitor_llm.settings import LanguageModelSettings
from monitor_llm.threads import Comment

# No more is sent once this many calls in a row have failed in spite of their retries.
MAX_UNAVAILABLE = 8
# The same holds after this many unusable answers without a usable one, as the set-up is then wrong.
MAX_UNUSABLE = 20
_UNFINISHED = {
    "length": "the answer was cut off; raise max_tokens, or the server's context size",
    "refusal": "the model refused to answer",
    "content_filter": "the endpoint's content filter refused the text",
}


class Session:
    def __init__(self, settings: LanguageModelSettings, prompt: Prompt, run: RunContext) -> None:
        self._settings, self._prompt, self._run = settings, prompt, run
        self._endpoint = Endpoint(settings, run)
        self._cache = CompletionCache(run.folder)
        self._slots = asyncio.Semaphore(settings.concurrency)
        # One lock for each request so far, so that equal requests wait for one answer.
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        # The engine repeats a failed batch text by text. That must not repeat any request.
        self._errors: dict[str, tuple[type[InputError], str]] = {}
        self._has_usable_answer = False
        self._unusable = self._unavailable = 0
        self._last_cause = ""
        run.count(requests=0, prompt_tokens=0, completion_tokens=0, cached_answers=0)

    async def ask(
        self, texts: Sequence[str], context: Sequence[Comment] = ()
    ) -> tuple[Answer, float]:
        """Return the answer for these texts, and a number with which `rationale` finds it again."""
        request = self._prompt.request(texts, context)
        key = hashlib.sha256(json.dumps([self._settings.base_url, request]).encode()).hexdigest()
        is_new = key not in self._locks
        async with self._locks[key]:
            if key in self._errors:
                kind, cause = self._errors[key]
                raise kind(cause)
            try:
                completion = self._cached(key, is_new) or await self._send(key, request)
                answer = self._parse(completion)
            except InputError as error:
                self._errors[key] = type(error), str(error)
                self._count_error(error)
                raise
        self._has_usable_answer = True
        return answer, short_key(key)

    def rationale(self, number: float) -> str:
        completion = self._cache.get_by_short_key(number)
        return self._parse(completion).rationale if completion else ""

    def _cached(self, key: str, is_new: bool) -> Completion | None:
        """Return a stored completion, unless it made an earlier run fail and deserves a new try."""
        if (completion := self._cache.get(key)) is None:
            return None
        with suppress(UnusableAnswerError):
            if self._settings.if_unusable == "fail":
                self._parse(completion)
            if is_new:
                self._run.count(
                    cached_answers=1,
                    cached_prompt_tokens=completion.prompt_tokens,
                    cached_completion_tokens=completion.completion_tokens,
                )
            return completion
        return None

    async def _send(self, key: str, request: Request) -> Completion:
        async with self._slots:
            is_set_up_wrongly = self._unusable >= MAX_UNUSABLE and not self._has_usable_answer
            if is_set_up_wrongly or self._unavailable >= MAX_UNAVAILABLE:
                raise InputError(f"not sent, after repeated failures: {self._last_cause}")
            completion = await self._endpoint.complete(request)
        self._run.count(
            prompt_tokens=completion.prompt_tokens, completion_tokens=completion.completion_tokens
        )
        self._cache.put(key, completion)
        self._unavailable = 0
        return completion

    def _parse(self, completion: Completion) -> Answer:
        if cause := _UNFINISHED.get(completion.finish_reason):
            raise UnusableAnswerError(cause)
        return self._prompt.parse(completion.content)

    def _count_error(self, error: InputError) -> None:
        if isinstance(error, TooLongError):
            self._run.count(too_long=1)
            return
        self._run.count(**{"unusable" if isinstance(error, UnusableAnswerError) else "failed": 1})
        if isinstance(error, UnusableAnswerError | RejectedError):
            self._unusable += 1
            self._last_cause = str(error)
        elif isinstance(error, UnavailableError | CacheError):
            self._unavailable += 1
            self._last_cause = str(error)
