"""The on-disk cache of readings and reviews from earlier runs.

Its keys are hashes of the text, the weights and the settings. It stores no text.
"""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from monitor.config import Config
from monitor.engine.child import Failure
from monitor.engine.context import Subject
from monitor.engine.core import Engine
from monitor.engine.reading import Results
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.results import Reading, Reply, Review, review_from
from monitor.plugin_api.threads import Thread


def default_cache() -> Path:
    return user_cache_path("early-risk-monitor") / "readings.db"


def cache_file(config: Config) -> Path:
    folder = config.replay.cache_folder
    return config.path(folder) / "readings.db" if folder else default_cache()


class Cache:
    def __init__(self, path: Path, engine: Engine) -> None:
        # A detector without a version is not cached, because it may have changed unnoticed.
        self._fingerprints = {
            name: engine.fingerprint(name)
            for name, plugin in engine.plugins.items()
            if plugin.info and name not in engine.research_only
        }
        self._readers = [name for name in engine.readers if name in self._fingerprints]
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
            self._database = sqlite3.connect(path, timeout=60)
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS reading (key BLOB PRIMARY KEY, value TEXT NOT NULL)"
            )
        except (OSError, sqlite3.DatabaseError) as error:
            raise InputError(
                f"{path}: {error}; run `monitor cache --purge`, or pass --no-cache"
            ) from None

    def close(self) -> None:
        self._database.close()

    def get(self, subject: Subject) -> Results:
        found = ((name, self._stored(name, subject)) for name in self._readers)
        return {name: row[0] and Reading(**row[0]) for name, row in found if row}

    def put(self, results: Mapping[Subject, Results]) -> None:
        self._store(
            (name, subject, result)
            for subject, by_detector in results.items()
            for name, result in by_detector.items()
            if not isinstance(result, Failure)
        )

    def review(self, detector: str, key: str) -> Review | None:
        row = self._stored(detector, key, " review ") if detector in self._fingerprints else []
        return review_from(row[0]) if row else None

    def keep_review(self, detector: str, key: str, review: Review) -> None:
        self._store([(detector, key, review)], " review ")

    def _stored(self, detector: str, subject: Subject, kind: str = "") -> list[Any]:
        query = "SELECT value FROM reading WHERE key = ?"
        rows = self._database.execute(query, (self._key(detector, subject, kind),))
        return [json.loads(value) for (value,) in rows]

    def _store(self, results: Iterable[tuple[str, Subject, Any]], kind: str = "") -> None:
        rows = [
            (self._key(name, subject, kind), json.dumps(result and asdict(result)))
            for name, subject, result in results
            if name in self._fingerprints
        ]
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO reading VALUES (?, ?)", rows)

    def _key(self, detector: str, subject: Subject, kind: str) -> bytes:
        if isinstance(subject, Reply):
            kind, subject = " reply ", json.dumps([subject.question, subject.answer])
        elif isinstance(subject, Thread):
            kind, subject = " thread ", ascii(subject)
        return hashlib.sha256((kind + self._fingerprints[detector] + subject).encode()).digest()
