"""Sends one request through the official client, which also does the retries.

An endpoint's error messages can quote the request or the key, so none of them is passed on.
"""

import asyncio
import os
import re

import openai
from pydantic import BaseModel, Field, ValidationError

from monitor import InputError, RunContext
from monitor_llm.cache import Completion
from monitor_llm.prompt import Request
from monitor_llm.settings import LanguageModelSettings

LONGEST_PAUSE_SECONDS = 120  # The client does not wait for a longer Retry-After.
DEADLINE_MARGIN_SECONDS = 30
# There is no standard code for this. These cover OpenAI, llama.cpp, vLLM and transformers.
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|model takes at most|prompt is too long", re.IGNORECASE
)
_FILTER_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
_ERROR_CODE = re.compile(r"[a-z_.]{1,40}")
_ADVICE = {
    400: "check model, response_format, temperature and parameters",
    401: "check the key that api_key_variable names",
    404: "check base_url and model",
    429: "lower concurrency, or check your quota",
}


class TooLongError(InputError):
    """The request does not fit into the model's context."""


class RejectedError(InputError):
    """The endpoint does not accept this request. It may accept others."""


class UnavailableError(InputError):
    """The endpoint gave no answer, for a reason that does not depend on the text."""


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Response(BaseModel):
    """The parts of a chat completion that are used. The client itself checks nothing."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class Endpoint:
    def __init__(self, settings: LanguageModelSettings, run: RunContext) -> None:
        self._run = run
        self._key = _api_key(settings.api_key_variable)
        attempts = settings.retries + 1
        self._seconds = (
            attempts * settings.timeout_seconds + settings.retries * LONGEST_PAUSE_SECONDS
        )

        async def count_request(_: object) -> None:
            run.count(requests=1)

        self._client = openai.AsyncOpenAI(
            base_url=settings.base_url,
            api_key=self._key,
            max_retries=settings.retries,
            timeout=settings.timeout_seconds,
            # A redirect would send the text to an address that the user did not name.
            http_client=openai.DefaultAsyncHttpxClient(
                follow_redirects=False, event_hooks={"request": [count_request]}
            ),
        )

    async def complete(self, request: Request) -> Completion:
        self._run.extend_deadline(self._seconds + DEADLINE_MARGIN_SECONDS)
        try:
            # The client's own timeout never ends a response that keeps sending blank lines.
            async with asyncio.timeout(self._seconds):
                raw = await self._client.chat.completions.with_raw_response.create(
                    model=request["model"], messages=request["messages"], extra_body=request
                )
            response = _Response.model_validate_json(raw.content)
        except (TimeoutError, openai.APITimeoutError):
            raise UnavailableError("the endpoint did not answer within timeout_seconds") from None
        except openai.APIConnectionError:
            raise UnavailableError(
                "the connection to the endpoint failed; check base_url"
            ) from None
        except openai.APIStatusError as error:
            if error.code in _FILTER_CODES:
                return Completion("", "content_filter")
            raise self._error_for(error) from None
        except ValidationError:
            raise UnavailableError("the response is no chat completion; check base_url") from None
        choice, usage = response.choices[0], response.usage or _Usage()
        return Completion(
            choice.message.refusal or choice.message.content or "",
            "refusal" if choice.message.refusal else choice.finish_reason or "stop",
            usage.prompt_tokens or 0,
            usage.completion_tokens or 0,
        )

    def _error_for(self, error: openai.APIStatusError) -> InputError:
        status = error.status_code
        if status == 413 or (status in (400, 422) and _TOO_LONG.search(error.response.text)):
            return TooLongError("the prompt leaves no room for text in the model's context")
        codes = [
            code
            for code in (error.code, error.param)
            if isinstance(code, str) and _ERROR_CODE.fullmatch(code) and self._key not in code
        ]
        cause = f"the endpoint answered {status}" + f" ({', '.join(codes)})" * bool(codes)
        kind = RejectedError if status in (400, 403, 422) else UnavailableError
        return kind(f"{cause}; {_ADVICE[status]}" if status in _ADVICE else cause)


def _api_key(variable: str | None) -> str:
    if variable is None:
        return "no-key"  # Without a value, the client would send OPENAI_API_KEY to any endpoint.
    key = os.environ.get(variable, "").strip()
    if not key:
        raise InputError("the environment variable that api_key_variable names is not set")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} has characters that a key cannot have")
    return key
