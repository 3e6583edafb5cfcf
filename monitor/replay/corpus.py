"""A file of messages with its gold labels, in whatever format they came."""

import hashlib
import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from monitor.config import Config
from monitor.config.editions import Edition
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
    skipped: dict[str, int] = field(default_factory=dict)  # by reason
    gold: Gold | None = None

    @cached_property
    def digest(self) -> str:
        """Of what was read, so the same corpus in another format has the same one."""
        hashed = hashlib.sha256()
        for user in sorted(self.users):
            rows = [(row.time and row.time.timestamp(), row.text) for row in self.users[user]]
            hashed.update(ascii((user, rows, self.gold and self.gold.shares[user])).encode())
            for number, row in enumerate(self.users[user]):
                if row.question:
                    hashed.update(ascii((number, row.question)).encode())
        return hashed.hexdigest()


def load_messages(path: Path, config: Config, registry: Registry) -> Corpus:
    path.stat()  # so that a missing file is called just that
    for cls in sorted(registry.readers.values(), key=lambda cls: cls.last_resort):
        reader = cls(config.settings_for(cls))
        try:
            if not reader.recognises(path):
                continue
            users = histories(map(whole_row, reader.read(path)))
        except Exception as error:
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


def whole_row(row: Row) -> Row:
    """JSON can hold half an emoji, which nothing else can."""
    if len(row.text) > MAX_TEXT_CHARS:
        raise InputError(f"a message of {row.user!a} is over {MAX_TEXT_CHARS:,} characters long")
    if row.text.isascii() and row.user.isascii():
        return row
    user, text = (s.encode("utf-8", "replace").decode() for s in (row.user, row.text))
    return row if (user, text) == (row.user, row.text) else replace(row, user=user, text=text)


def load_gold(
    path: Path, edition: Edition, column: str | None = None, mildest: str | None = None
) -> Gold:
    """The edition's labels say which class is the mildest, if the file uses them."""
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
    if gold is None:
        return load_messages(messages, config, registry)
    labels = load_gold(gold, edition, column, mildest)
    corpus = load_messages(messages, config, registry)
    check_same_users(corpus.users, messages, labels.shares, gold)
    return replace(corpus, gold=labels)
