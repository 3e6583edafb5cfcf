"""A real OpenAI-compatible server on loopback: `transformers serve` with a very small model.

The model is too small to detect anything, and this server ignores `response_format`. With two
examples and no rationale, it does answer in the right form.
"""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import tomlkit

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT_TOKENS = 400
START_SECONDS = 900  # the first start downloads the model
PROMPT = "Rate the writer's signs of depression."
EXAMPLES = "text,score\nSee you at the match,0.1\nI feel hopeless,0.9\n"


@contextmanager
def served(folder):
    """Yield its `base_url`, `settings` for the `llm` detector, and the same as a `toml` table.

    A start costs about ten seconds of processor time, and a call more than one.
    """
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", MODEL]
    command += ["--host", "127.0.0.1", "--port", str(port), "--max-model-len", str(CONTEXT_TOKENS)]
    command += ["--device", "cpu", "--dtype", "float32"]
    (folder / "prompt.md").write_text(PROMPT)
    (folder / "examples.csv").write_text(EXAMPLES)
    settings = {
        "base_url": f"http://127.0.0.1:{port}/v1",
        "model": MODEL,
        "prompt": str(folder / "prompt.md"),
        "examples": str(folder / "examples.csv"),
        "rationale": False,
        "max_tokens": 20,
    }
    with (log := folder / "server.log").open("wb") as output:
        # It starts a further process for the model, so the whole group is ended.
        server = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
    try:
        _wait_until_ready(server, f"http://127.0.0.1:{port}/health", log)
        toml = tomlkit.dumps({"plugins": {"llm": settings}})
        yield SimpleNamespace(base_url=settings["base_url"], settings=settings, toml=toml, log=log)
    finally:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def _wait_until_ready(server, url, log):
    end = time.monotonic() + START_SECONDS
    with httpx.Client() as client:
        while server.poll() is None and time.monotonic() < end:
            try:
                if client.get(url).is_success:
                    return
            except httpx.TransportError:
                pass
            time.sleep(0.2)
    raise RuntimeError(f"transformers serve did not start:\n{log.read_text()}")
