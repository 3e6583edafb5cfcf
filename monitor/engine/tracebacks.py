"""Lets a plugin's author see its traceback, but only in code that asks with `plugin_tracebacks`.

An exception's message may quote a member, so the live service never asks.
"""

import io
import linecache
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import CodeType
from typing import Any

import cloudpickle

from monitor.plugin_api.errors import InputError, describe
from monitor.text.display import without_controls

MAX_PART_CHARS = 2000  # for each frame and message, since a message may hold a whole batch of texts

# The latest traceback for each failure, by the reason that an error message gives for it.
_collected: ContextVar[dict[str, str] | None] = ContextVar("tracebacks", default=None)


@contextmanager
def plugin_tracebacks() -> Iterator[None]:
    """If the block raises `InputError`, add the tracebacks of the failures it names, as notes."""
    collected: dict[str, str] = {}
    token = _collected.set(collected)
    try:
        yield
    except InputError as error:
        for reason, text in collected.items():
            if reason in str(error):
                error.add_note(without_controls(text))
        raise
    finally:
        _collected.reset(token)


def keep_traceback(reason: str, text: str) -> None:
    """Keep a failure's traceback if it was asked for, and otherwise drop it."""
    if text and (collected := _collected.get()) is not None:
        collected[reason] = text


def note_traceback(error: BaseException) -> None:
    """Call `keep_traceback` for a plugin that failed in this process."""
    keep_traceback(describe(error), traceback_of(error))


def traceback_of(error: BaseException) -> str:
    """Format an exception as Python does. An `InputError` explains itself, and gets none."""
    parts = () if isinstance(error, InputError) else traceback.format_exception(error)
    return "".join(
        part if len(part) <= MAX_PART_CHARS else f"{part[:MAX_PART_CHARS]}...\n" for part in parts
    ).rstrip()


def pickled_with_source(value: object) -> bytes:
    """Pickle a value that may hold a class from a notebook or a script, which cannot be imported.

    cloudpickle alone drops the name of the code's file, and only this process has a cell's lines.
    """
    file = io.BytesIO()
    _SourcePickler(file).dump(value)
    return file.getvalue()


class _SourcePickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        if not isinstance(value, CodeType):
            return super().reducer_override(value)
        name = value.co_filename
        return _code_with_source, (
            *self.dispatch_table[CodeType](value),
            name,
            linecache.getlines(name),
        )


def _code_with_source(build: Any, arguments: Any, name: str, lines: list[str]) -> CodeType:
    # Without a time of modification, linecache does not look for a file to refresh them from.
    linecache.cache[name] = (sum(map(len, lines)), None, lines, name)
    code: CodeType = build(*arguments)
    return code.replace(co_filename=name)
