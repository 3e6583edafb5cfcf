"""The client with which a team takes part in a shared task.

After a failed request, it is unknown whether an answer arrived. The client uses its journal to make
sure that no round is skipped. It sends such an answer again, and a server that has it refuses it.
"""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from monitor.competitions import protocol
from monitor.competitions.contexts import ContextTracker
from monitor.competitions.journal import Journal
from monitor.competitions.threads import ThreadRounds, has_threads
from monitor.config.editions import Edition
from monitor.plugin_api.errors import InputError, fail_on
from monitor.plugin_api.readers import Histories
from monitor.replay.predictions import Prediction, gives_classes, prediction_of
from monitor.replay.run import Run

RETRY_DELAYS = (1, 2, 5, 10, 20, 30, 60, 60, 120)  # seconds to wait after consecutive failures
_ALREADY_SENT = re.compile(r"\balready\b|\bduplicate", re.IGNORECASE)
_REPLY = Path("the server's reply")


class _RefusedError(InputError):
    """A 400 or 409, with which servers refuse both an invalid answer and a repeated one."""


class _TransientError(Exception):
    """A failure that is worth retrying."""


@dataclass
class Client:
    http: httpx.Client
    token: str
    trial: bool
    edition: Edition
    subtasks: Sequence[str]
    runs: Sequence[Run]  # by run number; the same `Run` may appear more than once
    journal: Journal
    emissions: Callable[[], dict[str, Any]]
    log: Callable[[str], None]
    thread_rounds: ThreadRounds
    _current_users: list[str] = field(default_factory=list)  # the users of the latest round
    _failures: int = 0  # the number of failures since an answer was last accepted
    _first_number: int = 1  # the server's number for the first round
    # The answers that count as sent only because their repeat was refused, with the refusal.
    _doubtful: dict[str, _RefusedError] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.contexts = {run: ContextTracker(self.edition.contexts) for run in self.runs}
        for run, tracker in self.contexts.items() if self.edition.contexts else ():
            run.on_step = tracker.add

    def play(self) -> None:
        """Replay the rounds in the journal, then answer the server's rounds until none is left."""
        for number in range(1, self.journal.round + 1):
            self._process_round(self._read_round(number))
        while True:
            try:
                if not self._play_round():
                    return
            except _TransientError as error:
                if self._failures == len(RETRY_DELAYS):
                    raise InputError(f"{error}; run the same command to resume") from None
                pause, self._failures = RETRY_DELAYS[self._failures], self._failures + 1
                self.log(f"{error}; trying again in {pause} s")
                time.sleep(pause)

    def predictions(self, run: Run) -> dict[str, Prediction]:
        with_classes = {"class", "shares"} & {self.edition.subtasks[one] for one in self.subtasks}
        classes = self.edition.labels if with_classes else ()
        if (
            classes
            and any(o.views for o in run.outcomes)
            and not gives_classes(run.outcomes, classes)
        ):
            raise InputError(
                f"no detector gives the classes {', '.join(classes)}; train one on them"
            )
        return {o.user: prediction_of(o, classes, self.edition.ranked_after) for o in run.outcomes}

    def _play_round(self) -> bool:
        """Fetch and answer one round. Return False when there are no more rounds.

        In editions where a fetch ends the round, any unsent answers must be sent first. In the
        others, the fetch shows which round still needs answers.
        """
        if not self.edition.waits:
            self._send_answers()
        items = self._request("GET", self.edition.read, self.subtasks[0])
        if items == []:
            return False
        number = protocol.round_number(items, _REPLY)
        if has_threads(items) and not self.journal.round and number == 2:
            self._first_number = 2  # the organisers do not say whether threads count from 0 or 1
        number -= self._first_number - 1
        if number == self.journal.round + 1:
            self.journal.write_next_round(items)
            users = self._read_round(number)  # one that cannot be read is fetched again on resume
            self.journal.start_next_round()
            self._doubtful.clear()
            self.log(f"round {number}: {len(users):,} users")
            self._process_round(users)
            if number == 1:
                self._warn_of_missing_contexts()
        elif number != self.journal.round:
            raise InputError(
                f"the server is at round {number}, but {self.journal.round} rounds are kept in "
                "--out; resume with the folder that the run began in"
            )
        if not self._send_answers():
            self._raise_doubtful()
            raise _TransientError(f"the server stays at round {number}, and may await further runs")
        return True

    def _raise_doubtful(self) -> None:
        """The round goes on, so a refusal that was taken for "already sent" was a real one."""
        for entry in self._doubtful:
            self.journal.forget(entry)
        for refusal in self._doubtful.values():
            raise refusal

    def _read_round(self, number: int) -> Histories:
        items, file = self.journal.items(number), self.journal.file(number)
        if number == 1:
            self._first_number = protocol.round_number(items, file)
        if has_threads(items):
            return self.thread_rounds.read(file)
        return protocol.read_round(items, file)

    def _process_round(self, users: Histories) -> None:
        self._current_users = list(users)
        for run in dict.fromkeys(self.runs):
            run.feed(users)
            fail_on(run.failures)

    def _warn_of_missing_contexts(self) -> None:
        for run, tracker in self.contexts.items():
            if self.edition.contexts and not tracker.has_signals:
                self.log(
                    f"run {self.runs.index(run)}: no detector has a signal named "
                    f"{', '.join(self.edition.contexts)}, so every context is sent as none"
                )

    def _send_answers(self) -> bool:
        """Send the current round's unsent answers, and return whether there were any."""
        unsent = [
            (f"{subtask} {number}", subtask, number)
            for subtask in self.subtasks
            for number in range(len(self.runs))
            if self.journal.round and not self.journal.is_sent(f"{subtask} {number}")
        ]
        if not unsent:
            return False
        emissions, predictions = (
            self.emissions(),
            {run: self.predictions(run) for run in set(self.runs)},
        )
        for entry, subtask, number in unsent:
            run, answer = self.runs[number], self.edition.subtasks[subtask]
            users = run.by_user if self.edition.is_erisk else self._current_users
            own, scores = (
                {u: predictions[run][u] for u in users},
                {u: run.by_user[u].score for u in users},
            )
            contexts = {user: self.contexts[run].of(user) for user in users}
            body = protocol.submission(self.edition, answer, own, scores, emissions, contexts)
            self._submit(entry, subtask, number, body)
            self.journal.add_sent(entry, emissions)
            self._failures = 0
        return True

    def _submit(self, entry: str, subtask: str, run: int, body: Any) -> None:
        """Send an answer, and return if the server has it, from this or an earlier attempt."""
        may_have_arrived = self.journal.was_attempted(entry)
        self.journal.add_attempt(entry)
        try:
            self._request("POST", self.edition.submit, subtask, run, body)
        except _RefusedError as refusal:
            if not _ALREADY_SENT.search(str(refusal)):
                if not may_have_arrived:
                    self.journal.forget(entry)
                    raise
                self._doubtful[entry] = refusal
            self.log(f"run {run}: {refusal}; taking this to mean that it has the answer")

    def _request(
        self, method: str, template: str, subtask: str, run: int = 0, body: Any = None
    ) -> Any:
        token = quote(self.token, safe="")
        path = self.edition.address(template, subtask, "_trial" * self.trial, token, str(run))
        try:
            reply = self.http.request(method, path, json=body)
        except httpx.HTTPError as error:  # its message may contain the token
            raise _TransientError(f"no answer from the server ({type(error).__name__})") from None
        if reply.status_code in (408, 429) or reply.is_server_error:
            raise _TransientError(f"the server answered {reply.status_code}")
        if not reply.is_success:
            detail = ascii(reply.text.replace(token, "TOKEN").replace(self.token, "TOKEN")[:300])
            kind = _RefusedError if reply.status_code in (400, 409) else InputError
            raise kind(f"the server refused a {method} with {reply.status_code}: {detail}")
        try:
            return reply.json() if method == "GET" else None
        except (ValueError, RecursionError):
            raise _TransientError("the server's reply is not JSON") from None
