"""One worker process: starting it, sending it requests with a deadline, and ending it."""

import os
import pickle
import queue
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

from monitor.engine.child import Failure, Update
from monitor.engine.cpu import WorkClock, thread_settings

SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class WorkerLost(Failure):
    """A failure after which the worker process must be replaced."""


class WorkerProcess:
    """A process that runs `monitor.engine.child`.

    A thread serves each pipe, so that a frozen process cannot block the caller past its deadline.
    """

    def __init__(self, pid: int, requests: IO[bytes], replies: IO[bytes]) -> None:
        self.pid = pid
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._ended = threading.Event()
        threading.Thread(target=self._send, args=(requests,), daemon=True).start()
        threading.Thread(target=self._receive, args=(replies,), daemon=True).start()

    @property
    def has_ended(self) -> bool:
        return self._ended.is_set()

    def request(
        self,
        request: tuple[Any, ...],
        seconds: float,
        on_update: Callable[[Update], None] = lambda _: None,
    ) -> Any:
        """Return the reply, or `WorkerLost` after a crash or once the deadline has passed."""
        clock = WorkClock(self.pid, time.monotonic())
        self._requests.put(pickle.dumps(request))
        while True:
            with suppress(queue.Empty):
                reply = self._replies.get(timeout=min(seconds, SAMPLE_SECONDS))
                if not isinstance(reply, Update):
                    return reply
                on_update(reply)
                if reply.more_seconds:
                    seconds = max(seconds, clock.sample() + reply.more_seconds)
            if clock.sample() >= seconds and self._replies.empty():
                return WorkerLost("missed its deadline")

    def kill(self) -> None:
        if not self.has_ended:  # otherwise its id may belong to another process by now
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
        self._requests.put(b"")
        self._replies.put(WorkerLost("crashed the worker"))

    def _send(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while request := self._requests.get():
                pipe.write(request)
                pipe.flush()

    def _receive(self, pipe: IO[bytes]) -> None:
        with pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._replies.put(pickle.load(pipe))
        self._ended.set()
        self._replies.put(WorkerLost("crashed the worker"))


class FreshProcess(WorkerProcess):
    """A new interpreter, which has loaded nothing yet."""

    def __init__(self, low_priority: bool) -> None:
        # The service's tokens are removed from the environment, because no detector needs them.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("MONITOR_")}
        environment |= thread_settings() | ({"OMP_NUM_THREADS": "1"} if low_priority else {})
        self._pipes_for_forks, other_end = socket.socketpair()
        # `multiprocessing` is avoided because it would import the caller's script a second time.
        code = f"from monitor.engine.child import main; main({other_end.fileno()}, {low_priority})"
        with other_end:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-c", code],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=[other_end.fileno()],
                env=environment | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONHASHSEED": "0"},
                start_new_session=True,  # only the parent process handles Ctrl-C
            )
        assert self._child.stdin and self._child.stdout
        super().__init__(self._child.pid, self._child.stdin, self._child.stdout)

    @property
    def has_ended(self) -> bool:
        return self._child.poll() is not None

    def fork(self, seconds: float) -> WorkerProcess | Failure:
        """Return a low-priority copy of this process, which shares its plugins and its memory."""
        (their_input, requests), (replies, their_output) = os.pipe(), os.pipe()
        with suppress(OSError):  # then this process has ended, and the request says so
            socket.send_fds(self._pipes_for_forks, [b"."], [their_input, their_output])
        os.close(their_input)
        os.close(their_output)
        pid = self.request(("fork",), seconds)
        if isinstance(pid, Failure):
            os.close(requests)
            os.close(replies)
            return pid
        return WorkerProcess(pid, os.fdopen(requests, "wb"), os.fdopen(replies, "rb"))

    def kill(self) -> None:
        super().kill()
        self._child.wait()
        self._pipes_for_forks.close()
