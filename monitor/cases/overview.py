"""Computes statistics on a community's alerts and its team's answers. They name no member."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from statistics import median
from typing import Any, NamedTuple, TypeVar

import sqlalchemy
from sqlalchemy import ColumnElement
from sqlmodel import col, exists, func, select

from monitor.cases.statistics import BECAME_URGENT, is_unanswered
from monitor.plugin_api.moderation import Moderator
from monitor.plugin_api.results import Level
from monitor.store import case_rows
from monitor.store.database import Transaction, read_only
from monitor.store.tables import Case, CaseStatistic, Member, StoredMessage
from monitor.team import accounts, permissions
from monitor.team.accounts import AccountName

LEVELS = (Level.URGENT, Level.CONCERN)
# A threshold is suggested only with this many false alarms and this many real cases.
LEAST_VERDICTS = 5
LATEST_VERDICTS = 500
MOST_BARS = 31

T = TypeVar("T")
# The database counts the cases that are alike. A group has these columns and a count, `cases`.
Group = Any
_ALIKE = [
    getattr(CaseStatistic, name)
    for name in (
        *("level", "day", "alerted", "shadow", "answered", "outcome"),
        *("answered_by", "closed_by"),
    )
]
_WITH_CASES = sqlalchemy.outerjoin(CaseStatistic, Case)
_GROUPS = (
    sqlalchemy.select(*_ALIKE, func.count().label("cases"))
    .select_from(_WITH_CASES)
    .group_by(*_ALIKE)
)
_WAITS: sqlalchemy.Select[bool, int | None, int | None, datetime | None] = sqlalchemy.select(
    col(CaseStatistic.answered),
    col(CaseStatistic.first_wait),
    col(CaseStatistic.longest_wait),
    sqlalchemy.case((col(Case.level) == CaseStatistic.level, Case.waiting_since)),
).select_from(_WITH_CASES)


@dataclass(frozen=True)
class Suggestion:
    threshold: float
    spared: int  # How many of the false alarms it would have avoided.
    false_alarms: int
    real: int


class Wait(NamedTuple):
    length: timedelta
    at_least: bool  # It depends on a wait that has had no answer.


@dataclass(frozen=True)
class Figures:
    """The statistics for the cases that reached one level in the period."""

    cases: int
    alerted: int
    undelivered: int
    unrecorded: int  # The case is older than the record of deliveries.
    shadowed: int
    unanswered: int
    became_urgent: int
    median_claim: Wait | None
    slowest_claim: Wait | None
    verdicts: Counter[str]


@dataclass(frozen=True)
class Waiting:
    """The cases of one level that wait for an answer now, however old they are."""

    count: int
    longest: timedelta


@dataclass(frozen=True)
class Load:
    moderator: AccountName
    answered: int
    closed: int
    holding: int


@dataclass(frozen=True)
class Bar:
    first: date
    last: date
    urgent: int
    concern: int

    @property
    def total(self) -> int:
        return self.urgent + self.concern

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1


@dataclass(frozen=True)
class Overview:
    levels: dict[Level, Figures]
    waiting: dict[Level, Waiting]
    load: list[Load]
    trend: list[Bar]
    suggestion: Suggestion | None
    opted_in: int


@read_only
def overview(tx: Transaction, me: Moderator, community: str, first: date, last: date) -> Overview:
    key = tx.keys.community(community)
    visible = permissions.visible(tx, me, Case.community, Case.member_id) & (Case.community == key)
    # Once a confidential case is deleted, nothing says whom to keep it from, so nobody sees it.
    counted = visible | (col(CaseStatistic.case_id).is_(None) & ~col(CaseStatistic.confidential))
    counted &= col(CaseStatistic.day).between(first, last) & (CaseStatistic.community == key)
    groups = tx.session.connection().execute(_GROUPS.where(counted)).all()
    waiting = (
        select(Case.level, func.count(), func.min(Case.waiting_since))
        .where(visible, col(Case.waiting_since) <= tx.now)
        .group_by(col(Case.level))
        .order_by(col(Case.level).desc())
    )
    holders = select(Case.holder_id).where(visible, Case.status == "claimed")
    judged = select(Case).where(
        visible, Case.level == Level.CONCERN, col(Case.verdict).is_not(None)
    )
    return Overview(
        levels={
            level: _figures(
                [group for group in groups if group.level == level], *_waits(tx, counted, level)
            )
            for level in LEVELS
        },
        waiting={
            Level(level): Waiting(count, tx.now - (since or tx.now))
            for level, count, since in tx.session.exec(waiting)
        },
        load=_load(tx, community, groups, tx.session.exec(holders).all()),
        trend=_trend(groups, first, last),
        suggestion=_suggestion(
            tx, tx.session.exec(judged.order_by(col(Case.id).desc()).limit(LATEST_VERDICTS)).all()
        ),
        opted_in=_opted_in(tx, key),
    )


def _waits(
    tx: Transaction, counted: ColumnElement[bool], level: Level
) -> tuple[list[Wait], list[Wait]]:
    """Return the cases' first and longest waits.

    A case without an answer counts with its wait so far. Leaving it out would flatter.
    """
    query = _WAITS.where(counted, col(CaseStatistic.level) == level)
    first, longest = [], []
    for answered, first_wait, longest_wait, since in tx.session.connection().execute(query).all():
        if since and since <= tx.now:
            so_far = Wait(tx.now - since, True)
            longest.append(so_far)
            if not answered:
                first.append(so_far)
                continue
        if first_wait is not None and longest_wait is not None:
            first.append(Wait(timedelta(seconds=first_wait), not answered))
            longest.append(Wait(timedelta(seconds=longest_wait), not answered))
    return first, longest


def _count_by(groups: Sequence[Group], key: Callable[[Group], T]) -> Counter[T]:
    counts: Counter[T] = Counter()
    for group in groups:
        counts[key(group)] += group.cases
    return counts


def _figures(groups: Sequence[Group], first: Sequence[Wait], longest: Sequence[Wait]) -> Figures:
    def count(applies: Callable[[Group], bool]) -> int:
        return sum(group.cases for group in groups if applies(group))

    outcomes = _count_by([group for group in groups if group.outcome], lambda g: str(g.outcome))
    return Figures(
        cases=count(lambda group: True),
        alerted=count(lambda group: group.alerted is True),
        undelivered=count(lambda group: group.alerted is False and not group.shadow),
        unrecorded=count(lambda group: group.alerted is None),
        shadowed=count(lambda group: group.alerted is False and group.shadow),
        unanswered=count(is_unanswered),
        became_urgent=outcomes.pop(BECAME_URGENT, 0),
        median_claim=_median(first),
        slowest_claim=max(longest, key=lambda wait: wait.length, default=None),
        verdicts=outcomes,
    )


def _median(waits: Sequence[Wait]) -> Wait | None:
    if not waits:
        return None
    seconds = [wait.length.total_seconds() for wait in waits]
    if_never_answered = [math.inf if w.at_least else s for w, s in zip(waits, seconds, strict=True)]
    so_far = median(seconds)
    return Wait(timedelta(seconds=so_far), median(if_never_answered) > so_far)


def _load(
    tx: Transaction, community: str, groups: Sequence[Group], holders: Sequence[int | None]
) -> list[Load]:
    names = accounts.names(tx)
    answered = _count_by([g for g in groups if g.answered_by], lambda g: names[g.answered_by])
    closed = _count_by([g for g in groups if g.closed_by], lambda g: names[g.closed_by])
    holding = Counter(names[number] for number in holders if number)
    team = {names[moderator.id] for moderator in accounts.team(tx, community)}
    everyone = sorted({*team, *answered, *closed, *holding}, key=lambda m: (m.name.casefold(), m))
    return [Load(one, answered[one], closed[one], holding[one]) for one in everyone]


def _trend(groups: Sequence[Group], first: date, last: date) -> list[Bar]:
    """Count by day, by week or by month: the shortest that gives few enough bars."""
    days = [first + timedelta(n) for n in range((last - first).days + 1)]
    starts = days
    if len(starts) > MOST_BARS:
        starts = [day for day in days if day == first or day.weekday() == 0]
    if len(starts) > MOST_BARS:
        starts = [day for day in days if day == first or day.day == 1]
    counts, bars = _count_by(groups, lambda group: (group.day, group.level)), []
    for start, end in zip(starts, [*starts[1:], last + timedelta(1)], strict=True):
        own = [day for day in days if start <= day < end]
        bars.append(Bar(start, own[-1], *(sum(counts[d, level] for d in own) for level in LEVELS)))
    return bars


def _opted_in(tx: Transaction, community: bytes) -> int:
    wrote = exists().where(col(StoredMessage.member_id) == Member.id)
    consenting = select(func.count()).where(
        Member.community == community, col(Member.opted_in_at).is_not(None) | wrote
    )
    return tx.session.exec(consenting).one()


def _suggestion(tx: Transaction, judged: Sequence[Case]) -> Suggestion | None:
    risks: dict[bool, list[float]] = {True: [], False: []}
    for case in judged:
        details = case_rows.details(tx, case)
        if details.risk and not details.reports:  # A report does not depend on the threshold.
            risks[case.verdict == "false_alarm"].append(details.risk)
    return suggest(risks[True], risks[False])


def suggest(false_alarms: Sequence[float], real: Sequence[float]) -> Suggestion | None:
    """Find the lowest threshold that avoids the most false alarms and loses no real case."""
    if min(len(false_alarms), len(real)) < LEAST_VERDICTS:
        return None
    above = (math.floor(round(risk * 100, 6) + 1) / 100 for risk in false_alarms)
    safe = [threshold for threshold in above if threshold <= min(real)]
    return Suggestion(max(safe, default=0), len(safe), len(false_alarms), len(real))
