"""A team's side. A failure leaves in doubt whether an answer arrived, and no round is skipped."""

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
from monitor.replay.predictions import Prediction, gives, prediction_of
from monitor.replay.run import Run

PAUSES = (1, 2, 5, 10, 20, 30, 60, 60, 120)  # seconds, after failures in a row


class _TransientError(Exception):
    """Worth trying again."""


@dataclass
class Client:
    http: httpx.Client
    token: str
    trial: bool
    edition: Edition
    subtasks: Sequence[str]
    runs: Sequence[Run]  # by number; one may stand for several
    journal: Journal
    emissions: Callable[[], dict[str, Any]]
    say: Callable[[str], None]
    _present: list[str] = field(default_factory=list)  # the users of the latest round
    _failures: int = 0  # since an answer was last taken

    def play(self) -> None:
        for users in self.journal.rounds():
            self._take(users)
        while True:
            try:
                if not self._turn():
                    return
            except _TransientError as error:
                if self._failures == len(PAUSES):
                    raise InputError(f"{error}; run the same command to resume") from None
                pause, self._failures = PAUSES[self._failures], self._failures + 1
                self.say(f"{error}; trying again in {pause} s")
                time.sleep(pause)

    def predictions(self, run: Run) -> dict[str, Prediction]:
        with_classes = {"class", "shares"} & {self.edition.subtasks[one] for one in self.subtasks}
        classes = self.edition.labels if with_classes else ()
        if classes and any(o.views for o in run.outcomes) and not gives(run.outcomes, classes):
            raise InputError(
                f"no detector gives the classes {', '.join(classes)}; train one on them"
            )
        return {o.user: prediction_of(o, classes, self.edition.ranked_after) for o in run.outcomes}

    def _turn(self) -> bool:
        """Where a read ends the round, what is owed goes first; elsewhere a read shows what is."""
        if not self.edition.waits:
            self._answer()
        items = self._request("GET", self.edition.read, self.subtasks[0])
        if items == []:
            return False
        number, users = protocol.read_round(items, Path("the server's reply"))
        if number == self.journal.round + 1:
            self.journal.add_round(items)
            self.say(f"round {number}: {len(users):,} users")
            self._take(users)
        elif number != self.journal.round:
            raise InputError(
                f"the server is at round {number}, but {self.journal.round} rounds are kept in "
                "--out; resume with the folder that the run began in"
            )
        if not self._answer():
            raise _TransientError(f"the server stays at round {number}, and may await further runs")
        return True

    def _take(self, users: Histories) -> None:
        self._present = list(users)
        for run in dict.fromkeys(self.runs):
            run.feed(users)
            fail_on(run.failures)

    def _answer(self) -> bool:
        """Whether any answer was owed."""
        owed = [
            (f"{subtask} {number}", subtask, number)
            for subtask in self.subtasks
            for number in range(len(self.runs))
            if self.journal.round and not self.journal.is_sent(f"{subtask} {number}")
        ]
        if not owed:
            return False
        emissions, predictions = (
            self.emissions(),
            {run: self.predictions(run) for run in set(self.runs)},
        )
        for entry, subtask, number in owed:
            run, answer = self.runs[number], self.edition.subtasks[subtask]
            users = run.by_user if self.edition.protocol == "erisk" else self._present
            own, scores = (
                {u: predictions[run][u] for u in users},
                {u: run.by_user[u].score for u in users},
            )
            body = protocol.submission(self.edition, answer, own, scores, emissions)
            self._request("POST", self.edition.submit, subtask, number, body)
            self.journal.add_sent(entry, emissions)
            self._failures = 0
        return True

    def _request(self, method: str, form: str, subtask: str, run: int = 0, body: Any = None) -> Any:
        token = quote(self.token, safe="")
        path = self.edition.address(form, subtask, "_trial" * self.trial, token, str(run))
        try:
            reply = self.http.request(method, path, json=body)
        except httpx.HTTPError as error:  # its own words may hold the token
            raise _TransientError(f"no answer from the server ({type(error).__name__})") from None
        if reply.status_code in (408, 429) or reply.is_server_error:
            raise _TransientError(f"the server answered {reply.status_code}")
        if not reply.is_success:
            words = ascii(reply.text.replace(token, "TOKEN").replace(self.token, "TOKEN")[:300])
            raise InputError(f"the server refused a {method} with {reply.status_code}: {words}")
        try:
            return reply.json() if method == "GET" else None
        except (ValueError, RecursionError):
            raise _TransientError("the server's reply is not JSON") from None
