"""A copy of a researcher's file with columns for labels, saved as it fills so that work resumes."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from monitor.files.cells import from_text, write_table
from monitor.files.table import read_table
from monitor.plugin_api.errors import InputError

SAVE_SECONDS = 10


def _text(cell: str) -> str:
    """As it comes back from being saved."""
    return from_text(cell.strip()).replace("\r\n", "\n").replace("\r", "\n")


class Sheet:
    def __init__(
        self, source: Path, out: Path, columns: Sequence[str], reads: Sequence[str] = ("text",)
    ) -> None:
        """`columns` are those to fill. One that the source has too is kept as `NAME_given`."""
        if out.exists() and out.samefile(source):
            raise InputError(f"--out must be another file than {source}, which is never changed")
        self.given = list(read_table(source, reads))
        if not self.given:
            raise InputError(f"{source}: no rows below the header")
        self.texts = [_text(record.cells.get("text", "")) for record in self.given]
        self._out, self._saved = out, time.monotonic()
        resumed = out.exists()
        records = (
            list(read_table(out, ["text"] if "text" in reads else reads)) if resumed else self.given
        )
        self.rows = [{name: _text(cell) for name, cell in r.cells.items() if name} for r in records]
        if [row.get("text", "") for row in self.rows] != self.texts:
            raise InputError(f"{out} holds other rows than {source}; choose another --out")
        for row in self.rows:
            for name in columns:
                if not resumed and name in row:
                    row[f"{name}_given"] = row.pop(name)
                row.setdefault(name, "")

    def __enter__(self) -> Self:
        self.save()  # a place that cannot be written to is found before any work is done
        return self

    def __exit__(self, *_: object) -> None:
        self.save()

    def lacking(self, column: str) -> list[int]:
        return [number for number, row in enumerate(self.rows) if not row[column]]

    def fill(self, number: int, cells: Mapping[str, str]) -> None:
        self.rows[number] |= cells
        if time.monotonic() - self._saved > SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        header = list(dict.fromkeys(name for row in self.rows for name in row))
        write_table(self._out, header, ([row.get(n, "") for n in header] for row in self.rows))
        self._saved = time.monotonic()
