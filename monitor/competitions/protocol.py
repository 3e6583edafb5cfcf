"""The messages between a team and the organisers' server, for MentalRiskES and for eRisk."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from monitor.competitions import contexts
from monitor.competitions.threads import thread_item
from monitor.config.editions import Answer, Edition
from monitor.files.cells import class_key
from monitor.files.table import Record
from monitor.files.times import read_time
from monitor.plugin_api.errors import InputError, explain
from monitor.plugin_api.readers import Histories, Row
from monitor.replay.corpus import checked_row
from monitor.replay.emissions import MACHINE, TOTALS
from monitor.replay.predictions import Prediction

_Model = TypeVar("_Model", bound=BaseModel)
_Share = Annotated[float, Field(ge=0, le=1)]
_ANSWERS: dict[Answer, TypeAdapter[Any]] = {
    "alert": TypeAdapter(dict[str, Literal[0, 1, "0", "1"]]),
    "estimate": TypeAdapter(dict[str, _Share]),
    "class": TypeAdapter(dict[str, str]),
    "shares": TypeAdapter(dict[str, dict[str, _Share]]),
}


class _Numbered(BaseModel):
    round: int | None = None  # MentalRiskES counts from 1
    number: int | None = None  # eRisk counts from 0


class _Message(BaseModel, coerce_numbers_to_str=True):
    nick: str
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
    if edition.protocol == "erisk-threads":
        return thread_item(number, place, row)
    own = number * 10**7 + place
    if edition.protocol == "erisk":
        date = f"{row.time:%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "+0000" if row.time else ""
        written = {"title": "", "content": row.text, "date": date}
        return {"id": own, "number": number - 1, "nick": row.user, "redditor": place} | written
    date = f"{row.time:%Y-%m-%d %H:%M:%S}" if row.time else ""
    return {"id_message": own, "nick": row.user, "round": number, "message": row.text, "date": date}


def _validated(model: type[_Model], items: Any, source: Path) -> list[_Model]:
    if not isinstance(items, list):
        raise InputError(f"{source}: not a round: it is not a list")
    try:
        return [model.model_validate(item) for item in items]
    except ValidationError as error:
        raise InputError(f"{source}: not a round: {explain(error)}") from None


def round_number(items: Any, source: Path) -> int:
    """Return a round's number, counted from 1."""
    numbered = _validated(_Numbered, items, source)
    numbers = {m.round if m.number is None else m.number + 1 for m in numbered}
    if len(numbers) != 1 or (number := numbers.pop()) is None:
        raise InputError(f"{source}: its messages do not name one round")
    return number


def read_round(items: Any, source: Path) -> Histories:
    """Parse a round of single messages."""
    users: Histories = {}
    for place, one in enumerate(_validated(_Message, items, source), 1):
        # NaN stands for an empty message. It is the only value for which `p != p` is true.
        title, content, text = (
            "" if p is None or p != p else str(p) for p in (one.title, one.content, one.message)
        )
        cells = {"time": one.date or "", "title": title, "text": content or text}
        record = Record(source, place, cells, "message")
        row = Row(one.nick, read_time(record), record.text)
        users.setdefault(one.nick, []).append(checked_row(row))
    return users


def submission(
    edition: Edition,
    answer: Answer,
    predictions: Mapping[str, Prediction],
    scores: Mapping[str, float],
    emissions: Mapping[str, object],
    found: contexts.Contexts,
) -> Any:
    """Build the request body that submits one run's answers for a round."""
    if edition.is_erisk:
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
    body = {"predictions": answers, "emissions": emissions}
    if edition.contexts:
        body["contexts"] = {user: contexts.joined(found[user]) for user in predictions}
    return [json.dumps(body)]


def read_submission(edition: Edition, answer: Answer, body: Any, at: int) -> dict[str, Prediction]:
    """Parse a submission into a prediction for each user. eRisk's score goes in `estimate`."""
    try:
        if edition.is_erisk:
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


def read_contexts(edition: Edition, body: Any) -> dict[str, set[str]]:
    """Parse each user's contexts from a submission that `read_submission` has accepted."""
    if not edition.contexts:
        return {}
    parts = json.loads(body[0])
    if parts.get("contexts", {}).keys() != parts["predictions"].keys():
        raise InputError("`contexts` must be beside `predictions`, with the same users")
    given = parts["contexts"].items()
    return {user: contexts.parsed(str(value), edition.contexts) for user, value in given}


def _prediction(answer: Answer, value: Any, labels: Sequence[str], at: int) -> Prediction:
    if answer == "alert":
        return Prediction(bool(int(value)), at)
    if answer == "estimate":
        return Prediction(value >= 0.5, at, estimate=value)
    keys = list(map(class_key, labels))
    if answer == "class":
        if (key := class_key(value)) not in keys:
            raise InputError(f"a prediction must be one of {', '.join(labels)}")
        return Prediction(key != keys[0], at, label=key)
    shares = {class_key(name): share for name, share in value.items()}
    if shares.keys() != set(keys):
        raise InputError(f"a prediction must have a share for each of {', '.join(labels)}")
    return Prediction(shares[keys[0]] <= 0.5, at, shares=shares)
