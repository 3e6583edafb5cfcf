"""Backup and restore.

A backup is always an SQLite file, encrypted like the database. It can be restored to SQLite or to
PostgreSQL.
"""

import shutil
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Table, func, select, text
from sqlmodel import SQLModel

from monitor.config import Config
from monitor.plugin_api.errors import InputError
from monitor.store.backends import READ_ONLY, Backend, Sqlite, backend_of
from monitor.store.database import Store, upgrade_schema, with_database_name
from monitor.store.keys import Keys, read_key_file
from monitor.store.tables import Account, Keyring, Member

BATCH_ROWS = 2000


def back_up(config: Config, file: Path) -> int:
    """Write a consistent snapshot, even while the service runs. Return the number of members."""
    if file.exists():
        raise InputError(f"{file} already exists; nothing was changed")
    # The file is renamed only once it is complete, so a partial backup never has the final name.
    with TemporaryDirectory(dir=file.parent) as folder:
        draft = Path(folder, file.name)
        with closing(Store(config, exclusive=False)) as store, closing(Sqlite(draft)) as copy:
            members = _copy(store.backend, copy, None)
        draft.replace(file)
    return members


def restore(config: Config, file: Path) -> int:
    """Restore into a database without members or moderators. Return the number of members."""
    master = read_key_file(config.path(config.service.key_file))
    # Work on a copy, because an older backup has to be migrated first.
    with (
        TemporaryDirectory() as folder,
        closing(Sqlite(shutil.copyfile(file, Path(folder, file.name)))) as source,
    ):
        source.name = str(file)
        with with_database_name(source):
            upgrade_schema(source, master)
            with source.engine.connect() as connection:
                wrapped = connection.scalar(select(Keyring.wrapped))  # type: ignore[call-overload]
            if wrapped is None:
                raise InputError("not a backup")
            Keys(master, wrapped)
        with closing(backend_of(config, exclusive=True)) as target:
            return _copy(source, target, master)


def _copy(source: Backend, target: Backend, master: bytes | None) -> int:
    with with_database_name(target):
        upgrade_schema(target, master)
        with (
            source.engine.connect().execution_options(**READ_ONLY) as old,
            target.engine.begin() as new,
        ):
            if any(_count(new, kind) for kind in (Member, Account)):
                raise InputError("it is in use; move it away, or name a new one in the config")
            for table in reversed(SQLModel.metadata.sorted_tables):
                new.execute(table.delete())
            for table in SQLModel.metadata.sorted_tables:
                rows = old.execute(select(table).execution_options(yield_per=BATCH_ROWS))
                for batch in rows.mappings().partitions():
                    new.execute(table.insert(), list(map(dict, batch)))
                if table.autoincrement_column is not None and (last := _last_id(old, table)):
                    _set_last_id(new, table, last)
            return _count(new, Member)


def _count(connection: Connection, kind: type[SQLModel]) -> int:
    return connection.scalar(select(func.count()).select_from(kind)) or 0


def _last_id(connection: Connection, table: Table) -> int | None:
    """Return the highest id ever used. Sent alerts show case ids, so none may be reused."""
    if connection.dialect.name == "sqlite":
        query = "SELECT seq FROM sqlite_sequence WHERE name = :name"
    else:
        query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:name, 'id'))"
    last: int | None = connection.scalar(text(query), {"name": table.name})
    return last or connection.scalar(select(func.max(table.c.id)))


def _set_last_id(connection: Connection, table: Table, last: int) -> None:
    queries = ["SELECT setval(pg_get_serial_sequence(:name, 'id'), :last)"]
    if connection.dialect.name == "sqlite":
        queries = [
            "DELETE FROM sqlite_sequence WHERE name = :name",
            "INSERT INTO sqlite_sequence VALUES (:name, :last)",
        ] * bool(table.kwargs.get("sqlite_autoincrement"))
    for query in queries:
        connection.execute(text(query), {"name": table.name, "last": last})
