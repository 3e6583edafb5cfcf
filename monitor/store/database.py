"""Opens the database, migrates it, and runs each transaction off the event loop."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files
from typing import Any, Concatenate, ParamSpec, TypeVar

from alembic import command
from alembic.config import Config as AlembicConfig
from alembic.util import CommandError
from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError, OperationalError
from sqlmodel import Session

from monitor.config import Config
from monitor.plugin_api.errors import InputError
from monitor.store.backends import READ_ONLY, Backend, BusyError, backend_of
from monitor.store.keys import Keys, new_wrapped_keys, read_key_file
from monitor.store.tables import Keyring

P = ParamSpec("P")
T = TypeVar("T")
Q = TypeVar("Q", bound=Callable[..., Any])


class OutageError(InputError):
    """The database is temporarily unreachable or cannot be written to."""


@dataclass(frozen=True)
class Transaction:
    session: Session
    keys: Keys
    now: datetime


def read_only(query: Q) -> Q:
    """Declare that a query only reads, so that `Store.run` does not take the write lock for it.

    The query sees one consistent state of the database, and any attempt to write raises an error.
    The declaration has no effect when another query calls this one in its own transaction.
    """
    vars(query)["is_read_only"] = lambda kwargs: True
    return query


def read_only_unless(keyword: str) -> Callable[[Q], Q]:
    """Declare a query read-only, except in a call that sets this keyword-only argument to true."""

    def declare(query: Q) -> Q:
        vars(query)["is_read_only"] = lambda kwargs: not kwargs.get(keyword)
        return query

    return declare


def alembic_config(connection: Connection, master: bytes | None = None) -> AlembicConfig:
    """Configure Alembic. A migration that decrypts rows needs `master`, the key file's content."""
    alembic = AlembicConfig(attributes={"connection": connection, "master": master})
    alembic.set_main_option("script_location", str(files("monitor_migrations")).replace("%", "%%"))
    return alembic


def migrate(connection: Connection, master: bytes | None = None) -> None:
    try:
        command.upgrade(alembic_config(connection, master), "head")
    except CommandError:
        raise InputError("the database was written by a newer version; upgrade") from None


def upgrade_schema(backend: Backend, master: bytes | None = None) -> None:
    with backend.engine.connect() as connection:
        backend.before_migrating(connection)
        with connection.begin():
            migrate(connection, master)


@contextmanager
def with_database_name(backend: Backend) -> Iterator[None]:
    """Add the database's name to errors.

    The original error's text is kept, so use this only for work that handles no member's data.
    """
    try:
        yield
    except BusyError:
        raise
    except (DatabaseError, InputError) as error:
        kind = OutageError if isinstance(error, OperationalError) else InputError
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise kind(f"{backend.name}: {cause}") from None


class Store:
    """The open database. One thread runs all the queries, on one connection."""

    def __init__(self, config: Config, exclusive: bool = True) -> None:
        """Open and migrate the database.

        A command that runs beside the service passes `exclusive=False`.
        """
        master = read_key_file(config.path(config.service.key_file))
        self.backend = backend_of(config, exclusive)
        self.clock: Callable[[], datetime] = lambda: datetime.now(UTC)
        self.replaced = asyncio.Event()  # It is set when another service has taken over.
        self._thread = ThreadPoolExecutor(1, "store")
        self._read_only_engine = self.backend.engine.execution_options(**READ_ONLY)
        try:
            with with_database_name(self.backend):
                upgrade_schema(self.backend, master)
                self._keys = self._open(master)
        except InputError:
            self.close()
            raise

    def _open(self, master: bytes) -> Keys:
        with Session(self.backend.engine) as session, session.begin():
            keyring = session.get(Keyring, 1) or Keyring(wrapped=new_wrapped_keys(master))
            session.add(keyring)
            return Keys(master, keyring.wrapped)

    async def run(
        self, query: Callable[Concatenate[Transaction, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `query` in one transaction. Its changes are on disk when this returns.

        The transaction holds the write lock, unless the query is declared `read_only`.
        """
        is_read_only = getattr(query, "is_read_only", lambda kwargs: False)(kwargs)
        engine = self._read_only_engine if is_read_only else self.backend.engine

        def work() -> T:
            with Session(engine, expire_on_commit=False) as session, session.begin():
                return query(Transaction(session, self._keys, self.clock()), *args, **kwargs)

        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        except BusyError:
            self.replaced.set()
            raise ConnectionError from None  # An InputError would blame the caller.

    async def scrub(self) -> None:
        await asyncio.get_running_loop().run_in_executor(self._thread, self.backend.scrub)

    def close(self) -> None:
        self._thread.shutdown()
        self.backend.close()
