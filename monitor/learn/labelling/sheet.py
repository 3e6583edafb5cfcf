"""A copy of a researcher's table with added label columns, saved often so that work can resume."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from monitor.files.cells import from_text, write_table
from monitor.files.columns import named_columns
from monitor.files.table import Record, read_table
from monitor.plugin_api.errors import InputError

SAVE_SECONDS = 10


def _text(cell: str) -> str:
    """Return a cell as it would read after being saved and loaded again."""
    return from_text(cell.strip()).replace("\r\n", "\n").replace("\r", "\n")


def _words(record: Record) -> str:
    cells = {name: _text(cell) for name, cell in record.cells.items()}
    return replace(record, cells=cells).text if "text" in cells else ""


class Sheet:
    def __init__(
        self, source: Path, out: Path, columns: Sequence[str], reads: Sequence[str] = ("text",)
    ) -> None:
        """Open the table. If the source already has one of `columns`, it is kept as `NAME_given`.

        `columns` are the columns to fill in, and `reads` are the columns that the source must have.
        """
        if out.exists() and out.samefile(source):
            raise InputError(f"--out must be another file than {source}, which is never changed")
        self.given = list(read_table(source, reads))
        if not self.given:
            raise InputError(f"{source}: no rows below the header")
        self.texts = [_words(record) for record in self.given]
        self._out, self._saved = out, time.monotonic()
        resumed = out.exists()
        records = self.given
        if resumed:
            with named_columns(out):  # the copy has the standard names
                records = list(read_table(out, ["text"] if "text" in reads else reads))
        self.rows = [{name: _text(cell) for name, cell in r.cells.items() if name} for r in records]
        if list(map(_words, records)) != self.texts:
            raise InputError(f"{out} holds other rows than {source}; choose another --out")
        for row in self.rows:
            for name in columns:
                if not resumed and name in row:
                    row[f"{name}_given"] = row.pop(name)
                row.setdefault(name, "")

    def __enter__(self) -> Self:
        self.save()  # fail before any work is done if the file cannot be written
        return self

    def __exit__(self, *_: object) -> None:
        self.save()

    def lacking(self, column: str) -> list[int]:
        """Return the indexes of the rows in which `column` is empty."""
        return [number for number, row in enumerate(self.rows) if not row[column]]

    def fill(self, number: int, cells: Mapping[str, str]) -> None:
        self.rows[number] |= cells
        if time.monotonic() - self._saved > SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        header = list(dict.fromkeys(name for row in self.rows for name in row))
        write_table(self._out, header, ([row.get(n, "") for n in header] for row in self.rows))
        self._saved = time.monotonic()
