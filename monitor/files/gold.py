"""Reads gold files (the true labels) in our format and in those of MentalRiskES and eRisk."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from monitor.files.cells import as_share, binary, label_key, share
from monitor.files.classes import classes_of, mildest_first
from monitor.files.decoding import read_text
from monitor.files.table import MissingHeaderError, Record, column_name, read_table
from monitor.files.workbook import is_workbook
from monitor.plugin_api.errors import InputError

_ERISK_LINE = re.compile(r"\s*([^\s,;]+)[\s,;]+([01])\s*")
_SHARE = "share of "  # the prefix of a cell that holds one class's share of the votes


@dataclass(frozen=True)
class Gold:
    """The true labels. For every kind of gold file, a user's label is a share for each class."""

    kind: Literal["binary", "soft", "classes", "shares"]
    classes: tuple[str, ...]  # mildest first
    shares: dict[str, tuple[float, ...]]

    @cached_property
    def at_risk(self) -> dict[str, bool]:
        """Whether each user is at risk. As in MentalRiskES, half of the votes are enough."""
        return {user: shares[0] <= 0.5 for user, shares in self.shares.items()}

    def label(self, user: str) -> str | float:
        """Return the user's label as it would be written in a gold file."""
        shares = self.shares[user]
        return shares[1] if self.kind == "soft" else self.classes[shares.index(max(shares))]


def read_gold(path: Path) -> dict[str, bool]:
    """Read a gold file, and return whether each user is at risk."""
    return gold_of(gold_records(path)).at_risk


def gold_records(path: Path, column: str | None = None) -> dict[str, Record]:
    """Return each user's row, with a `label` cell. With shares, the label is the largest class."""
    wanted = column_name(column or "label")
    try:
        records = list(read_table(path, ("user", wanted)))
    except MissingHeaderError as error:
        records = [] if column else _headerless(path) or _other_columns(path)
        if not records:
            raise error from None
    if not records:
        raise InputError(f"{path}: no labels below the header")
    for record in records if column else ():
        record.cells["label"] = record[wanted]
    return one_label_each(records)


def _headerless(path: Path) -> list[Record]:
    """Read eRisk's layout, which is a name and 0 or 1 on each line, without a header."""
    if is_workbook(path):
        return []
    lines = enumerate(read_text(path).splitlines(), 1)
    found = [(number, _ERISK_LINE.fullmatch(line)) for number, line in lines if line.strip()]
    if not (found and found[0][1]):
        return []
    for number, match in found:
        if not match:
            raise InputError(f"{path}, line {number}: not a name followed by 0 or 1")
    return [Record(path, n, {"user": match[1], "label": match[2]}) for n, match in found if match]


def _other_columns(path: Path) -> list[Record]:
    """Read MentalRiskES's layout, whose `bs` column is the binary label, or a column per class."""
    try:
        records = list(read_table(path, ("user",)))
    except MissingHeaderError:
        return []
    shares = Counter(n for r in records for n in r.cells if n and as_share(r[n]) is not None)
    names = [name for name, count in shares.items() if name != "user" and 2 * count >= len(records)]
    if "bs" not in names and len(names) < 2:
        return []
    for record in records:
        if missing := [name for name in names if name not in record.cells]:
            raise record.error(f"fewer fields than the header: no {missing[0]}")
        if "bs" in names:
            record.cells["label"] = record["bs"]
        else:
            record.cells["label"] = max(names, key=lambda name: share(record, name))
            record.cells.update({_SHARE + name: record[name] for name in names})
            if abs(sum(share(record, name) for name in names) - 1) > 0.05:
                raise record.error(f"{', '.join(names)} do not add up to 1; name a --gold-column")
    return records


def one_label_each(records: Iterable[Record]) -> dict[str, Record]:
    """Return each user's first row, and raise `InputError` if a user has conflicting labels."""
    first: dict[str, Record] = {}
    for record in records:
        if label_key(first.setdefault(record.required("user"), record)) != label_key(record):
            raise record.error(f"user {record['user']!r} already has another label")
    return first


def gold_of(records: Mapping[str, Record], mildest: str | None = None) -> Gold:
    """Work out which kind of labels the rows hold, and build the `Gold`."""
    first = next(iter(records.values()))
    if columns := [name.removeprefix(_SHARE) for name in first.cells if name.startswith(_SHARE)]:
        if not (classes := mildest_first(columns, mildest)):
            listed = ", ".join(columns)
            raise InputError(f"{first.path}: name a --gold-column, or the --mildest of {listed}")
        shares = {u: tuple(share(r, name) for name in classes) for u, r in records.items()}
        return Gold("shares", tuple(classes), shares)
    values = {user: as_share(record["label"]) for user, record in records.items()}
    # Among numeric labels, a stray 2 is more likely a typo than a class, unless the mildest is
    # named.
    if None not in values.values() or (mildest is None and set(values.values()) != {None}):
        for user, value in values.items():
            if value is None:
                binary(records[user], "label")
        shares = {user: (round(1 - v, 9), v) for user, v in values.items() if v is not None}
        return Gold("binary" if set(values.values()) <= {0, 1} else "soft", ("0", "1"), shares)
    names = classes_of(list(records.values()), mildest)
    shares = {u: tuple(float(key == label_key(r)) for key in names) for u, r in records.items()}
    return Gold("classes" if len(names) > 2 else "binary", tuple(names.values()), shares)
