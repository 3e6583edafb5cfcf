"""The messages between a team and the organisers' server, for MentalRiskES and for eRisk."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from monitor.config.editions import Answer, Edition
from monitor.files.cells import class_key
from monitor.files.table import Record
from monitor.files.times import read_time
from monitor.plugin_api.errors import InputError, explain
from monitor.plugin_api.readers import Histories, Row
from monitor.replay.corpus import checked_row
from monitor.replay.predictions import Prediction

TOTALS = ("duration", "emissions", "cpu_energy", "gpu_energy", "ram_energy", "energy_consumed")
MACHINE = ("cpu_count", "gpu_count", "cpu_model", "gpu_model", "ram_total_size")

_Share = Annotated[float, Field(ge=0, le=1)]
_ANSWERS: dict[Answer, TypeAdapter[Any]] = {
    "alert": TypeAdapter(dict[str, Literal[0, 1, "0", "1"]]),
    "estimate": TypeAdapter(dict[str, _Share]),
    "class": TypeAdapter(dict[str, str]),
    "shares": TypeAdapter(dict[str, dict[str, _Share]]),
}


class _Message(BaseModel, coerce_numbers_to_str=True):
    nick: str
    round: int | None = None
    number: int | None = None
    date: str | None = None
    title: Any = None
    content: Any = None
    message: Any = None


class _Decision(BaseModel, coerce_numbers_to_str=True):
    nick: str
    decision: Literal[0, 1, "0", "1"]
    score: float = Field(allow_inf_nan=False)


def message(edition: Edition, number: int, place: int, row: Row) -> dict[str, Any]:
    """Build one message of a round. `number` is the round and `place` the user, both from 1."""
    own = number * 10**7 + place
    if edition.protocol == "erisk":
        date = f"{row.time:%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "+0000" if row.time else ""
        written = {"title": "", "content": row.text, "date": date}
        return {"id": own, "number": number - 1, "nick": row.user, "redditor": place} | written
    date = f"{row.time:%Y-%m-%d %H:%M:%S}" if row.time else ""
    return {"id_message": own, "nick": row.user, "round": number, "message": row.text, "date": date}


def read_round(items: Any, source: Path) -> tuple[int, Histories]:
    """Parse a round, and return its number (counted from 1) and its messages."""
    try:
        messages = TypeAdapter(list[_Message]).validate_python(items)
    except ValidationError as error:
        raise InputError(f"{source}: not a round: {explain(error)}") from None
    numbers = {m.round if m.number is None else m.number + 1 for m in messages}
    if len(numbers) != 1 or (number := numbers.pop()) is None:
        raise InputError(f"{source}: its messages do not name one round")
    users: Histories = {}
    for place, one in enumerate(messages, 1):
        time = read_time(Record(source, place, {"time": one.date or ""}, "message"))
        # NaN stands for an empty message. It is the only value for which `p == p` is false.
        parts = (
            str(p).strip()
            for p in (one.title, one.content, one.message)
            if p is not None and p == p
        )
        users.setdefault(one.nick, []).append(
            checked_row(Row(one.nick, time, "\n".join(parts).strip()))
        )
    return number, users


def submission(
    edition: Edition,
    answer: Answer,
    predictions: Mapping[str, Prediction],
    scores: Mapping[str, float],
    emissions: Mapping[str, object],
) -> Any:
    """Build the request body that submits one run's answers for a round."""
    if edition.protocol == "erisk":
        return [
            {"nick": u, "decision": int(c.alert), "score": scores[u]}
            for u, c in predictions.items()
        ]
    answers = {
        user: {"alert": int(c.alert), "estimate": c.estimate, "class": c.label, "shares": c.shares}[
            answer
        ]
        for user, c in predictions.items()
    }
    return [json.dumps({"predictions": answers, "emissions": emissions})]


def read_submission(edition: Edition, answer: Answer, body: Any, at: int) -> dict[str, Prediction]:
    """Parse a submission into a prediction for each user. eRisk's score goes in `estimate`."""
    try:
        if edition.protocol == "erisk":
            decisions = TypeAdapter(list[_Decision]).validate_python(body)
            return {
                d.nick: Prediction(bool(int(d.decision)), at, estimate=d.score) for d in decisions
            }
        if not (isinstance(body, list) and len(body) == 1 and isinstance(body[0], str)):
            raise InputError("the body must be a JSON list that holds one string, itself JSON")
        parts = TypeAdapter(dict[str, dict[str, Any]]).validate_json(body[0])
        wanted = (*TOTALS, *MACHINE, *["country_iso_code"] * edition.waits)
        if missing := [name for name in wanted if name not in parts.get("emissions", {})]:
            raise InputError(f"emissions lacks {', '.join(missing)}")
        given = _ANSWERS[answer].validate_python(parts.get("predictions"))
    except ValidationError as error:
        raise InputError(explain(error)) from None
    return {user: _prediction(answer, value, edition.labels, at) for user, value in given.items()}


def _prediction(answer: Answer, value: Any, labels: Sequence[str], at: int) -> Prediction:
    if answer == "alert":
        return Prediction(bool(int(value)), at)
    if answer == "estimate":
        return Prediction(value >= 0.5, at, estimate=value)
    keys = list(map(class_key, labels))
    if answer == "class":
        # In 2024's second task, contexts follow the class. They are not scored here.
        if (key := class_key(value.partition("#")[0])) not in keys:
            raise InputError(f"a prediction must be one of {', '.join(labels)}")
        return Prediction(key != keys[0], at, label=key)
    shares = {class_key(name): share for name, share in value.items()}
    if shares.keys() != set(keys):
        raise InputError(f"a prediction must have a share for each of {', '.join(labels)}")
    return Prediction(shares[keys[0]] <= 0.5, at, shares=shares)
