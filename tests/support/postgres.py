"""A real PostgreSQL server on loopback, in a folder of its own."""

import os
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg

current = None  # the database that the harness uses instead of SQLite


def query(url, sql):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


def folder_of(url):
    query(url, "CHECKPOINT")
    sql = "SELECT current_setting('data_directory') || '/base/' || oid FROM pg_database"
    return Path(query(url, f"{sql} WHERE datname = current_database()")[0][0])


class Server:
    def __enter__(self):
        found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
        self._control, self._folder, self._numbers = found, Path(tempfile.mkdtemp()), count()
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self._address = f"postgresql://test@127.0.0.1:{port}"
        # The machine does not crash here, and syncing would make each restart take minutes.
        self._options = f"-h 127.0.0.1 -p {port} -k {self._folder} -c fsync=off"
        self._run("initdb", "-o", "--username test --auth trust --no-sync --encoding UTF8")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        self._run("start", "--log", self._folder / "log", "-o", self._options)

    def stop(self):
        """As a crash would."""
        self._run("stop", "--mode", "immediate")

    def new_database(self):
        name = f"monitor{next(self._numbers)}"
        query(f"{self._address}/postgres", f"CREATE DATABASE {name}")
        return f"{self._address}/{name}"

    def _run(self, *arguments):
        command = [self._control, *arguments, "--pgdata", self._folder / "data", "--silent"]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True)
