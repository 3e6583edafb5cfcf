"""Reads messages that are JSON objects with the usual field names, as JSON Lines or in lists."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from monitor import InputError, Reader, Row
from monitor.files.columns import Columns, column_name
from monitor.files.decoding import open_text
from monitor.files.plain import message_rows
from monitor.files.table import Record
from monitor_readers.parsing import MAX_LINE_BYTES, files_in, head, parse_json, read_json
from monitor_readers.reddit_items import NESTED_FIELDS, is_from_reddit, reddit_rows
from monitor_readers.unsupported import ADVICE

# The fields of a shared task's messages, each of which counts as a round and so is never skipped.
_ROUND_FIELDS = {"id_message", "redditor"}
_LIST_OF_OBJECTS = re.compile(r'(?<!\\)"[^"\n]{1,40}"\s*:\s*\[\s*\{')


class _Objects:
    """Turns the objects of one file into records."""

    def __init__(self, path: Path, unit: str, user: str = "") -> None:
        self._columns = Columns(path, ("user", "text"), ("time",))
        self._unit, self._user = unit, user
        self._names: dict[tuple[str, ...], list[str]] = {}

    def record(self, item: Any, number: int) -> Record:
        cells = {"user": self._user, "time": "", "text": ""}
        record = Record(self._columns.path, number, cells, self._unit)
        if not isinstance(item, dict):
            raise record.error("not an object")
        if "targetSubject" in item:
            raise record.error("one of eRisk's threads, in a corpus that has other files too")
        if "text" not in (names := self._renamed(tuple(item))):
            raise record.error(
                "no field named text, message, body or the like; name it with --text-column"
            )
        for name, value in zip(names, item.values(), strict=True):
            if isinstance(value, dict | list):
                if name in ("user", "time", "text", "title"):
                    raise record.error(f"{name} is a list or an object, and should be text")
                if name in NESTED_FIELDS:
                    cells[name] = json.dumps(value)
            # pandas writes NaN for an empty message. It is kept, so that messages still match
            # their rounds.
            elif value is not None and not (isinstance(value, float) and math.isnan(value)):
                cells[name] = str(value)
        return record

    def _renamed(self, keys: tuple[str, ...]) -> list[str]:
        if keys not in self._names:
            names = list(map(column_name, keys))
            if not self._names:
                self._columns.require_named(names)
            self._names[keys] = self._columns.renamed(names)
        return self._names[keys]


def _rows(records: Callable[[], Iterable[Record]], skipped: Counter[str]) -> Iterator[Row]:
    if is_from_reddit(r for r in records() if _ROUND_FIELDS.isdisjoint(r.cells)):
        return reddit_rows(records, skipped)
    return message_rows(records)


class JsonLines(Reader):
    """One JSON object to a line, with the usual names for user, time and text."""

    name = "json_lines"
    last_resort = True

    def recognises(self, path: Path) -> bool:
        return head(path).startswith("{") or path.suffix.lower() in (".json", ".jsonl", ".ndjson")

    def read(self, path: Path) -> Iterator[Row]:
        return _rows(partial(self._records, path), self.skipped)

    def _records(self, path: Path) -> Iterator[Record]:
        objects, is_first = _Objects(path, "line"), True
        try:
            with open_text(path) as file:
                lines = iter(partial(file.readline, MAX_LINE_BYTES), "")
                for number, line in enumerate(lines, 1):
                    if len(line) == MAX_LINE_BYTES:
                        raise InputError(f"{path}, line {number}: longer than the limit of 2 MB")
                    if line.strip():
                        yield objects.record(parse_json(line.strip(), path, number), number)
                        is_first = False
        except InputError as error:
            if is_first and head(path).startswith("{") and _LIST_OF_OBJECTS.search(head(path)):
                raise InputError(
                    f"{error}. If this is one object that holds a whole chat, it is an export in "
                    f"a format that is not supported; {ADVICE}"
                ) from None
            raise


class MentalRiskEs(Reader):
    """MentalRiskES's files by subject or by round, and any other JSON list of messages."""

    name = "mentalriskes"
    last_resort = True

    def recognises(self, path: Path) -> bool:
        if path.is_dir():
            return bool(self._files(path))
        return "".join(head(path)[:200].split()).startswith(("[{", "[]"))

    def read(self, path: Path) -> Iterator[Row]:
        records, seen = [], set()
        for file in self._files(path) if path.is_dir() else [path]:
            if not isinstance(items := read_json(file), list):
                raise InputError(
                    f"{file}: not a list of messages, so its format is not supported; {ADVICE}"
                )
            # In a per-subject file, the file name is the user. Other files must name each user.
            by_subject = all(isinstance(item, dict) and "id_message" in item for item in items)
            objects = _Objects(file, "message", file.stem if by_subject else "")
            for number, item in enumerate(items, 1):
                record = objects.record(item, number)
                key = record["user"], record.cells.get("id_message"), record["time"], record.text
                if key[1] and key in seen:
                    self.skipped["in the files twice"] += 1
                else:
                    seen.add(key)
                    records.append(record)
        return _rows(lambda: records, self.skipped)

    def _files(self, folder: Path) -> list[Path]:
        return files_in(folder, "data/*", ".json") or files_in(folder, "*", ".json")
