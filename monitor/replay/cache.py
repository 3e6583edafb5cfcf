"""Readings from earlier runs, keyed by a hash of text, weights and settings. It holds no text."""

import hashlib
import json
import os
import sqlite3
from dataclasses import asdict
from pathlib import Path

from platformdirs import user_cache_path

from monitor.engine.child import Failure
from monitor.engine.core import Engine, Results
from monitor.errors import InputError
from monitor.results import Reading


def default_cache() -> Path:
    return user_cache_path("early-risk-monitor") / "readings.db"


class Cache:
    def __init__(self, path: Path, engine: Engine) -> None:
        # A detector that names no version may have changed without telling.
        self._fingerprints = {
            name: engine.fingerprint(name) for name, guest in engine.readers.items() if guest.info
        }
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
            self._database = sqlite3.connect(path, timeout=60)
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS reading (key BLOB PRIMARY KEY, value TEXT NOT NULL)"
            )
        except (OSError, sqlite3.DatabaseError) as error:
            raise InputError(f"{path}: {error}; delete this cache, or pass --no-cache") from None

    def close(self) -> None:
        self._database.close()

    def get(self, text: str) -> Results:
        found: Results = {}
        for name in self._fingerprints:
            query = "SELECT value FROM reading WHERE key = ?"
            if row := self._database.execute(query, (self._key(name, text),)).fetchone():
                fields = json.loads(row[0])
                found[name] = fields and Reading(**fields)
        return found

    def put(self, results: dict[str, Results]) -> None:
        rows = [
            (self._key(name, text), json.dumps(result and asdict(result)))
            for text, by_detector in results.items()
            for name, result in by_detector.items()
            if name in self._fingerprints and not isinstance(result, Failure)
        ]
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO reading VALUES (?, ?)", rows)

    def _key(self, detector: str, text: str) -> bytes:
        return hashlib.sha256((self._fingerprints[detector] + text).encode()).digest()
