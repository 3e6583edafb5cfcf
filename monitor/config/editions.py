"""A shared task's constants: for its metrics, its labels and its server."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from monitor.plugin_api.detection import Settings

DEFAULT_EDITION = "mentalriskes-2023-2"

# What a subtask asks about a user: 0 or 1, a share of the votes, a class, or a share for each.
Answer = Literal["alert", "estimate", "class", "shares"]
Address = Annotated[str, Field(pattern=r"^(/([\w.~-]|\{(token|run|subtask|trial)\})+)+$")]
Context = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]


class Edition(Settings):
    """`[editions.NAME]`."""

    p: float = Field(gt=0)  # How fast the latency penalty grows.
    o: tuple[PositiveInt, ...] = (5, 30)  # The deadlines of the ERDE metric.
    labels: tuple[str, ...] = ()  # The names of its classes, the mildest first.
    ranked_after: tuple[PositiveInt, ...] = ()  # The message counts at which users are ranked.
    contexts: tuple[Context, ...] = ()  # Those to be sent for each user, beside the prediction.
    protocol: Literal["mentalriskes", "erisk", "erisk-threads"] = "mentalriskes"
    read: Address = "/task1/getmessages{trial}/{token}"
    submit: Address = "/task1/submit{trial}/{token}/{run}"
    subtasks: dict[str, Answer] = Field(default={"a": "alert"}, min_length=1)
    runs: int = Field(default=3, ge=1, le=20)
    # If true, a round ends once every run has answered. Otherwise it ends at the next read.
    waits: bool = True

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if {"class", "shares"} & {*self.subtasks.values()} and len(self.labels) < 2:
            raise ValueError("a subtask with classes needs `labels`")
        if "{token}" not in self.read or not ("{token}" in self.submit and "{run}" in self.submit):
            raise ValueError("`read` needs {token}, and `submit` {token} and {run}")
        if len(self.subtasks) > 1 and "{subtask}" not in self.submit:
            raise ValueError("with several subtasks, `submit` needs {subtask}")
        if self.is_erisk and (self.contexts or {*self.subtasks.values()} != {"alert"}):
            raise ValueError("eRisk's protocol takes only alerts")
        if len(self.contexts) == 1 or "none" in self.contexts:
            raise ValueError("`contexts` needs two or more names, other than none")
        return self

    @property
    def is_erisk(self) -> bool:
        return self.protocol != "mentalriskes"

    @staticmethod
    def address(form: str, subtask: str, trial: str, token: str = "{token}", run: str = "") -> str:
        return form.format(subtask=subtask, trial=trial, token=token, run=run)


@cache
def built_in() -> dict[str, Edition]:
    tables = tomllib.loads((files("monitor.config") / "editions.toml").read_text("utf-8"))
    return {name: Edition(**table) for name, table in tables["editions"].items()}
