"""The client with which a team takes part in a shared task.

After a failed request, it is unknown whether an answer arrived. The client uses its journal to make
sure that no round is skipped.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from monitor.competitions import protocol
from monitor.competitions.journal import Journal
from monitor.config.editions import Edition
from monitor.plugin_api.errors import InputError, fail_on
from monitor.plugin_api.readers import Histories
from monitor.replay.predictions import Prediction, gives_classes, prediction_of
from monitor.replay.run import Run

RETRY_DELAYS = (1, 2, 5, 10, 20, 30, 60, 60, 120)  # seconds to wait after consecutive failures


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
    _current_users: list[str] = field(default_factory=list)  # the users of the latest round
    _failures: int = 0  # the number of failures since an answer was last accepted

    def play(self) -> None:
        """Replay the rounds in the journal, then answer the server's rounds until none is left."""
        for users in self.journal.rounds():
            self._process_round(users)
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
        number, users = protocol.read_round(items, Path("the server's reply"))
        if number == self.journal.round + 1:
            self.journal.add_round(items)
            self.log(f"round {number}: {len(users):,} users")
            self._process_round(users)
        elif number != self.journal.round:
            raise InputError(
                f"the server is at round {number}, but {self.journal.round} rounds are kept in "
                "--out; resume with the folder that the run began in"
            )
        if not self._send_answers():
            raise _TransientError(f"the server stays at round {number}, and may await further runs")
        return True

    def _process_round(self, users: Histories) -> None:
        self._current_users = list(users)
        for run in dict.fromkeys(self.runs):
            run.feed(users)
            fail_on(run.failures)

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
            users = run.by_user if self.edition.protocol == "erisk" else self._current_users
            own, scores = (
                {u: predictions[run][u] for u in users},
                {u: run.by_user[u].score for u in users},
            )
            body = protocol.submission(self.edition, answer, own, scores, emissions)
            self._request("POST", self.edition.submit, subtask, number, body)
            self.journal.add_sent(entry, emissions)
            self._failures = 0
        return True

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
            raise InputError(f"the server refused a {method} with {reply.status_code}: {detail}")
        try:
            return reply.json() if method == "GET" else None
        except (ValueError, RecursionError):
            raise _TransientError("the server's reply is not JSON") from None
