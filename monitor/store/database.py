"""Opens the database, migrates it, and runs each transaction off the event loop."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from alembic import command
from alembic.config import Config as AlembicConfig
from alembic.util import CommandError
from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, event, make_url
from sqlalchemy.exc import ArgumentError, DatabaseError
from sqlmodel import Session, col, create_engine, select

from monitor.config import Config
from monitor.errors import InputError
from monitor.store.keys import Keys, new_wrapped_keys, read_key_file
from monitor.store.tables import Keyring, Member

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Transaction:
    session: Session
    keys: Keys
    now: datetime


def database_file(config: Config) -> Path:
    try:
        url = make_url(config.service.database)
    except ArgumentError:
        url = None
    if url is None or url.drivername != "sqlite" or url.database in (None, "", ":memory:"):
        raise InputError("service.database: write it as sqlite:///path/to/monitor.db")
    return config.path(Path(str(url.database)))


def alembic_config(connection: Connection) -> AlembicConfig:
    alembic = AlembicConfig(attributes={"connection": connection})
    alembic.set_main_option("script_location", str(files("monitor_migrations")).replace("%", "%%"))
    return alembic


def migrate(connection: Connection) -> None:
    try:
        command.upgrade(alembic_config(connection), "head")
    except CommandError:
        raise InputError("the database was written by a newer version; upgrade") from None


class Store:
    """One thread does all the work: SQLite has a single writer anyway."""

    def __init__(self, config: Config, exclusive: bool = True) -> None:
        """A command that only looks at the database of a running service is not `exclusive`."""
        master = read_key_file(config.path(config.service.key_file))
        path = database_file(config)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        self.clock: Callable[[], datetime] = lambda: datetime.now(UTC)
        self._thread = ThreadPoolExecutor(1, "store")
        self._lock = FileLock(f"{path}-lock", blocking=False, thread_local=False)
        self._engine = create_engine(URL.create("sqlite", database=str(path)), hide_parameters=True)
        event.listen(self._engine, "connect", _configure)
        # A deferred transaction that reads and then writes can fail despite busy_timeout.
        event.listen(self._engine, "begin", lambda c: c.exec_driver_sql("BEGIN IMMEDIATE"))
        try:
            if exclusive:
                self._lock.acquire()
            self._keys = self._open(master)
        except Timeout:
            raise InputError(f"{path}: another `monitor run` is using it") from None
        except (DatabaseError, InputError) as error:
            self.close()
            raise InputError(f"{path}: {getattr(error, 'orig', error)}") from None

    def _open(self, master: bytes) -> Keys:
        with self._engine.connect() as connection:
            # SQLite alters a table by dropping it, which would cascade to all that refers to it.
            connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")
            with connection.begin():
                migrate(connection)
        self._engine.dispose()
        with Session(self._engine) as session, session.begin():
            keyring = session.get(Keyring, 1) or Keyring(wrapped=new_wrapped_keys(master))
            session.add(keyring)
            keys = Keys(master, keyring.wrapped)
            # A migration has no key, so it cannot fill this column.
            for member in session.exec(select(Member).where(col(Member.community).is_(None))):
                member.community = keys.community(keys.open(member.identity, member.key)[0])
            return keys

    async def run(
        self, query: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `query` in one transaction; it is on disk when this returns."""

        def work() -> T:
            with Session(self._engine, expire_on_commit=False) as session, session.begin():
                return query(Transaction(session, self._keys, self.clock()), *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def scrub(self) -> None:
        """After an erasure: the write-ahead log still holds the old pages until it is cut."""

        def work() -> None:
            connection = self._engine.raw_connection()
            try:
                connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                connection.close()

        await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def close(self) -> None:
        self._thread.shutdown()
        self._engine.dispose()
        self._lock.release()


def _configure(connection: Any, _: object) -> None:
    connection.isolation_level = None
    for pragma in (
        "busy_timeout=10000",
        "journal_mode=WAL",
        "synchronous=FULL",  # an acknowledged message must outlive a power cut
        "foreign_keys=ON",
        "secure_delete=ON",
    ):
        connection.execute(f"PRAGMA {pragma}")
