"""Labelling tasks: the question that a person is asked, and the cells that the answer fills in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from monitor.plugin_api.errors import InputError
from monitor.plugin_api.results import INDICATORS

Cells = dict[str, str]

_DATD = """Does the writer seem to have depression or anxiety now?
  They say that they do: 1.
  They did once, and it is over: 0.
  It is about someone else: 0.
  It is a brief feeling, from something small or soon past: 0.
  It could be read either way: 1, since a miss costs more than a second look.
Type 1 or 0."""


@dataclass(frozen=True)
class Choice:
    """A task that gives each row one class."""

    column: str
    answers: dict[str, str]  # the class for each accepted input
    guide: str

    @property
    def columns(self) -> Sequence[str]:
        return (self.column,)

    def cells(self, typed: str) -> Cells | None:
        answer = self.answers.get(typed.casefold())
        return None if answer is None else {self.column: answer}


class Indicators:
    """A task that gives each row any number of the nine PHQ-9 indicators."""

    columns = INDICATORS
    guide = (
        "Which signs does the writer show, in themselves and at present?\n  "
        + "  ".join(f"{number} {name}" for number, name in enumerate(INDICATORS, 1))
        + "\nType their numbers, or 0 for none."
    )

    def cells(self, typed: str) -> Cells | None:
        if not re.fullmatch(r"0|[1-9][1-9, ]*", typed):
            return None
        return {name: str(int(str(n) in typed)) for n, name in enumerate(INDICATORS, 1)}


Task = Choice | Indicators


def task_named(name: str, column: str) -> Task:
    """Parse `--task`, which is `symptoms`, `datd`, or class names separated by commas."""
    if name.lower() == "symptoms":
        return Indicators()
    if name.lower() == "datd":
        return Choice(column, {"0": "0", "1": "1"}, _DATD)
    classes = list(dict.fromkeys(filter(None, map(str.strip, name.split(",")))))
    if len(classes) < 2:
        raise InputError("--task takes symptoms, datd, or classes such as none,mild,severe")
    answers = {one.casefold(): one for one in classes}
    if any(one.isdecimal() for one in classes):
        return Choice(column, answers, f"Type one of: {', '.join(classes)}.")
    numbered = {str(number): one for number, one in enumerate(classes, 1)}
    listed = "  ".join(f"{number} {one}" for number, one in numbered.items())
    return Choice(column, answers | numbered, f"Type a number or a name: {listed}")
