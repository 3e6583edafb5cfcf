"""A chat-completions endpoint on loopback that checks requests as strictly as OpenAI's API does.

It runs in a thread, so that a test can call a blocking command while it serves.
"""

import asyncio
import json
import threading

from aiohttp import web

from tests.support.fake_server import FakeServer

API_KEY = "sk-test-0123456789abcdef"
MODEL = "fake-model"
PARAMETERS = {
    "model",
    "messages",
    "max_completion_tokens",
    "temperature",
    "seed",
    "response_format",
}


def error(status, message, code=None, param=None, headers=None):
    body = {"message": message, "type": "invalid_request_error", "param": param, "code": code}
    return web.json_response({"error": body}, status=status, headers=headers)


def completion(content, finish_reason="stop", refusal=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    return web.json_response(
        {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 0,
            "model": MODEL,
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
        }
    )


def texts_of(body):
    return json.loads(body["messages"][-1]["content"])["messages"]


class FakeOpenAI(FakeServer):
    """Scores 0.95 if any text has the word "hopeless", and quotes the last text as its rationale.

    `faults` maps a word to an iterator of functions. While it lasts, a request whose last text has
    that word gets the response of the next function, which may be async and gets the request.
    """

    def __init__(self, key=API_KEY, context_chars=1_000_000, seconds=0):
        self.key, self.context_chars, self.seconds = key, context_chars, seconds
        self.faults = {}
        self.bodies, self.authorizations = [], []
        self.most_at_once = self._at_once = 0

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self.__aenter__(), self._loop).result()
        self.base_url = f"{self.url}/v1"
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self.__aexit__(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def asked(self):
        """The texts of each request so far."""
        return list(map(texts_of, self.bodies))

    def application(self):
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._complete)
        return app

    async def _complete(self, request):
        self.bodies.append(body := await request.json())
        self.authorizations.append(given := request.headers.get("Authorization"))
        if self.key and given != f"Bearer {self.key}":
            return error(401, f"Incorrect API key provided: {given}", "invalid_api_key")
        if (rejection := self._rejection(body)) is not None:
            return rejection
        self._at_once += 1
        self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            await asyncio.sleep(self.seconds)
        finally:
            self._at_once -= 1
        for word, faults in self.faults.items():
            if word in texts_of(body)[-1] and (fault := next(faults, None)):
                response = fault(request)
                return await response if asyncio.iscoroutine(response) else response
        return completion(json.dumps(self._answer(body)))

    def _rejection(self, body):
        if unknown := body.keys() - PARAMETERS:
            return error(400, "Unknown parameter.", "unknown_parameter", min(unknown))
        if body["model"] != MODEL:
            return error(404, "The model does not exist.", "model_not_found")
        text = "".join(message["content"] for message in body["messages"])
        wanted = body.get("response_format", {"type": "text"})
        if wanted["type"] == "json_object" and "json" not in text.lower():
            return error(400, "'messages' must contain the word 'json'.", param="messages")
        if wanted["type"] == "json_schema":
            schema = wanted["json_schema"]["schema"]
            is_closed = schema.get("additionalProperties") is False
            if not is_closed or set(schema["required"]) != schema["properties"].keys():
                return error(400, "Invalid schema for response_format.", param="response_format")
        if len(text) > self.context_chars:
            message = "This model's maximum context length is exceeded."
            return error(400, message, "context_length_exceeded", "messages")
        return None

    def _answer(self, body):
        texts = texts_of(body)
        has_signs = any("hopeless" in text for text in texts)
        answer = {"rationale": f"They wrote: {texts[-1]}", "score": 0.95 if has_signs else 0.05}
        if not (wanted := body.get("response_format", {}).get("json_schema")):
            return answer
        fields = wanted["schema"]["properties"]
        if "label" in fields:
            answer["label"] = fields["label"]["enum"][-1 if has_signs else 0]
        return {name: answer[name] for name in fields}
