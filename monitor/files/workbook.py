"""Reads the sheets of an Excel workbook as rows of text."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from monitor.files.decoding import MAX_FILE_BYTES
from monitor.plugin_api.errors import InputError

Rows = Iterator[list[str]]


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


@contextmanager
def open_sheets(path: Path) -> Iterator[dict[str, Rows]]:
    """Yield the rows of each visible sheet, by its name. A formula gives its saved result."""
    from openpyxl import load_workbook

    with path.open("rb") as file:
        with _explaining_errors(path), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            if sum(part.file_size for part in ZipFile(file).infolist()) > MAX_FILE_BYTES:
                raise InputError(f"{path}: over the limit of {MAX_FILE_BYTES:,} bytes unpacked")
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            yield {s.title: _rows(s, path) for s in book.worksheets if s.sheet_state == "visible"}


@contextmanager
def _explaining_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception:  # openpyxl has no error type of its own for a damaged file
        raise InputError(f"{path}: damaged, protected by a password, or not a workbook") from None


def _rows(sheet: Any, path: Path) -> Rows:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs save a wrong size, which would cut the sheet short
    with _explaining_errors(path):
        for row in sheet.iter_rows(values_only=True):
            yield [unescape(value) if isinstance(value, str) else _text(value) for value in row]


def _text(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()  # so that it can be combined with a column of times
    elif isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)
