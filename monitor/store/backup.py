"""Backups. One is always an SQLite file, as encrypted as the database, and fits either kind."""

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

ROWS_AT_ONCE = 2000


def back_up(config: Config, file: Path) -> int:
    """As of one moment, while the service goes on. Gives the number of members."""
    if file.exists():
        raise InputError(f"{file} already exists; nothing was changed")
    with TemporaryDirectory(dir=file.parent) as folder:  # so that half a backup never has its name
        draft = Path(folder, file.name)
        with closing(Store(config, exclusive=False)) as store, closing(Sqlite(draft)) as copy:
            members = _copy(store.backend, copy, None)
        draft.replace(file)
    return members


def restore(config: Config, file: Path) -> int:
    """Into a database that holds no member and no moderator."""
    master = read_key_file(config.path(config.service.key_file))
    # An older backup is migrated, so that happens to a copy of it.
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
                rows = old.execute(select(table).execution_options(yield_per=ROWS_AT_ONCE))
                for some in rows.mappings().partitions():
                    new.execute(table.insert(), list(map(dict, some)))
                if table.autoincrement_column is not None and (last := _last_id(old, table)):
                    _set_last_id(new, table, last)
            return _count(new, Member)


def _count(connection: Connection, kind: type[SQLModel]) -> int:
    return connection.scalar(select(func.count()).select_from(kind)) or 0


def _last_id(connection: Connection, table: Table) -> int | None:
    """An erased case's number must not come back: it is in alerts that were sent."""
    if connection.dialect.name == "sqlite":
        query = "SELECT seq FROM sqlite_sequence WHERE name = :name"
    else:
        query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:name, 'id'))"
    given: int | None = connection.scalar(text(query), {"name": table.name})
    return given or connection.scalar(select(func.max(table.c.id)))


def _set_last_id(connection: Connection, table: Table, last: int) -> None:
    queries = ["SELECT setval(pg_get_serial_sequence(:name, 'id'), :last)"]
    if connection.dialect.name == "sqlite":
        queries = [
            "DELETE FROM sqlite_sequence WHERE name = :name",
            "INSERT INTO sqlite_sequence VALUES (:name, :last)",
        ] * bool(table.kwargs.get("sqlite_autoincrement"))
    for query in queries:
        connection.execute(text(query), {"name": table.name, "last": last})
