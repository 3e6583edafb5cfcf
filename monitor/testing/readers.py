"""The conformance checks for readers."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from monitor.plugin_api.errors import InputError
from monitor.plugin_api.readers import Reader, Row
from monitor.testing.rules import require, rule


def check_reader(reader: Reader, samples: Iterable[Path]) -> None:
    with TemporaryDirectory() as name:
        (plain := Path(name, "messages.csv")).write_text("user,time,text\nana,,hello\n")
        (noise := Path(name, "noise")).write_bytes(bytes(range(256)))
        with rule("it must not recognise files in other formats"):
            require(
                not any(map(reader.recognises, (plain, noise, Path(name)))), "it recognised one"
            )
        for sample in samples:
            require(reader.recognises(sample), f"it does not recognise {sample}")
            rows = list(reader.read(sample))
            require(
                rows and all(map(_is_valid_row, rows)),
                "a Row needs a user and a text, and its time must have a zone",
            )
            require(rows == list(reader.read(sample)), "determinism: one file reads in two ways")
            content = sample.read_bytes() if sample.is_file() else b""
            for size in (0, len(content) // 2):
                (damaged := Path(name, sample.name)).write_bytes(content[:size])
                with (
                    rule("an empty or truncated file may raise only InputError"),
                    suppress(InputError),
                ):
                    list(reader.read(damaged) if reader.recognises(damaged) else ())


def _is_valid_row(row: object) -> bool:
    if not isinstance(row, Row) or (row.time and not row.time.tzinfo):
        return False
    return isinstance(row.text, str) and isinstance(row.user, str) and bool(row.user)
