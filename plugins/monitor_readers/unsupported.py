"""Names the chat exports that no built-in reader reads, so that they are refused for that cause."""

import re
from pathlib import Path

from monitor import InputError
from monitor_readers.parsing import head

ADVICE = "convert it to a table with the columns user, time and text"


def _with_keys(*keys: str) -> re.Pattern[str]:
    return re.compile(r"\{" + "".join(rf'(?=.*?(?<!\\)"{key}"\s*:)' for key in keys), re.DOTALL)


_EXPORTS = {
    "a Discord export": _with_keys("guild", "channel", "messages"),
    "a Messenger or Instagram export": _with_keys("participants", "messages", "sender_name"),
    "an Element export": _with_keys("room_name", "messages", "export_date"),
    "a Google Chat export": _with_keys("messages", "creator", "created_date"),
    "a Skype export": _with_keys("exportDate", "conversations"),
    "a WhatsApp export": re.compile(
        r"\u200e?\[?\d{1,4}[/.-]\d\d?[/.-]\d{1,4},? \d\d?[:.]\d\d[^\n\],;]{0,12}(?:\]| -) "
    ),
    "a Discord export in plain text": re.compile(r"={20,}\s+Guild: "),
    "an HTML page": re.compile(r"<(?:!doctype html|html)", re.IGNORECASE),
}


def refuse_unsupported(path: Path) -> None:
    start = "" if path.suffix.lower() in (".csv", ".tsv") else head(path)
    for name, pattern in _EXPORTS.items():
        if pattern.match(start):
            raise InputError(f"{path}: this looks like {name}, which is not supported; {ADVICE}")
    if path.suffix.lower() in (".zip", ".gz", ".bz2", ".xz", ".7z", ".tar"):
        raise InputError(f"{path}: an archive is not supported; unpack it first")
