"""The default policy: a CUSUM whose evidence fades with time. docs/policies.md has the formulas."""

import math
from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from monitor import Decision, Entry, Policy, Settings, Window
from monitor_policies.reasons import decision

HALF_RISK = 2.3  # the evidence at which risk is 0.5
SURE = 0.96  # no reading is trusted further, so that no single message is enough
# A member at risk is taken to show a sign in one message of this many.
SIGN_SHARE = 1 / 15
DAY = timedelta(hours=24)
WAKING_DAY = timedelta(hours=18)
# A bad day's signs are one event more than several: the second counts 1/2, the third 1/3, and so
# on down to this, so that someone who pours out a great deal at once is still seen.
LEAST_WEIGHT = 1 / 5

# In a support community.
BASELINE_MESSAGES = 20  # fewer say too little about what is usual for a member
WORSE_ODDS = 4.0  # how much likelier a sign is once someone has got worse
SUPPORT_SCALE = 0.35  # so that one threshold suits both kinds of community


class EvidenceSettings(Settings):
    threshold: float = Field(default=0.5, gt=0, le=1)
    half_life_days: float = Field(default=45, gt=0)
    review_weights: dict[str, Annotated[float, Field(ge=0)]] = Field(
        default={"longformer": 0.4, "pgnlc": 0.4}
    )


class Evidence(Policy):
    """Adds up calibrated evidence and lets it fade: a decline is a case, a bad day is not."""

    name = "evidence"
    cuts_risk = True
    settings_model = EvidenceSettings
    settings: EvidenceSettings

    @property
    def lookback(self) -> int:
        return 0

    def decide(self, window: Window) -> Decision:
        entries = _first_of_each(window.entries)
        total, behind = (self._worsening if window.kind == "support" else self._decline)(entries)
        total *= self._fade(entries[-1], window.entries[-1]) if entries else 0
        if total and window.kind == "general":  # in a support group, all would look alike
            total += self._reviewed(window, behind)
        risk = total / (total + HALF_RISK)
        return decision(risk, window.threshold or self.settings.threshold, behind)

    def _reviewed(self, window: Window, behind: Sequence[Entry]) -> float:
        """A review can bring a concern forward, but holds none back, and makes no bad day one."""
        times = [entry.time for entry in behind if entry.time and entry.score >= 0.5]
        if times and times[-1] - times[0] < WAKING_DAY:
            return 0.0
        weights = self.settings.review_weights
        return sum(
            weights.get(name, 0) * max(2 * r.score - 1, 0) for name, r in window.reviews.items()
        )

    def _decline(self, entries: Sequence[Entry]) -> tuple[float, list[Entry]]:
        total = 0.0
        run: list[Entry] = []  # since the total was last zero
        signs: list[Entry] = []
        for entry in entries:
            if entry.judged or (not total and entry.score < 0.5):
                continue
            score = min(entry.score, SURE)
            evidence = math.log(1 - SIGN_SHARE + SIGN_SHARE * score / (1 - score))
            if evidence > 0:
                signs.append(entry)
                evidence *= max(1 / _same_day(signs), LEAST_WEIGHT)
            total = max(0.0, (total * self._fade(run[-1], entry) if run else 0) + evidence)
            if total:
                run.append(entry)
            else:
                run.clear()
        return total, run

    def _worsening(self, entries: Sequence[Entry]) -> tuple[float, list[Entry]]:
        """The best case that signs have been likelier since some message than before it."""
        best, since = 0.0, len(entries)
        signs = [entry.score >= 0.5 for entry in entries]
        all_signs = sum(signs)
        recent = recent_signs = 0.0
        for start in range(len(entries) - 1, BASELINE_MESSAGES - 1, -1):
            if entries[start].judged:
                break
            weight = self._fade(entries[start], entries[-1])
            recent, recent_signs = recent + weight, recent_signs + weight * signs[start]
            all_signs -= signs[start]
            usual = (all_signs + 1) / (start + 2)
            evidence = recent_signs * math.log(WORSE_ODDS) - recent * math.log(
                1 + (WORSE_ODDS - 1) * usual
            )
            # A short baseline may itself be off, which a long stretch after it would magnify.
            evidence *= start / (start + recent)
            if evidence > best:
                best, since = evidence, start
        return best * SUPPORT_SCALE, list(entries[since:])

    def _fade(self, earlier: Entry, later: Entry) -> float:
        if earlier.time is None or later.time is None:
            return 1.0
        return math.pow(0.5, (later.time - earlier.time) / DAY / self.settings.half_life_days)


def _first_of_each(entries: Sequence[Entry]) -> list[Entry]:
    """A pasted text counts once; a message that nothing could read is not taken for a calm one."""
    seen: set[str] = set()
    kept = []
    for entry in entries:
        if entry.readings and (entry.score < 0.5 or entry.digest not in seen):
            seen.add(entry.digest)
            kept.append(entry)
    return kept


def _same_day(signs: Sequence[Entry]) -> int:
    """How many of the signs share a day with the last. Without times, each has its own."""
    now = signs[-1].time
    return sum(1 for sign in signs[-5:] if now and sign.time and now - sign.time < WAKING_DAY) or 1
