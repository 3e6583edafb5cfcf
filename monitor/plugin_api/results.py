"""What passes between detectors, the engine and policies. All of it is plain data."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from enum import IntEnum
from typing import Any, Literal

CommunityKind = Literal["general", "support"]
# How a message was read: joined to the member's earlier ones, or with the question it replies to.
ContextKind = Literal["joined", "reply"]
Span = tuple[int, int]  # Start and end offsets in a text.
# The nine items of the PHQ-9, as detectors name their signals and labelled files their columns.
INDICATORS = (
    "interest",
    "mood",
    "sleep",
    "energy",
    "appetite",
    "self_worth",
    "concentration",
    "movement",
    "self_harm",
)


class Level(IntEnum):
    """How soon a moderator is needed."""

    NONE = 0
    CONCERN = 1
    URGENT = 2

    def __str__(self) -> str:
        return self.name.lower()


@dataclass(frozen=True, slots=True)
class Reading:
    """One detector's view of one message. It is stored, so it holds scores and never text."""

    score: float  # 0 to 1, higher is worse
    signals: Mapping[str, float] = field(default_factory=dict)  # 0 to 1; moderators see the names
    urgent: bool = False  # It shows the writer's own suicidal thoughts or self-harm. Alert now.
    label: str | None = None  # a class name; by default 1 from a score of 0.5, else 0
    extra: Mapping[str, float] = field(default_factory=dict)  # for the detector's own `assess`

    def __reduce__(self) -> tuple[Any, ...]:
        # Whole windows go to the worker, and default pickling is several times slower.
        return Reading, (self.score, self.signals, self.urgent, self.label, self.extra)

    @property
    def indicators(self) -> list[str]:
        """The signals that are more likely present than not."""
        return [name for name, value in self.signals.items() if value >= 0.5]


@dataclass(frozen=True, slots=True)
class Reply:
    """A member's short answer, and the message of another member that it replies to."""

    question: str
    answer: str


@dataclass(frozen=True, slots=True)
class Assessment:
    """One detector's view of one member."""

    score: float  # 0 to 1, higher is worse
    label: str | None = None
    classes: Mapping[str, float] = field(default_factory=dict)  # probabilities, mildest first
    # The detector's reasons, in words. They may quote the member, so the host never stores them.
    # Only a replay report with `--show-text` shows them.
    rationale: str = field(default="", repr=False)


@dataclass(frozen=True, slots=True)
class Abstention:
    """A review that gives no score, with its reason. Moderators see the reason."""

    reason: str = ""  # A few words, or "language", which the console shows as a sentence.


Review = Assessment | Abstention


def review_fields(review: Review) -> dict[str, Any]:
    """Return the fields of a review that may be stored, which are all but its rationale."""
    return {name: value for name, value in asdict(review).items() if name != "rationale"}


def review_from(fields: Mapping[str, Any]) -> Review:
    """Rebuild a review from the result of `review_fields`."""
    return Assessment(**fields) if "score" in fields else Abstention(**fields)


@dataclass(frozen=True, slots=True)
class Entry:
    """A message as a policy sees it."""

    id: int  # Rises in order of arrival. An edit keeps it.
    time: datetime | None
    digest: str  # equal for messages that say the same thing
    readings: Mapping[str, Reading]  # by detector; one that abstained or failed is absent
    judged: bool = False  # a moderator has given a verdict since it arrived
    score: float = field(init=False)  # the highest that any detector gave it

    def __post_init__(self) -> None:
        highest = max((reading.score for reading in self.readings.values()), default=0.0)
        object.__setattr__(self, "score", highest)

    def __reduce__(self) -> tuple[Any, ...]:
        return Entry, (self.id, self.time, self.digest, self.readings, self.judged)


@dataclass(frozen=True, slots=True)
class Window:
    """All that a policy may use."""

    entries: tuple[Entry, ...]  # oldest first; the last one's time counts as now
    # By detector, over the entries since the last verdict. The last assessment is the present
    # one; those before it leave out the newest one, two, ... entries, up to `Policy.lookback`.
    assessments: Mapping[str, tuple[Assessment, ...]] = field(default_factory=dict)
    reviews: Mapping[str, Assessment] = field(default_factory=dict)
    kind: CommunityKind = "general"
    threshold: float | None = None  # the community's own, to use instead of the policy's

    @property
    def unjudged(self) -> list[Entry]:
        """The entries since the last verdict."""
        return [entry for entry in self.entries if not entry.judged]


@dataclass(frozen=True, slots=True)
class Decision:
    """What to do about a member after one message, and why."""

    level: Level
    score: float  # the member's risk, 0 to 1
    messages: tuple[int, ...] = ()  # The `Entry.id`s behind it, the most important last.
    indicators: tuple[str, ...] = ()
    # By detector: how much its review or assessment changed `score`. The case page shows it.
    effects: Mapping[str, float] = field(default_factory=dict, hash=False)


def as_json(result: Reading | Decision) -> dict[str, Any]:
    """Return a result's fields. This is `asdict` without its slow, deep copy."""
    return {name: getattr(result, name) for name in result.__dataclass_fields__}
