"""Helpers that the readers share, for inspecting files and for parsing JSON within limits."""

import json
import re
from pathlib import Path
from typing import Any

from monitor import InputError
from monitor.files.decoding import read_text

MAX_LINE_BYTES = 2_000_000
HEAD_BYTES = 65_536


def head(path: Path) -> str:
    """Return the start of a file as text, or "" if the path is not a file."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        start = file.read(HEAD_BYTES)
    return start.decode(json.detect_encoding(start), "replace").lstrip()


def files_in(folder: Path, pattern: str, suffix: str) -> list[Path]:
    """List the matching files in natural order, so that chunk10 follows chunk9."""
    found = (p for p in folder.glob(pattern) if p.suffix.lower() == suffix and p.name[0] != ".")
    return sorted(found, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(12), str(p)))


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def parse_json(content: str, path: Path, first_line: int = 1) -> Any:
    """Parse JSON, or raise `InputError` with the file, the line and the cause."""
    try:
        return json.loads(content, strict=False)
    except json.JSONDecodeError as error:
        cause = f"line {first_line + error.lineno - 1}: not valid JSON: {error.msg}"
    except RecursionError:
        cause = f"line {first_line}: nested too deeply"
    except ValueError:
        cause = f"line {first_line}: a number of thousands of digits"
    raise InputError(f"{path}, {cause}")
