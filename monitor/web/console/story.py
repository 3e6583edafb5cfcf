"""Turns a case file into what its page shows: a sentence, two charts and the detectors' views."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo

from monitor.communities import Community, Language
from monitor.results import INDICATORS
from monitor.store.casefile import CaseFile, Point
from monitor.web.console.pages import say

DAYS_SHOWN = 14


@dataclass(frozen=True)
class Chart:
    """Places are percentages of the plot, from its top left."""

    points: list[tuple[float, float, bool]]  # the last says whether it was urgent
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


def why(file: CaseFile, language: Language, community: Community) -> str:
    urgent = sum(item.point.urgent for item in file.evidence)
    days = {item.point.time.astimezone(community.timezone).date() for item in file.evidence}
    detected = [name for name in file.line.indicators if name != "reported"]
    sentences = []
    if urgent:
        sentences.append(
            say(language, "why.urgent" if urgent == 1 else "why.urgent_many", count=urgent)
        )
    elif file.evidence and file.history:
        phrase = (
            "worse" if community.kind == "support" else "concern" if len(days) > 1 else "one_day"
        )
        signs = say.signs(language, detected[:4])
        count = len(file.evidence)
        sentences.append(say(language, f"why.{phrase}", count=count, days=len(days), signs=signs))
    if file.reports:
        sentences.append(say(language, "why.reported" if file.line.name else "why.reported_only"))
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
    """The latest days, and how many messages showed each indicator; None if none was read."""
    read: set[date] = set()
    shown: Counter[tuple[str, date]] = Counter()
    for point in history:
        day, found = point.time.astimezone(zone).date(), point.readings.values()
        if any(name in reading.signals for reading in found for name in INDICATORS):
            read.add(day)
        names = {name for reading in found for name in reading.indicators}
        shown.update((name, day) for name in names | ({"self_harm"} if point.urgent else set()))
    days = [max(read) - timedelta(back) for back in reversed(range(DAYS_SHOWN))] if read else []
    return days, {n: [shown[n, day] if day in read else None for day in days] for n in INDICATORS}


def detector_views(file: CaseFile, reviewers: Collection[str]) -> list[View]:
    views = []
    for name in dict.fromkeys(name for point in file.history for name in point.readings):
        scores = [point.readings[name].score for point in file.history if name in point.readings]
        signs = sum(score >= 0.5 for score in scores)
        views.append(
            View(name, "read", {"signs": signs, "count": len(scores), "score": max(scores)}, {})
        )
    for name in dict.fromkeys([*file.reviews, *(reviewers if file.history else ())]):
        review = file.reviews.get(name)
        if review is None:
            views.append(View(name, "no_review", {}, {}))
        elif "score" in review:
            views.append(View(name, "reviewed", {"score": review["score"]}, review["classes"]))
        elif review["reason"] == "language":
            views.append(View(name, "language", {}, {}))
        else:
            views.append(View(name, "abstained", {"reason": review["reason"]}, {}))
    return views
