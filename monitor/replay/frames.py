"""Lets a pandas DataFrame or Series stand in for a file, and be read by exactly the same rules."""

import csv
import io
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from monitor.plugin_api.errors import InputError


@contextmanager
def as_file(source: Any, name: str) -> Iterator[Path]:
    """Yield a path as it is, or a private, temporary table with the rows of a DataFrame.

    An error about that table then names the argument `name`, and the row by its index.
    """
    if isinstance(source, str | PathLike):
        yield Path(source)
        return
    if not hasattr(source, "notna"):
        raise InputError(f"{name} must be a path or a pandas DataFrame")
    frame = source.rename_axis("user").to_frame("label") if source.ndim == 1 else source
    with TemporaryDirectory() as folder:
        path = Path(folder, f"{name}.csv")
        lines = _write(frame, path)

        def row(line: re.Match[str]) -> str:
            place = bisect_right(lines, int(line[1])) - 1
            return f"row {frame.index[place]}" if place >= 0 else "columns"

        try:
            yield path
        except InputError as error:
            if str(path) in (message := str(error)):
                message = message.replace(str(path), f"the {name} DataFrame")
                error.args = (re.sub(r"\bline (\d+)", row, message),)
            raise


def _write(frame: Any, path: Path) -> list[int]:
    """Write the frame and any named index as CSV, and return the line where each row starts."""
    frame = frame.reset_index([n for n in frame.index.names if n and n not in frame.columns])
    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    starts, line = [], 1
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        for cells in (frame.columns, *rows):
            written = io.StringIO(newline="")
            csv.writer(written).writerow(cells)
            file.write(written.getvalue())
            starts.append(line)
            line += len(re.findall(r"\r\n?|\n", written.getvalue()))
    return starts[1:]
