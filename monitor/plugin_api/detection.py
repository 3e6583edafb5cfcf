"""The two kinds of plugin that run in the worker process: detectors and policies."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel, ConfigDict

from monitor.plugin_api.errors import InputError
from monitor.plugin_api.results import (
    Abstention,
    Assessment,
    Decision,
    Reading,
    Reply,
    Span,
    Window,
)
from monitor.plugin_api.run_context import RunContext
from monitor.plugin_api.threads import Thread

if TYPE_CHECKING:
    from monitor.files.training import Training
    from monitor.learn.backbones import Backbones


class Settings(BaseModel):
    """Base of every table in config.toml. A misspelt key is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Plugin:
    """A name and a settings model, which is filled from `[plugins.NAME]`."""

    name: ClassVar[str]
    settings_model: ClassVar[type[Settings]] = Settings

    def __init__(self, settings: Any) -> None:
        self.settings = settings


class Detector(Plugin):
    """Reads messages and assesses members. Keep `__init__` cheap: heavy work goes in `load`."""

    signals: ClassVar[tuple[str, ...]] = ()
    # True for a costly detector. The engine then calls `review` when needed, instead of `read`.
    reviews: ClassVar[bool] = False
    # A detector that judges urgency better. If it has read a message, this one raises no `urgent`.
    defers_to: ClassVar[str | None] = None
    # True for a detector that sends text elsewhere, or that keeps it. The live service refuses it.
    # Its results stay out of replay's cache, and it is never asked to read variants of a text.
    research_only: ClassVar[bool] = False

    @classmethod
    def follows(cls, settings: Any) -> int | None:
        """Return N to read nothing, and be assessed by `review` of the N latest texts instead."""
        return None

    @classmethod
    def can_be_urgent(cls, settings: Any) -> bool:
        """Return False if no reading is ever urgent. It is then spared the reading in context."""
        return True

    def start_run(self, run: RunContext) -> None:
        """Take the run's context. Called before `load`, and only if `research_only` is set."""

    def load(self, backbones: "Backbones") -> None:
        """Load models. Called in the worker, before any text is given."""

    def version(self) -> str | None:
        """Return a value that changes with the weights. With None, replay caches nothing."""
        return None

    def read(self, texts: Sequence[str]) -> Sequence[Reading | None]:
        """Read each text on its own. None abstains."""
        raise NotImplementedError

    def urgency(self, texts: Sequence[str]) -> Sequence[float] | None:
        """Estimate very cheaply, from 0 to 1, how likely `read` is to find each text urgent.

        When messages are waiting, those from 0.5 up are read first, the highest first. The most
        urgent passages of a long text are also read alone. With None, there is no estimate.
        """
        return None

    def read_replies(self, replies: Sequence[Reply]) -> Sequence[Reading | None]:
        """Read each short answer with its question. A reading is about the answer's writer.

        It can only raise `urgent`. The default abstains, because `read` would take the asker's
        words for those of the member who answers.
        """
        return [None] * len(replies)

    def read_threads(self, threads: Sequence[Thread]) -> Sequence[Reading | None]:
        """Read whole threads, instead of `read`, in a corpus that has them.

        A reading is about `Thread.user`, and counts as that of one message.
        """
        return self.read([thread.text for thread in threads])

    def assess(self, readings: Sequence[Reading]) -> Assessment:
        """Assess a member from this detector's readings: at least one, oldest first."""
        return Assessment(max(reading.score for reading in readings))

    def review(self, texts: Sequence[str]) -> Assessment | Abstention | None:
        """Assess a member from their highest-scoring messages, oldest first. None abstains."""
        raise NotImplementedError

    def review_many(
        self, histories: Sequence[Sequence[str]]
    ) -> Sequence[Assessment | Abstention | None]:
        """Give the `review` of each history. Write this if they are faster to make together."""
        return [self.review(texts) for texts in histories]

    def review_threads(
        self, histories: Sequence[Sequence[Thread]]
    ) -> Sequence[Assessment | Abstention | None]:
        """Review histories of whole threads, instead of `review`, in a corpus that has them."""
        return self.review_many([[thread.text for thread in own] for own in histories])

    def mark(self, text: str) -> Sequence[Span] | None:
        """Return the spans that matter most. With None, they are found by leaving words out."""
        return None

    def train(self, training: "Training") -> None:
        """Fit a model and write it to `training.out`."""
        raise InputError(f"{self.name} has nothing to train")


class Policy(Plugin):
    """Decides whether the evidence is enough for `concern`. The engine itself raises `urgent`."""

    # True if its `threshold` setting is only the risk at which `concern` starts.
    # A comparison then tries all thresholds in one pass.
    cuts_risk: ClassVar[bool] = False

    @property
    def lookback(self) -> int:
        """How many of each detector's latest assessments `decide` needs."""
        return 1

    def decide(self, window: Window) -> Decision:
        """Return the decision. This must be a pure function of the window."""
        raise NotImplementedError
