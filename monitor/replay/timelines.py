"""The users whom a report shows message by message: its errors first."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from monitor.engine.conversation import ContextReading
from monitor.files.gold import Gold
from monitor.plugin_api.readers import Row
from monitor.plugin_api.results import Span
from monitor.replay.run import Outcome
from monitor.text import marked

MOST_USERS = 15  # of each kind
MOST_QUOTES = 3


@dataclass(frozen=True)
class Quote:
    number: int
    parts: list[tuple[str, bool]]  # the text, and whether each part of it is marked


@dataclass(frozen=True)
class Timeline:
    outcome: Outcome
    quotes: Sequence[Quote] = ()

    @property
    def context(self) -> ContextReading | None:
        """The reading behind the first urgent alert, unless its message is urgent alone."""
        return self.outcome.contexts.get(min(self.outcome.urgent, default=0))


def timelines(outcomes: Sequence[Outcome], gold: Gold | None) -> dict[str, list[Timeline]]:
    """Under headings that say how many there are in all. The worst of each kind lead."""
    kinds: dict[str, list[Outcome]] = {"Missed": [], "False alarms": [], "Found": [], "Alerted": []}
    for outcome in sorted(outcomes, key=lambda o: (o.score * (-1 if o.level else 1), o.user)):
        at_risk = gold and gold.at_risk[outcome.user]
        if outcome.level:
            kinds["Found" if at_risk else "False alarms" if gold else "Alerted"].append(outcome)
        elif at_risk:
            kinds["Missed"].append(outcome)
    kinds["Found"].sort(key=lambda outcome: -outcome.at_message)
    return {
        f"{kind}: {len(some):,}" + f", of whom {MOST_USERS} are shown" * (len(some) > MOST_USERS): [
            Timeline(outcome) for outcome in some[:MOST_USERS]
        ]
        for kind, some in kinds.items()
        if some
    }


def quoted(
    shown: Mapping[str, Sequence[Timeline]],
    users: Mapping[str, Sequence[Row]],
    mark: Callable[[str], Sequence[Span]] = lambda _: (),
) -> dict[str, list[Timeline]]:
    """With the messages that scored highest, up to the first alert, and those read together."""

    def quotes(timeline: Timeline) -> list[Quote]:
        outcome, parts = timeline.outcome, timeline.context.messages if timeline.context else ()
        best = sorted(range(outcome.at_message), key=outcome.signs.__getitem__)[-MOST_QUOTES:]
        numbers = sorted({*(place + 1 for place in best), *parts})
        texts = {number: users[outcome.user][number - 1].text for number in numbers}
        return [Quote(number, marked(text, mark(text))) for number, text in texts.items()]

    return {k: [replace(t, quotes=quotes(t)) for t in some] for k, some in shown.items()}
