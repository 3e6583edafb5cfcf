"""Replaces the key file. If it is interrupted, running the same command again finishes it."""

import os
import shutil
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from sqlmodel import Session

from monitor.config import Config
from monitor.plugin_api.errors import InputError
from monitor.store.backends import backend_of
from monitor.store.database import upgrade_schema, with_database_name
from monitor.store.keys import Keys, read_key_file, rewrapped, write_key_file
from monitor.store.tables import Keyring


def rotate_key(config: Config) -> Path:
    """Rotate the key, and return the path of the old one, which earlier backups still need."""
    path = config.path(config.service.key_file).resolve()
    old, draft = read_key_file(path), path.with_name(f"{path.name}.new")
    with closing(backend_of(config, exclusive=True)) as backend:
        with with_database_name(backend):
            upgrade_schema(backend, old)
            with Session(backend.engine) as session, session.begin():
                if (keyring := session.get(Keyring, 1)) is None:
                    raise InputError("it has not been used yet, so there is nothing to rotate")
                if not _opens(draft, keyring):
                    Keys(old, keyring.wrapped)
                    draft.unlink(missing_ok=True)
                    write_key_file(draft)
                    _flush(path.parent)
                    keyring.wrapped = rewrapped(keyring.wrapped, old, read_key_file(draft))
        kept = next(p for n in count(1) if not (p := path.with_name(f"{path.name}.{n}")).exists())
        shutil.copy(path, kept)
        draft.replace(path)
        _flush(path.parent)
        backend.scrub()
    return kept


def _opens(file: Path, keyring: Keyring) -> bool:
    with suppress(InputError):
        return bool(Keys(read_key_file(file), keyring.wrapped))
    return False


def _flush(folder: Path) -> None:
    """Sync a folder, because a new file's name is not durable until then."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
