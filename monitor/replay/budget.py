"""Chooses the concern threshold for a budget of false alarms, by conformal calibration."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction

from monitor.plugin_api.errors import InputError

# Under the default policy, a single message can reach a risk of 0.29. The threshold must stay above
# that, even if the data has no signs at all.
LOWEST_THRESHOLD = 0.35
STEP = 1e-6  # scores have six decimals, and a score equal to the threshold reaches it
_PERIODS = {"day": 1, "week": 7, "month": 30, "year": 365}
_BUDGET = re.compile(
    r"(?P<some>\d+(?:\.\d+)?)\s*(?:members?\s*)?"
    r"(?:(?P<percent>%)(?:\s*of members)?"
    r"|(?:in|of|per|/)\s*(?P<all>\d+(?:,\d{3})*)(?:\s*members)?)?"
    r"(?:\s*(?:a|per|each|every|/)\s*(?P<period>day|week|month|year))?"
)


@dataclass(frozen=True)
class Budget:
    """An acceptable rate of false alarms, such as 1 member in 100 a month."""

    share: Fraction  # the share of members who are not at risk but get a `concern`
    period: str = "month"

    @classmethod
    def parse(cls, text: str) -> "Budget":
        if match := _BUDGET.fullmatch(text.strip().lower()):
            whole = 100 if match["percent"] else int((match["all"] or "1").replace(",", ""))
            if 0 < Fraction(match["some"]) < whole:
                return cls(Fraction(match["some"]) / whole, match["period"] or "month")
        raise InputError('write the budget like "1 member in 100 a month" or "2% a week"')

    def __str__(self) -> str:
        return f"1 member in {float(1 / self.share):.4g} a {self.period}"

    @property
    def length(self) -> timedelta:
        return timedelta(days=_PERIODS[self.period])

    @property
    def members_needed(self) -> int:
        return math.ceil(1 / self.share) - 1

    def threshold(self, peaks: Sequence[float]) -> float | None:
        """Return the threshold that meets this budget, or None if there are too few members.

        `peaks` holds the highest risk of each member who is not at risk.
        """
        rank = math.ceil((len(peaks) + 1) * (1 - self.share))
        if rank > len(peaks):
            return None
        return min(round(max(sorted(peaks)[rank - 1] + STEP, LOWEST_THRESHOLD), 6), 1.0)


def peak(times: Sequence[datetime | None], risks: Sequence[float], period: timedelta) -> float:
    """Return a member's highest risk in the latest period, or overall if there are no times."""
    end, pairs = times[-1], zip(times, risks, strict=True)
    return max(risk for time, risk in pairs if end is None or time is None or end - time <= period)


def span(histories: Sequence[Sequence[datetime | None]]) -> timedelta | None:
    """Return the time from the first message to the last, or None if there are no times."""
    times = [time for some in histories for time in (some[0], some[-1]) if time]
    return max(times) - min(times) if times else None
