"""Loads a corpus of messages, and its gold labels, from any supported format."""

import hashlib
import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from monitor.config import Config
from monitor.config.editions import Edition
from monitor.engine.tracebacks import note_traceback
from monitor.files.cells import class_key
from monitor.files.gold import Gold, gold_of, gold_records
from monitor.files.plain import check_same_users, read_histories
from monitor.files.readers import histories
from monitor.plugin_api.errors import InputError, describe
from monitor.plugin_api.readers import Histories, Row
from monitor.plugin_api.registry import Registry
from monitor.text import MAX_TEXT_CHARS

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Corpus:
    users: Histories
    # The number of skipped messages, by reason.
    skipped: dict[str, int] = field(default_factory=dict)
    gold: Gold | None = None

    @cached_property
    def digest(self) -> str:
        """A hash of the parsed content, which is the same for the same corpus in any format."""
        hashed = hashlib.sha256()
        for user in sorted(self.users):
            rows = [(row.time and row.time.timestamp(), row.text) for row in self.users[user]]
            hashed.update(ascii((user, rows, self.gold and self.gold.shares[user])).encode())
            for number, row in enumerate(self.users[user]):
                if row.question:
                    hashed.update(ascii((number, row.question)).encode())
                if row.thread:
                    hashed.update(ascii((number, row.thread)).encode())
        return hashed.hexdigest()


def load_messages(path: Path, config: Config, registry: Registry) -> Corpus:
    """Read a corpus with the first reader that recognises it, or else as a plain table."""
    path.stat()  # report a missing file as missing, not as a reader's error
    for cls in sorted(registry.readers.values(), key=lambda cls: cls.last_resort):
        reader = cls(config.settings_for(cls))
        try:
            if not reader.recognises(path):
                continue
            users = histories(map(checked_row, reader.read(path)))
        except Exception as error:
            note_traceback(error)
            named = str(path) in describe(error)
            raise InputError(
                f"{path}: reader {cls.name}: " * (not named) + describe(error)
            ) from None
        skipped = dict((+reader.skipped).most_common())
        for reason, count in skipped.items():
            log.warning("%s: skipped %s: %s", path, f"{count:,}", reason)
        if not users:
            raise InputError(f"{path}: no messages; it was read as {cls.name}")
        return Corpus(users, skipped)
    if path.is_dir() and not (path := path / "messages.csv").exists():
        raise InputError(f"{path.parent}: holds no messages.csv, and no corpus in JSON or XML")
    return Corpus(read_histories(path))


def checked_row(row: Row) -> Row:
    """Check a row's length, and replace any unpaired surrogate.

    JSON can hold half of an emoji, which cannot be encoded as UTF-8.
    """
    if len(row.text) > MAX_TEXT_CHARS:
        raise InputError(f"a message of {row.user!a} is over {MAX_TEXT_CHARS:,} characters long")
    if row.text.isascii() and row.user.isascii():
        return row
    user, text = (s.encode("utf-8", "replace").decode() for s in (row.user, row.text))
    return row if (user, text) == (row.user, row.text) else replace(row, user=user, text=text)


def load_gold(
    path: Path, edition: Edition, column: str | None = None, mildest: str | None = None
) -> Gold:
    """Load a gold file. If it uses the edition's labels, the first of those is the mildest."""
    records = gold_records(path, column)
    keys = {class_key(record["label"]) for record in records.values()}
    if mildest is None and edition.labels and keys <= set(map(class_key, edition.labels)):
        mildest = edition.labels[0]
    return gold_of(records, mildest)


def load_corpus(
    messages: Path,
    config: Config,
    registry: Registry,
    gold: Path | None,
    edition: Edition,
    column: str | None = None,
    mildest: str | None = None,
) -> Corpus:
    """Load the messages and any gold labels, and check that both have the same users."""
    if gold is None:
        return load_messages(messages, config, registry)
    labels = load_gold(gold, edition, column, mildest)
    corpus = load_messages(messages, config, registry)
    check_same_users(corpus.users, messages, labels.shares, gold)
    return replace(corpus, gold=labels)
