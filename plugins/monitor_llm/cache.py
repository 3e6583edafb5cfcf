"""Keeps the endpoint's completions, so that none is paid for twice.

A completion can quote a member, so the file is in the run's output folder, and only its owner can
read it. A request is stored only as a hash.
"""

import sqlite3
from dataclasses import astuple, dataclass, field
from pathlib import Path

from monitor import InputError

FILE_NAME = "llm_answers.db"
# A reading holds only floats, so it names its completion by as much of the key as a float can hold.
_SHORT_KEY_DIGITS = 13


class CacheError(InputError):
    """A completion could not be stored, for instance because the disk is full."""


@dataclass(frozen=True)
class Completion:
    """What the model wrote, whether or not it can be used."""

    content: str = field(repr=False)
    finish_reason: str  # the endpoint's own, or "refusal"
    prompt_tokens: int = 0
    completion_tokens: int = 0


def short_key(key: str) -> float:
    return float(int(key[:_SHORT_KEY_DIGITS], 16))


class CompletionCache:
    """Completions by the hexadecimal hash of their request. Without a folder, it is in memory."""

    def __init__(self, folder: Path | None) -> None:
        path = folder and folder / FILE_NAME
        try:
            if path:
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                path.touch(mode=0o600)
            self._database = sqlite3.connect(path or ":memory:", timeout=60, isolation_level=None)
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS completion (key TEXT PRIMARY KEY, content TEXT, "
                "finish_reason TEXT, prompt_tokens INTEGER, completion_tokens INTEGER)"
            )
        except (OSError, sqlite3.DatabaseError) as error:
            raise InputError(f"{path}: {error}; move it away, or use another folder") from None

    def get(self, key: str) -> Completion | None:
        return self._first("key = ?", key)

    def get_by_short_key(self, short: float) -> Completion | None:
        start = f"{int(short):0{_SHORT_KEY_DIGITS}x}"
        return self._first("key BETWEEN ? AND ?", start, f"{start}g")

    def put(self, key: str, completion: Completion) -> None:
        """Store it at once, so that it survives an interrupted run."""
        query = "INSERT OR REPLACE INTO completion VALUES (?, ?, ?, ?, ?)"
        try:
            self._database.execute(query, (key, *astuple(completion)))
        except sqlite3.DatabaseError as error:
            raise CacheError(f"cannot write to {FILE_NAME}: {error}") from None

    def _first(self, condition: str, *values: str) -> Completion | None:
        query = f"SELECT * FROM completion WHERE {condition}"
        row = self._database.execute(query, values).fetchone()
        return Completion(*row[1:]) if row else None
