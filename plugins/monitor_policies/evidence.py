"""The default policy: a CUSUM whose evidence fades with time. docs/policies.md has the formulas."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Annotated

from pydantic import Field

from monitor import Decision, Entry, Policy, Settings, Window
from monitor_policies.reasons import decision

HALF_RISK = 2.3  # the evidence at which risk is 0.5
MAX_SCORE = 0.96  # scores are capped here, so that no single message is enough for a concern
# The assumed share of an at-risk member's messages that show a sign.
SIGN_SHARE = 1 / 15
# Signs may be rarer than that, so an ordinary message counts for only this much of its evidence.
ORDINARY_WEIGHT = 1 / 3
DAY = timedelta(hours=24)
WAKING_DAY = timedelta(hours=18)
# Signs on the same day are closer to one event than to several, so the second counts 1/2, the third
# 1/3, and so on. The weight stops falling here, so that many signs in one day still raise a
# concern.
MIN_WEIGHT = 1 / 5

# These apply in a support community.
BASELINE_MESSAGES = 20  # fewer messages say too little about what is usual for a member
WORSE_ODDS = 4.0  # the odds of a sign are multiplied by this once someone has got worse
SUPPORT_SCALE = 0.35  # so that one threshold suits both kinds of community


class EvidenceSettings(Settings):
    threshold: float = Field(default=0.5, gt=0, le=1)
    half_life_days: float = Field(default=45, gt=0)
    # These two were fitted by benchmarks/concern_weights.py.
    review_weights: dict[str, Annotated[float, Field(ge=0)]] = Field(
        default={"phq9": 0, "longformer": 0.6, "pgnlc": 0.3}
    )
    # The score that counts neither for nor against; otherwise 0.5. A detector is asked only about
    # members who have shown signs, so it may give nearly all of them a high score.
    review_midpoints: dict[str, Annotated[float, Field(gt=0, lt=1)]] = Field(
        default={"phq9": 0.9, "longformer": 0.9, "pgnlc": 0.9}
    )


class Evidence(Policy):
    """Adds up evidence that fades with time, so a decline opens a case and a bad day does not."""

    name = "evidence"
    cuts_risk = True
    settings_model = EvidenceSettings
    settings: EvidenceSettings

    @property
    def lookback(self) -> int:
        return 0

    def decide(self, window: Window) -> Decision:
        entries = _without_repeats(window.entries)
        total, supporting = (
            self._change_from_baseline if window.kind == "support" else self._cusum
        )(entries)
        total *= self._decay(entries[-1], window.entries[-1]) if entries else 0
        # In a support community, reviews would score every member alike.
        counted = total and window.kind == "general" and window.reviews
        added = self._review_evidence(window, supporting) if counted else {}
        whole = total + sum(added.values())
        effects = {name: round(_risk(whole) - _risk(whole - own), 6) for name, own in added.items()}
        threshold = window.threshold or self.settings.threshold
        return replace(decision(_risk(whole), threshold, supporting), effects=effects)

    def _review_evidence(self, window: Window, supporting: Sequence[Entry]) -> dict[str, float]:
        """Return each detector's evidence, for or against. One bad day gets none in favour."""
        times = [entry.time for entry in supporting if entry.time and entry.score >= 0.5]
        highest = 0 if times and times[-1] - times[0] < WAKING_DAY else 1
        weights = self.settings.review_weights
        # A reader's assessment counts only if it is named, since most say no more than their signs.
        assessed = {name: own[-1] for name, own in window.assessments.items() if name in weights}
        added = {}
        for name, view in {**assessed, **window.reviews}.items():
            middle = self.settings.review_midpoints.get(name, 0.5)
            strength = min(max((view.score - middle) / (1 - middle), -1), highest)
            added[name] = weights.get(name, 0) * strength
        return added

    def _cusum(self, entries: Sequence[Entry]) -> tuple[float, list[Entry]]:
        """Return the total evidence in a general community, and the entries that it rests on."""
        total = 0.0
        run: list[Entry] = []  # the entries since the total was last zero
        signs: list[Entry] = []
        for entry in entries:
            if entry.judged or (not total and entry.score < 0.5):
                continue
            score = min(entry.score, MAX_SCORE)
            evidence = math.log(1 - SIGN_SHARE + SIGN_SHARE * score / (1 - score))
            if evidence > 0:
                signs.append(entry)
                evidence *= max(1 / _signs_on_same_day(signs), MIN_WEIGHT)
            else:
                evidence *= ORDINARY_WEIGHT
            total = max(0.0, (total * self._decay(run[-1], entry) if run else 0) + evidence)
            if total:
                run.append(entry)
            else:
                run.clear()
        return total, run

    def _change_from_baseline(self, entries: Sequence[Entry]) -> tuple[float, list[Entry]]:
        """Return the best evidence that signs became more frequent, and the entries since."""
        best, since = 0.0, len(entries)
        signs = [entry.score >= 0.5 for entry in entries]
        earlier_signs = sum(signs)
        recent = recent_signs = 0.0
        for start in range(len(entries) - 1, BASELINE_MESSAGES - 1, -1):
            if entries[start].judged:
                break
            weight = self._decay(entries[start], entries[-1])
            recent, recent_signs = recent + weight, recent_signs + weight * signs[start]
            earlier_signs -= signs[start]
            baseline = (earlier_signs + 1) / (start + 2)
            evidence = recent_signs * math.log(WORSE_ODDS) - recent * math.log(
                1 + (WORSE_ODDS - 1) * baseline
            )
            # A short baseline may be inaccurate, and a long stretch after it would magnify that
            # error.
            evidence *= start / (start + recent)
            if evidence > best:
                best, since = evidence, start
        return best * SUPPORT_SCALE, list(entries[since:])

    def _decay(self, earlier: Entry, later: Entry) -> float:
        if earlier.time is None or later.time is None:
            return 1.0
        return math.pow(0.5, (later.time - earlier.time) / DAY / self.settings.half_life_days)


def _risk(evidence: float) -> float:
    return max(evidence, 0) / (max(evidence, 0) + HALF_RISK)


def _without_repeats(entries: Sequence[Entry]) -> list[Entry]:
    """Drop repeated signs, and unread messages, which must not count as evidence of being well."""
    seen: set[str] = set()
    kept = []
    for entry in entries:
        if entry.readings and (entry.score < 0.5 or entry.digest not in seen):
            seen.add(entry.digest)
            kept.append(entry)
    return kept


def _signs_on_same_day(signs: Sequence[Entry]) -> int:
    """Count the signs on the same day as the last one. Without times, the count is always 1."""
    now = signs[-1].time
    return sum(1 for sign in signs[-5:] if now and sign.time and now - sign.time < WAKING_DAY) or 1
