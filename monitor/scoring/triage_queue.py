"""The queries of triage, which looks at waiting messages out of their order."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import BigInteger, bindparam, tuple_
from sqlalchemy.orm import aliased
from sqlmodel import col, exists, select
from sqlmodel.sql.sqltypes import UTCDateTime

from monitor.alerts.routes import Alerting
from monitor.cases.opening import raise_case
from monitor.engine.conversation import ContextReading, Utterance, reply_of
from monitor.engine.reading import LONG_CHARS
from monitor.store.database import Transaction, read_only
from monitor.store.message_rows import columns, rows_of, text_of
from monitor.store.tables import Stage
from monitor.store.tables import StoredMessage as Row
from monitor.text.joining import MAX_EARLIER

_COLUMNS = columns(
    "id", "origin", "member_id", "key", "time", "text", "question_id", "urgent_wording"
)
_NEWER = aliased(Row)
# The member's messages before a given one, read or not, as they stood when it arrived.
_EARLIER = (
    _COLUMNS.where(
        col(Row.member_id) == bindparam("member"),
        tuple_(col(Row.time), col(Row.origin))
        < tuple_(bindparam("time", type_=UTCDateTime()), bindparam("origin", type_=BigInteger())),
        col(Row.id) + 0 < bindparam("row"),  # "+ 0" keeps SQLite on the member's index
        ~exists().where(
            col(_NEWER.origin) == Row.origin,
            col(_NEWER.id) > Row.id,
            col(_NEWER.id) < bindparam("row"),
        ),
    )
    .order_by(col(Row.time).desc(), col(Row.origin).desc())
    .limit(MAX_EARLIER)
)


@dataclass(frozen=True)
class Waiting:
    """A message that has not been read, with the member's messages just before it."""

    member: int
    message: Utterance
    earlier: list[Utterance]  # oldest first

    @property
    def row(self) -> int:
        return self.message.version

    @property
    def text(self) -> str:
        return self.message.text or ""


@read_only
def arrived(tx: Transaction, after: int) -> list[int]:
    """Return the ids of the unread rows after this id, oldest first."""
    new = select(Row.id).where(Row.stage == Stage.STORED, Row.id > after)
    return list(tx.session.exec(new.order_by(col(Row.id))))


@read_only
def waiting(
    tx: Transaction, ids: Collection[int], most_chars: int, exact: bool
) -> tuple[list[Waiting], list[int]]:
    """Load the rows in the given order, until they have `most_chars`. Also return the ids left.

    A long text counts as `LONG_CHARS`. A row that has been read or erased is skipped. Without
    `exact`, a member's rows are assumed to follow one another, which saves a query for each.
    """
    connection = tx.session.connection()
    unread = _COLUMNS.where(col(Row.id).in_(list(ids)), col(Row.stage) + 0 == Stage.STORED)
    rows = {row.id: row for row in connection.execute(unread)}
    asked = _COLUMNS.where(col(Row.id).in_({row.question_id for row in rows.values()} - {None}))
    questions = {row.id: _utterance(tx, row).text for row in connection.execute(asked)}
    messages: dict[int, Utterance] = {}
    left = []
    for row in (rows[number] for number in ids if number in rows):
        if most_chars <= 0:
            left.append(row.id)
            continue
        messages[row.id] = _utterance(tx, row, questions.get(row.question_id))
        most_chars -= min(len(messages[row.id].text or ""), LONG_CHARS)
    found: list[Waiting] = []
    latest: dict[int, list[Utterance]] = {}
    for row in (rows[number] for number in sorted(messages)):
        if exact or (earlier := latest.get(row.member_id)) is None:
            own = {"member": row.member_id, "time": row.time, "origin": row.origin, "row": row.id}
            earlier = [_utterance(tx, r) for r in reversed(connection.execute(_EARLIER, own).all())]
        found.append(Waiting(row.member_id, messages[row.id], earlier))
        latest[row.member_id] = [*earlier, messages[row.id]][-MAX_EARLIER:]
    return found, left


def _utterance(tx: Transaction, row: Any, question: str | None = None) -> Utterance:
    text, alerted = text_of(tx, row), row.urgent_wording is not None
    reply = reply_of(question, text or "")
    return Utterance(row.origin, row.id, row.time, text, alerted, reply=reply)


def raise_early(
    tx: Transaction, contexts: Mapping[int, ContextReading], alerting: Alerting
) -> None:
    """Raise the cases of rows that are urgent in context, before their turn has come.

    The reading is not stored. It assumes that the unread messages before it are not urgent, and
    only reading them in order can tell. If one is, the member's case is urgent all the same.
    """
    for row in rows_of(tx, contexts):
        context = contexts[row.id]
        parts = tx.session.exec(select(Row).where(col(Row.origin).in_(context.messages))).all()
        is_erased = {part.origin for part in parts} != {*context.messages} or (
            context.kind == "reply" and tx.session.get(Row, row.question_id) is None
        )
        if not is_erased and all(part.urgent_wording is None for part in parts):
            row.context = tx.keys.seal(asdict(context), row.key)  # the alert describes it
            raise_case(tx, row, context.decision, alerting)
            row.context = None
