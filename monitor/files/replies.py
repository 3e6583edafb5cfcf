"""Reads the optional `id` and `reply_to` columns of a table of messages."""

import logging
import re
from collections.abc import Iterable, Iterator

from monitor.files.table import Record, is_missing

log = logging.getLogger(__name__)

ID_COLUMNS = ("id", "message_id", "msg_id", "id_message")  # the first one present is used
REPLY_COLUMN = "reply_to"
# pandas and spreadsheets write the whole numbers of a column with empty cells as decimals.
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")


def _cell(record: Record, column: str) -> str | None:
    value = record.cells.get(column, "").strip()
    if is_missing(value) or value.lower() == "none":
        return None
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(value)) else value


class ReplyColumns:
    """Links replies in two passes: call `survey` on all records, then `link` on each.

    Only the ids that are replied to are kept.
    """

    def __init__(self) -> None:
        self._first_reply: dict[str, Record] = {}  # keyed by the id that is replied to
        self._columns: set[str] = set()
        self._writers: dict[str, tuple[str, int]] = {}  # the user and the line, by id

    def survey(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            self._columns.update(record.cells)
            if reply_to := _cell(record, REPLY_COLUMN):
                self._first_reply.setdefault(reply_to, _without_cells(record))
            yield record

    def link(self, record: Record, number: int) -> tuple[str | None, str | None]:
        """Return the record's id and the id it replies to. `number` counts data rows from 1."""
        if not self._first_reply:
            return None, None
        column = self._id_column
        own = _cell(record, column) if column else str(number)
        if own is None or own not in self._first_reply:
            return None, _cell(record, REPLY_COLUMN)
        user, line = self._writers.setdefault(own, (record["user"], record.line))
        if user != record["user"]:
            raise record.error(
                f"{column} {own[:64]!a} is also that of another user's message, at {record.unit} "
                f"{line}, so a reply to it is ambiguous; make the ids unique, or drop reply_to"
            )
        return own, _cell(record, REPLY_COLUMN)

    def warn(self) -> None:
        """Warn if the columns may have been interpreted in a way that the user did not intend."""
        if self._first_reply and not self._id_column:
            path = next(iter(self._first_reply.values())).path
            log.warning("%s: there is no id column, so reply_to counts data rows from 1", path)
        if unknown := [r for own, r in self._first_reply.items() if own not in self._writers]:
            log.warning(
                "%s: messages that reply_to names but the file lacks: %s, first at %s %d",
                *(unknown[0].path, f"{len(unknown):,}", unknown[0].unit, unknown[0].line),
            )

    @property
    def _id_column(self) -> str | None:
        return next((name for name in ID_COLUMNS if name in self._columns), None)


def _without_cells(record: Record) -> Record:
    return Record(record.path, record.line, {}, record.unit)
