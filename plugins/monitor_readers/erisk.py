"""Reads eRisk's XML, which has one file for each user, or for each user and chunk."""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from monitor import InputError, Reader, Row
from monitor.files.decoding import read_text
from monitor.files.plain import message_rows
from monitor.files.table import Record
from monitor_readers.parsing import files_in, head

# The files contain character references that XML forbids. They are escaped before parsing and
# decoded afterwards, which also means that no entity can be expanded.
_CDATA_OR_ENTITY = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos);)", re.DOTALL
)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_LOST_AMPERSAND = re.compile(r" ?(?<!&)(#\d{2,6};)")


def _text(element: ElementTree.Element, tag: str) -> str:
    found = next((child for child in element if child.tag.upper() == tag), None)
    written = "" if found is None else "".join(found.itertext())
    return html.unescape(_LOST_AMPERSAND.sub(r"&\1", written)).strip()


class Erisk(Reader):
    """eRisk's XML, whole or in chunks."""

    name = "erisk"
    last_resort = True

    def recognises(self, path: Path) -> bool:
        first = files_in(path, "**/*", ".xml")[:1] if path.is_dir() else [path]
        return any(re.match(r"(?=<).*<INDIVIDUAL", head(file), re.DOTALL | re.I) for file in first)

    def read(self, path: Path) -> Iterator[Row]:
        seen: set[Row] = set()
        for file in files_in(path, "**/*", ".xml") if path.is_dir() else [path]:
            rows = list(message_rows(self._records(file).__iter__))
            if not rows:
                self.skipped["files without a writing"] += 1
            elif rows[0].time and rows[-1].time and rows[0].time > rows[-1].time:
                rows.reverse()  # this also keeps the order of writings within the same second
            for row in rows:
                if row.time and row in seen:
                    self.skipped["in the files twice"] += 1
                else:
                    yield row
            seen.update(rows)

    def _records(self, file: Path) -> list[Record]:
        content = _CDATA_OR_ENTITY.sub(
            lambda found: found[1] or "&amp;", _CONTROL.sub(" ", read_text(file))
        )
        try:
            root = ElementTree.fromstring(content.lstrip())
        except ElementTree.ParseError as error:
            cause = str(error).partition(":")[0]
            raise InputError(f"{file}, line {error.position[0]}: not valid XML: {cause}") from None
        if not (user := _text(root, "ID")):
            raise InputError(f"{file}: no INDIVIDUAL with an ID")
        writings = [child for child in root if child.tag.upper() == "WRITING"]
        cells = (
            {
                "user": user,
                "time": _text(w, "DATE"),
                "title": _text(w, "TITLE"),
                "text": _text(w, "TEXT"),
            }
            for w in writings
        )
        return [Record(file, number, some, "writing") for number, some in enumerate(cells, 1)]
