"""What differs between SQLite and PostgreSQL: connecting, taking turns, and who is in charge."""

import os
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from monitor.config import Config
from monitor.plugin_api.errors import InputError

# Execution options for a transaction that takes no write lock, sees one consistent state of the
# database, and cannot write.
READ_ONLY: dict[str, Any] = {"read_only": True}
_LEADER, _WRITER = 0x6D6F6E01, 0x6D6F6E02  # advisory locks
# So that each side notices within half a minute that the other's machine is gone.
_KEEPALIVES = {"idle": 10, "interval": 5, "count": 3}


class BusyError(InputError):
    """Another service is in charge of this database."""


class Sqlite:
    def __init__(self, path: Path, exclusive: bool = False) -> None:
        self.name = str(path)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        self._lock = FileLock(f"{path}-lock", blocking=False, thread_local=False)
        try:
            if exclusive:
                self._lock.acquire()
        except Timeout:
            raise BusyError(f"{path}: another `monitor run` is using it") from None
        self.engine = create_engine(URL.create("sqlite", database=str(path)), hide_parameters=True)
        event.listen(self.engine, "connect", self._configure)
        event.listen(self.engine, "begin", self._begin)

    def before_migrating(self, connection: Connection) -> None:
        # SQLite alters a table by dropping it, which would cascade to all that refers to it.
        connection.connection.cursor().execute("PRAGMA foreign_keys=OFF")
        connection.detach()

    def scrub(self) -> None:
        """After an erasure: the write-ahead log still holds the old pages until it is cut."""
        with self.engine.connect() as connection:
            connection.connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.engine.dispose()
        self._lock.release()

    @staticmethod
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

    @staticmethod
    def _begin(connection: Connection) -> None:
        read_only = connection.get_execution_options().get("read_only", False)
        # Setting this pragma discards the prepared statements, so it is set only when it changes.
        if connection.info.get("query_only", False) != read_only:
            connection.exec_driver_sql(f"PRAGMA query_only={int(read_only)}")
            connection.info["query_only"] = read_only
        # A writer takes the lock at once: taking it after a read can fail despite busy_timeout.
        connection.exec_driver_sql("BEGIN" if read_only else "BEGIN IMMEDIATE")


class Postgres:
    """The one in charge holds its lock on its only connection, and so cannot write without it."""

    def __init__(self, url: URL, exclusive: bool) -> None:
        self.name = url.set(query={}).render_as_string(hide_password=True)
        self._exclusive = exclusive
        server = " ".join(f"-c tcp_keepalives_{key}={value}" for key, value in _KEEPALIVES.items())
        options = {f"keepalives_{key}": value for key, value in _KEEPALIVES.items()} | {
            "connect_timeout": 10,
            "tcp_user_timeout": 30_000,
            "options": f"{server} -c tcp_user_timeout=30000 {url.query.get('options', '')}",
        }
        try:
            self.engine: Engine = create_engine(
                url.set(drivername="postgresql+psycopg"),
                hide_parameters=True,
                pool_size=1,
                max_overflow=0,
                connect_args=options,
            )
        except ImportError:
            raise InputError("PostgreSQL needs the project's `postgres` extra") from None
        event.listen(self.engine, "connect", self._take_charge)
        event.listen(self.engine, "begin", self._begin)

    def before_migrating(self, connection: Connection) -> None:
        pass

    def scrub(self) -> None:
        """PostgreSQL has no way to overwrite what was deleted."""

    def close(self) -> None:
        self.engine.dispose()

    def _take_charge(self, connection: Any, _: object) -> None:
        if self._exclusive:
            (taken,) = connection.execute(f"SELECT pg_try_advisory_lock({_LEADER})").fetchone()
            connection.commit()
            if not taken:
                connection.close()
                raise BusyError(f"{self.name}: another `monitor run` is using it")

    @staticmethod
    def _begin(connection: Connection) -> None:
        # One writer at a time, as on SQLite: commands work beside the service.
        if connection.get_execution_options().get("read_only"):
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        else:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITER})")


Backend = Sqlite | Postgres


def is_shared(config: Config) -> bool:
    """Whether several machines can use it."""
    return config.service.database.startswith("postgres")


def backend_of(config: Config, exclusive: bool) -> Backend:
    try:
        url = make_url(config.service.database)
    except (ArgumentError, ValueError):
        url = URL.create("")
    if url.drivername and is_shared(config):
        return Postgres(url, exclusive)
    if url.drivername != "sqlite" or url.database in (None, "", ":memory:"):
        raise InputError(
            "service.database: write it as sqlite:///path/to/monitor.db, "
            "or postgresql://user@host/name"
        )
    return Sqlite(config.path(Path(str(url.database))), exclusive)
