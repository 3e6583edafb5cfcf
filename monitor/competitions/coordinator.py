"""The organisers' side of a shared task: the current round, and every run's answers so far."""

from dataclasses import replace
from typing import Any

from monitor.competitions import protocol
from monitor.competitions.contexts import Contexts, context_metrics
from monitor.config.editions import Edition
from monitor.files.gold import Gold
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.readers import Histories
from monitor.replay.metrics import Metrics, measure
from monitor.replay.predictions import Prediction

Entry = tuple[str, int]  # a subtask and a run


class RoundCoordinator:
    """Hands out a corpus round by round, collects the answers, and scores them."""

    def __init__(
        self,
        users: Histories,
        gold: Gold,
        edition: Edition,
        runs: int,
        gold_contexts: Contexts | None = None,
    ) -> None:
        self._users, self._gold, self._edition, self._runs = users, gold, edition, runs
        self.round, self.rounds = 1, max(map(len, users.values()))
        self._round_read = 1  # the latest round that the team has fetched
        self._gold_contexts = gold_contexts
        self._contexts: dict[Entry, dict[str, set[str]]] = {}  # those given at the first alert
        self._round_answers: dict[Entry, dict[str, Prediction]] = {}
        self._predictions: dict[Entry, dict[str, Prediction]] = {}
        self._rounds_answered: dict[Entry, int] = {}

    @property
    def is_over(self) -> bool:
        return self.round > self.rounds

    def read(self) -> list[dict[str, Any]]:
        if self._round_answers and not self._edition.waits:
            self._advance()
        self._round_read = self.round
        return [
            protocol.message(self._edition, self.round, place, rows[self.round - 1])
            for place, rows in enumerate(self._users.values(), 1)
            if len(rows) >= self.round
        ]

    def submit(self, subtask: str, run: int, body: Any) -> None:
        if self.is_over:
            raise InputError("the last round is over: every answer has already been sent")
        if not 0 <= run < self._runs:
            raise InputError(f"the runs are 0 to {self._runs - 1}")
        # The repeat of a round's last answer must not pass for an answer to the next round.
        if (subtask, run) in self._round_answers or self._round_read < self.round:
            raise InputError(f"run {run} has already sent an answer for round {self._round_read}")
        predictions = protocol.read_submission(
            self._edition, self._edition.subtasks[subtask], body, self.round
        )
        everyone = self._edition.is_erisk
        expected = {u for u, rows in self._users.items() if everyone or len(rows) >= self.round}
        for cause, users in (
            ("lacks", expected - predictions.keys()),
            ("has unknown", predictions.keys() - self._users.keys()),
        ):
            if users:
                raise InputError(
                    f"round {self.round} {cause} users: {', '.join(map(ascii, sorted(users)[:10]))}"
                )
        for user, contexts in protocol.read_contexts(self._edition, body).items():
            if predictions[user].alert:
                self._contexts.setdefault((subtask, run), {}).setdefault(user, contexts)
        self._round_answers[subtask, run] = predictions
        subtasks_started = {own for own, _ in (*self._round_answers, *self._predictions)}
        if self._edition.waits and len(self._round_answers) == len(subtasks_started) * self._runs:
            self._advance()

    def results(self) -> dict[str, Metrics]:
        """Return each run's metrics for the rounds so far."""
        several = len(self._edition.subtasks) > 1
        return {
            f"subtask {subtask}, " * several + f"run {run}": {
                **measure(
                    dict.fromkeys(self._users, Prediction(False, 0)) | predictions,
                    self._gold,
                    self._edition,
                ),
                **self._context_metrics((subtask, run)),
                "rounds_missed": self.round - 1 - self._rounds_answered[subtask, run],
            }
            for (subtask, run), predictions in sorted(self._predictions.items())
        }

    def _context_metrics(self, entry: Entry) -> Metrics:
        if self._gold_contexts is None:
            return {}
        given = self._contexts.get(entry, {})
        return context_metrics(given, self._gold_contexts, self._edition.contexts)

    def _advance(self) -> None:
        for entry, answers in self._round_answers.items():
            self._rounds_answered[entry] = self._rounds_answered.get(entry, 0) + 1
            predictions = self._predictions.setdefault(entry, {})
            for user, prediction in answers.items():
                predictions[user] = self._merged(
                    predictions.get(user), prediction, len(self._users[user])
                )
        self._round_answers = {}
        self.round += 1

    def _merged(
        self, before: Prediction | None, prediction: Prediction, messages: int
    ) -> Prediction:
        """Merge in a new answer. The first alert and its class are final, unlike the scores."""
        later = [count for count in self._edition.ranked_after if count >= self.round]
        ranks = dict.fromkeys(later, prediction.estimate) if prediction.estimate is not None else {}
        prediction = replace(
            prediction,
            at_message=min(self.round, messages),
            ranks={**(before.ranks if before else {}), **ranks},
        )
        if before and before.alert:
            return replace(prediction, alert=True, at_message=before.at_message, label=before.label)
        return prediction
