"""Turns a case file into what its page shows: a sentence, two charts and the detectors' views."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo

from monitor.cases.casefile import CaseFile
from monitor.cases.evidence import Evidence, Point
from monitor.engine.conversation import ContextReading
from monitor.plugin_api.communities import Community
from monitor.plugin_api.languages import Language
from monitor.plugin_api.results import INDICATORS
from monitor.web.console.pages import say

DAYS_SHOWN = 14
PREVIEW_CHARS = 160


@dataclass(frozen=True)
class Chart:
    """Coordinates are percentages of the plot, measured from its top left."""

    points: list[tuple[float, float, bool]]  # x, y, and whether the message was urgent.
    threshold: float | None
    first: date
    last: date
    highest: float


@dataclass(frozen=True)
class View:
    detector: str
    phrase: str
    values: dict[str, object]
    classes: dict[str, float]
    effect: float | None = None  # how much its review changed the member's risk


@dataclass(frozen=True)
class EvidenceGroup:
    """A message, or the messages that were read together, oldest first."""

    parts: list[Evidence]
    context: ContextReading | None

    @property
    def urgent(self) -> bool:
        return self.context is not None or self.parts[-1].point.urgent

    @property
    def revision(self) -> int:
        return max(part.revision or 0 for part in self.parts)

    @property
    def edited(self) -> bool:
        return any(part.edit for part in self.parts)

    @property
    def missing(self) -> int:
        """How many parts have been deleted, or are now behind a later case."""
        shown = {part.id for part in self.parts}
        return len({*self.context.messages} - shown) if self.context else 0

    @property
    def preview(self) -> str:
        return " ".join(part.text or "" for part in self.parts)[:PREVIEW_CHARS]


def evidence_groups(evidence: Sequence[Evidence]) -> list[EvidenceGroup]:
    """Group the messages that were read together, and keep the order of the evidence."""
    groups: dict[tuple[str, int], list[Evidence]] = {}
    for place, item in enumerate(evidence):
        key = ("context", item.context.arrival) if item.context else ("alone", place)
        groups.setdefault(key, []).append(item)
    return [
        EvidenceGroup(sorted(parts, key=lambda p: (p.point.time, p.id)), parts[0].context)
        for parts in groups.values()
    ]


def _why_urgent(groups: Sequence[EvidenceGroup], language: Language) -> list[str]:
    alone = sum(group.urgent and not group.context for group in groups)
    contexts = [group.context for group in groups if group.context]
    joined = sum(len(context.messages) for context in contexts if context.kind == "joined")
    replies = sum(context.kind == "reply" for context in contexts)
    counts = {"urgent": alone, "joined": joined, "reply": replies}
    return [say(language, f"why.{phrase}", count=n) for phrase, n in counts.items() if n]


def why(file: CaseFile, language: Language, community: Community) -> str:
    days = {item.point.time.astimezone(community.timezone).date() for item in file.evidence}
    detected = [name for name in file.line.indicators if name not in ("reported", "requested")]
    sentences = _why_urgent(evidence_groups(file.evidence), language)
    if not sentences and file.detected_crisis:
        sentences.append(say(language, "why.urgent_gone"))
    if not sentences and file.evidence and file.history:
        is_support = community.kind == "support" or file.evidence[0].support
        phrase = "worse" if is_support else "concern" if len(days) > 1 else "one_day"
        signs = say.signs(language, detected[:4])
        count = len(file.evidence)
        sentences.append(say(language, f"why.{phrase}", count=count, days=len(days), signs=signs))
    if any(item.edit for item in file.evidence):
        sentences.append(say(language, "why.edited"))
    if file.reports:
        sentences.append(say(language, "why.reported" if file.line.name else "why.reported_only"))
    if file.alert.asked:
        sentences.append(say(language, f"reason.asked_{file.alert.asked}"))
    return " ".join(sentences) or say(language, "why.gone")


def risk_chart(history: Sequence[Point], threshold: float | None, zone: tzinfo) -> Chart | None:
    known = [(p.time, p.risk, p.urgent) for p in history if p.risk is not None]
    if not known:
        return None
    start, end = known[0][0], known[-1][0]
    points = [
        (
            round(100 * ((time - start) / (end - start) if end > start else 0.5), 1),
            round(100 - 100 * risk, 1),
            urgent,
        )
        for time, risk, urgent in known
    ]
    line = None if threshold is None else round(100 - 100 * threshold, 1)
    first, last = (time.astimezone(zone).date() for time in (start, end))
    return Chart(points, line, first, last, max(risk for _, risk, _ in known))


def indicators_by_day(
    history: Sequence[Point], zone: tzinfo
) -> tuple[list[date], dict[str, list[int | None]]]:
    """Count the messages with each indicator on the latest days. None means that none was read."""
    read: set[date] = set()
    shown: Counter[tuple[str, date]] = Counter()
    for point in history:
        day = point.time.astimezone(zone).date()
        found = [*point.readings.values(), *point.in_context.values()]
        if any(name in reading.signals for reading in found for name in INDICATORS):
            read.add(day)
        names = {name for reading in found for name in reading.indicators}
        shown.update((name, day) for name in names | ({"self_harm"} if point.urgent else set()))
    days = [max(read) - timedelta(back) for back in reversed(range(DAYS_SHOWN))] if read else []
    return days, {n: [shown[n, day] if day in read else None for day in days] for n in INDICATORS}


def detector_views(file: CaseFile, reviewers: Collection[str]) -> list[View]:
    names = (name for point in file.history for name in (*point.readings, *point.in_context))
    views = [_reader_view(name, file.history) for name in dict.fromkeys(names)]
    for name in dict.fromkeys([*file.reviews, *(reviewers if file.history else ())]):
        review = file.reviews.get(name)
        if review is None:
            views.append(View(name, "no_review", {}, {}))
        elif "score" in review:
            score, effect = {"score": review["score"]}, review.get("effect")
            phrase = "reviewed" if name in reviewers else "assessed"
            views.append(View(name, phrase, score, review["classes"], effect))
        elif review["reason"] == "language":
            views.append(View(name, "language", {}, {}))
        else:
            views.append(View(name, "abstained", {"reason": review["reason"]}, {}))
    # A reader's assessment goes under the same heading as its readings.
    order = [view.detector for view in views]
    return sorted(views, key=lambda view: order.index(view.detector))


def _reader_view(name: str, history: Sequence[Point]) -> View:
    """Each message counts with the higher of its scores, alone and in context."""
    scores = []
    for point in history:
        alone, in_context = point.readings.get(name), point.in_context.get(name)
        if in_context and (alone is None or in_context.score > alone.score):
            scores.append((in_context.score, "read_in_context"))
        elif alone:
            scores.append((alone.score, "read"))
    highest, phrase = max(scores, key=lambda pair: pair[0])
    signs = sum(score >= 0.5 for score, _ in scores)
    return View(name, phrase, {"signs": signs, "count": len(scores), "score": highest}, {})
