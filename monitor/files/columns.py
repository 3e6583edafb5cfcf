"""Decides which column of a table is which: by its usual names, or as the user has named it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from monitor.plugin_api.errors import InputError

# Alternative column names. If several are present, the first is used, except that several
# candidates for `text` are an error.
COLUMN_ALIASES = {
    "user": "user_id userid from_id author_id nick username user_name screen_name author sender "
    "member subject_id subject",
    "time": "timestamp datetime date_time created_utc created_at created sent_at date",
    "text": "message body content selftext tweet full_text post comment",
    "label": "class target",
}
NAMEABLE = ("user", "time", "text", "title")

# A context variable, so that the names also reach the tables that a plugin reads.
_NAMED: ContextVar[tuple[Path, Mapping[str, str]] | None] = ContextVar("columns", default=None)


def column_name(cell: str) -> str:
    """Normalise a header cell to lower case with underscores."""
    return "_".join(cell.strip().strip('"').lower().replace("-", " ").split())


@contextmanager
def named_columns(source: Path, **names: str | None) -> Iterator[None]:
    """Within this block, read `user`, `time`, `text` and `title` from the columns of these names.

    `source`, a file or a folder, must have them. Any other table uses those that it has, and
    `gold_user` before `user`. An empty name for `time` or `title` leaves that column unread.
    """
    given = {column: column_name(name) for column, name in names.items() if name is not None}
    for column, name in given.items():
        if column not in (*NAMEABLE, "gold_user"):
            raise InputError(f"only these columns can be named: {', '.join(NAMEABLE)}, gold_user")
        if not name and column not in ("time", "title"):
            raise InputError(f"{_flag(column)} needs the name of a column")
    used = [name for column, name in given.items() if name and column != "gold_user"]
    if len(used) > len(set(used)):
        raise InputError("one column is named for two purposes")
    token = _NAMED.set((source, given))
    try:
        yield
    finally:
        _NAMED.reset(token)


class Columns:
    """The columns that are wanted from one file."""

    def __init__(self, path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> None:
        self.path, self.required, self.optional = path, required, optional
        source, named = _NAMED.get() or (path, {})
        self._is_source = path == source or ("text" in required and path.is_relative_to(source))
        wanted = (*required, *optional, *["title"] * ("text" in required))
        self._named = {column: [named[column]] for column in wanted if column in named}
        if "gold_user" in named and "user" in wanted and not self._is_source:
            self._named["user"] = [named["gold_user"], *self._named.get("user", ())]

    def is_header(self, names: Collection[str], use_aliases: bool) -> bool:
        return all(
            self._named_in(column, names)
            or column in names
            or (use_aliases and _aliases_in(column, names))
            for column in self.required
        )

    def renamed(self, names: Sequence[str]) -> list[str]:
        """Return the header, with each wanted column under its standard name."""
        changes: dict[str, str] = {}
        for column, named in self._named.items():
            name = self._named_in(column, names)
            if name or named == [""]:
                changes.setdefault(column, f"{column}_given")
            if name:
                changes[name] = column
        aliased = (*self.required, *({"time"} & {*self.optional}))
        unsettled = [column for column in aliased if self._named.get(column) != [""]]
        return renamed([changes.get(name, name) for name in names], unsettled, str(self.path))

    def require_named(self, names: Collection[str]) -> None:
        """Raise `InputError` for a misspelt name, rather than read some other column."""
        for column, (name, *_) in self._named.items() if self._is_source else ():
            if name and name not in names:
                raise InputError(f"{self.path}: {_flag(column)} {name}: there is no such column")

    def describe(self) -> str:
        """List the required columns for an error message, with the options that can name them."""
        names = ", ".join(self._named.get(column, [column])[0] for column in self.required)
        flags = [_flag(c) for c in self.required if c in NAMEABLE and c not in self._named]
        if "label" in self.required and "user" in self.required:
            flags = [_flag("gold_user"), _flag("gold")]
        return names + f"; for other names, pass {' or '.join(flags)}" * bool(flags)

    def _named_in(self, column: str, names: Collection[str]) -> str | None:
        return next((name for name in self._named.get(column, ()) if name and name in names), None)


def renamed(names: Sequence[str], wanted: Sequence[str], place: str) -> list[str]:
    """Return the column names, with an alias renamed to each wanted name that is missing."""
    changes = {}
    for column in wanted:
        if column not in names and (others := _aliases_in(column, names)):
            # A table of both comments and posts fills one of these two in each row.
            if column == "text" and others[1:] and others != ["body", "selftext"]:
                raise InputError(
                    f"{place}: {' or '.join(others)} may be the text; name one with --text-column"
                )
            changes[others[0]] = column
    return [changes.get(name, name) for name in names]


def _aliases_in(wanted: str, names: Collection[str]) -> list[str]:
    return [name for name in COLUMN_ALIASES.get(wanted, "").split() if name in names]


def _flag(column: str) -> str:
    return f"--{column.replace('_', '-')}-column"
