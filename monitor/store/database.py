"""Opens the database, migrates it, and runs each transaction off the event loop."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files
from typing import Concatenate, ParamSpec, TypeVar

from alembic import command
from alembic.config import Config as AlembicConfig
from alembic.util import CommandError
from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError, OperationalError
from sqlmodel import Session

from monitor.config import Config
from monitor.plugin_api.errors import InputError
from monitor.store.backends import Backend, BusyError, backend_of
from monitor.store.keys import Keys, new_wrapped_keys, read_key_file
from monitor.store.tables import Keyring

P = ParamSpec("P")
T = TypeVar("T")


class OutageError(InputError):
    """The database cannot be reached or written to just now."""


@dataclass(frozen=True)
class Transaction:
    session: Session
    keys: Keys
    now: datetime


def alembic_config(connection: Connection, master: bytes | None = None) -> AlembicConfig:
    """`master` is the content of the key file, for a migration that must decrypt rows."""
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
    """Says which database an error is about. Only for work that handles no member's data."""
    try:
        yield
    except BusyError:
        raise
    except (DatabaseError, InputError) as error:
        kind = OutageError if isinstance(error, OperationalError) else InputError
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise kind(f"{backend.name}: {cause}") from None


class Store:
    """One thread does all the work, on one connection."""

    def __init__(self, config: Config, exclusive: bool = True) -> None:
        """A command that only looks at the database of a running service is not `exclusive`."""
        master = read_key_file(config.path(config.service.key_file))
        self.backend = backend_of(config, exclusive)
        self.clock: Callable[[], datetime] = lambda: datetime.now(UTC)
        self.replaced = asyncio.Event()  # set when another service has taken over
        self._thread = ThreadPoolExecutor(1, "store")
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
        """Run `query` in one transaction; it is on disk when this returns."""

        def work() -> T:
            with Session(self.backend.engine, expire_on_commit=False) as session, session.begin():
                return query(Transaction(session, self._keys, self.clock()), *args, **kwargs)

        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        except BusyError:
            self.replaced.set()
            raise ConnectionError from None  # not an InputError: it is no caller's fault

    async def scrub(self) -> None:
        await asyncio.get_running_loop().run_in_executor(self._thread, self.backend.scrub)

    def close(self) -> None:
        self._thread.shutdown()
        self.backend.close()
