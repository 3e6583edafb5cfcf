"""Opens a text file in any of the encodings that spreadsheets and Windows save."""

from pathlib import Path
from typing import TextIO

from monitor.plugin_api.errors import InputError

MAX_FILE_BYTES = 1_000_000_000  # for a file that must be held in memory in one piece


def open_text(path: Path) -> TextIO:
    """Open a file in UTF-8, UTF-16 or Windows-1252. Line endings are not translated."""
    return path.open(encoding=_encoding(path), newline="")


def read_text(path: Path) -> str:
    """Read a whole file as `open_text` does, or raise `InputError` if it is too large."""
    with open_text(_within_limit(path)) as file:
        return file.read()


def _within_limit(path: Path) -> Path:
    """Return the path, or raise `InputError` if the file is too large to be read in one piece."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES:,} bytes")
    return path


def _encoding(path: Path) -> str:
    # Left to itself, charset-normalizer takes some short, valid UTF-8 files for Windows-1252.
    try:
        with path.open(encoding="utf-8") as file:
            while file.read(2**20):
                pass
        return "utf-8-sig"
    except UnicodeDecodeError:
        from charset_normalizer import from_path

    if match := from_path(_within_limit(path), cp_isolation=["utf_16", "cp1252"]).best():
        return match.encoding
    raise InputError(
        f"{path}: neither an .xlsx workbook nor text in UTF-8, UTF-16 or Windows-1252; "
        "save it as UTF-8"
    )
