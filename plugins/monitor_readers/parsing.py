"""Helpers that the readers share, for inspecting files and for parsing JSON within limits."""

import json
import re
from pathlib import Path
from typing import Any

from monitor import InputError

MAX_FILE_BYTES = 1_000_000_000  # for a file that must be parsed in one piece
MAX_LINE_BYTES = 2_000_000
HEAD_BYTES = 65_536


def head(path: Path) -> str:
    """Return the start of a file as text, or "" if the path is not a file."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return file.read(HEAD_BYTES).decode("utf-8-sig", "replace").lstrip()


def files_in(folder: Path, pattern: str, suffix: str) -> list[Path]:
    """List the matching files in natural order, so that chunk10 follows chunk9."""
    found = (p for p in folder.glob(pattern) if p.suffix.lower() == suffix and p.name[0] != ".")
    return sorted(found, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(12), str(p)))


def read_whole(path: Path) -> bytes:
    """Read a whole file, or raise `InputError` if it is too large."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES:,} bytes")
    return path.read_bytes()


def parse_json(content: bytes, path: Path, first_line: int = 1, **options: Any) -> Any:
    """Parse JSON, or raise `InputError` with the file, the line and the cause."""
    try:
        return json.loads(content, strict=False, **options)
    except json.JSONDecodeError as error:
        cause = f"line {first_line + error.lineno - 1}: not valid JSON: {error.msg}"
    except RecursionError:
        cause = f"line {first_line}: nested too deeply"
    except ValueError:
        cause = f"line {first_line}: not UTF-8 text, or a number of thousands of digits"
    raise InputError(f"{path}, {cause}")
