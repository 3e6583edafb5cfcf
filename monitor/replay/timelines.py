"""Chooses the users whose timelines the report shows, starting with the errors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from monitor.engine.conversation import ContextReading
from monitor.files.gold import Gold
from monitor.plugin_api.readers import Row
from monitor.plugin_api.results import Span
from monitor.replay.run import Outcome
from monitor.text import marked

MAX_USERS = 15  # under each heading
MAX_QUOTES = 3


@dataclass(frozen=True)
class Quote:
    number: int
    parts: list[tuple[str, bool]]  # the text, and whether each part of it is marked


@dataclass(frozen=True)
class Timeline:
    outcome: Outcome
    quotes: Sequence[Quote] = ()
    rationales: Mapping[str, str] = field(default_factory=dict)  # by detector; they may quote

    @property
    def context(self) -> ContextReading | None:
        """The reading in context that raised the first urgent alert, if there is one."""
        return self.outcome.contexts.get(min(self.outcome.urgent, default=0))


def timelines(outcomes: Sequence[Outcome], gold: Gold | None) -> dict[str, list[Timeline]]:
    """Group timelines under headings that give each group's size, with the worst cases first."""
    kinds: dict[str, list[Outcome]] = {"Missed": [], "False alarms": [], "Found": [], "Alerted": []}
    for outcome in sorted(outcomes, key=lambda o: (o.score * (-1 if o.level else 1), o.user)):
        at_risk = gold and gold.at_risk[outcome.user]
        if outcome.level:
            kinds["Found" if at_risk else "False alarms" if gold else "Alerted"].append(outcome)
        elif at_risk:
            kinds["Missed"].append(outcome)
    kinds["Found"].sort(key=lambda outcome: -outcome.at_message)
    return {
        f"{kind}: {len(some):,}" + f", of whom {MAX_USERS} are shown" * (len(some) > MAX_USERS): [
            Timeline(outcome) for outcome in some[:MAX_USERS]
        ]
        for kind, some in kinds.items()
        if some
    }


def quoted(
    shown: Mapping[str, Sequence[Timeline]],
    users: Mapping[str, Sequence[Row]],
    mark: Callable[[str], Sequence[Span]] = lambda _: (),
) -> dict[str, list[Timeline]]:
    """Add quotes, and the detectors' rationales at the first alert, to the timelines.

    Quotes are the highest-scoring messages up to the first alert, and any that were read together.
    """

    def quotes(timeline: Timeline) -> list[Quote]:
        outcome, parts = timeline.outcome, timeline.context.messages if timeline.context else ()
        best = sorted(range(outcome.at_message), key=outcome.signs.__getitem__)[-MAX_QUOTES:]
        numbers = sorted({*(index + 1 for index in best), *parts})
        texts = {number: users[outcome.user][number - 1].text for number in numbers}
        return [Quote(number, marked(text, mark(text))) for number, text in texts.items()]

    def with_text(timeline: Timeline) -> Timeline:
        outcome = timeline.outcome
        views = outcome.views_at_alert if outcome.raised else outcome.views
        rationales = {name: view.rationale for name, view in views.items() if view.rationale}
        return replace(timeline, quotes=quotes(timeline), rationales=rationales)

    return {heading: list(map(with_text, some)) for heading, some in shown.items()}
