"""Asks a person in the terminal for each row's label."""

import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING

from monitor.cli.common import note

if TYPE_CHECKING:
    from monitor.learn.labelling.sheet import Sheet
    from monitor.learn.labelling.tasks import Task

KEYS = "/skip (or just Enter) passes a row, /undo goes back, /help repeats this, /quit stops."


def ask(sheet: "Sheet", task: "Task", offers: Iterator[int], extra: dict[str, str]) -> None:
    """Each answer is saved at once. `extra` are further cells for the rows that get one."""
    note(f"{task.guide}\n{KEYS}")
    done: list[int] = []
    again: list[int] = []
    while (row := again.pop() if again else next(offers, None)) is not None:
        note(f"\nRow {row + 1}:\n{_harmless(sheet.texts[row])}")
        typed = _typed(task, bool(done))
        if typed == "/quit":
            return
        if typed == "/undo":
            again += [row, done.pop()]
            sheet.fill(again[-1], dict.fromkeys([*task.columns, *extra], ""))
        elif cells := task.cells(typed):
            sheet.fill(row, cells | extra)
            done.append(row)
        sheet.save()


def _typed(task: "Task", can_undo: bool) -> str:
    while True:
        try:
            typed = input("> ").strip().lower()
        except (EOFError, KeyboardInterrupt):
            return "/quit"
        if task.cells(typed) or typed in ("", "/skip", "/quit") or (typed == "/undo" and can_undo):
            return typed
        note(f"{task.guide}\n{KEYS}")


def _harmless(text: str) -> str:
    """A terminal would obey the escape codes in a post."""
    return "".join(c if c == "\n" or unicodedata.category(c) != "Cc" else " " for c in text)
