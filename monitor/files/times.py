"""Parses times in their usual spellings. The order of day and month is never guessed."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser

from monitor.files.table import Record

_UNIX = re.compile(r"\d{9,10}(\.\d+)?|(?P<milliseconds>\d{12,13})")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d{1,2})[/.-](\d{1,2})[/.-]\d{2,4}\b")
# Parsing against two different defaults shows whether the text itself gave the whole date.
_DEFAULTS = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC))
_ADVICE = "write it as 2026-01-31 18:30"


def day_comes_first(records: Iterable[Record]) -> bool:
    """Return whether dates such as 01/02/2026 put the day first. Raise an error if unclear."""
    days = months = unclear = None
    for record in records:
        if match := _YEAR_LAST.search(record["time"]):
            first, second = int(match[1]), int(match[2])
            days = days or (record if first > 12 else None)
            months = months or (record if second > 12 else None)
            unclear = unclear or (record if first != second else None)
    if days and months:
        raise months.error(f"time {months['time']!r} has the month first, line {days.line} the day")
    if unclear and not days and not months:
        raise unclear.error(f"time {unclear['time']!r} may be day or month first; {_ADVICE}")
    return days is not None


def read_time(record: Record, day_first: bool = False) -> datetime | None:
    """Parse the record's `time` cell. A time without a zone is taken as UTC."""
    if not (value := record["time"]):
        return None
    if match := _UNIX.fullmatch(value):
        return datetime.fromtimestamp(float(value) / (1000 if match["milliseconds"] else 1), UTC)
    with suppress(ValueError, OverflowError):
        time = datetime.fromisoformat(value)
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    day_first = day_first and bool(_YEAR_LAST.search(value))
    with suppress(ValueError, OverflowError, Warning), warnings.catch_warnings():
        warnings.simplefilter("error")  # by default, an unknown zone is only a warning
        one, other = (parser.parse(value, default=d, dayfirst=day_first) for d in _DEFAULTS)
        if one == other:
            return one.astimezone(UTC)
    # A long value is more likely a message in the wrong column, which must not be echoed.
    shown = f" {value!r}" if len(value) <= 32 and value[0].isdigit() else ""
    raise record.error(f"time{shown} is not a date; {_ADVICE}")
