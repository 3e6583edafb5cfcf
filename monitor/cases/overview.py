"""Computes statistics on a community's alerts and its team's answers. They name no member."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from statistics import median

from sqlmodel import col, exists, func, select

from monitor.plugin_api.moderation import Moderator
from monitor.plugin_api.results import Level
from monitor.store import case_rows
from monitor.store.database import Transaction, read_only
from monitor.store.tables import Case, Member, StoredMessage
from monitor.team import permissions

PERIOD = timedelta(days=30)
# A threshold is suggested only with this many false alarms and this many real cases.
LEAST_VERDICTS = 5
LATEST_VERDICTS = 500


@dataclass(frozen=True)
class Suggestion:
    threshold: float
    spared: int  # How many of the false alarms it would have avoided.
    false_alarms: int
    real: int


@dataclass(frozen=True)
class Figures:
    """The statistics for one level."""

    alerts: int
    shadowed: int
    median_claim: timedelta | None
    slowest_claim: timedelta | None
    verdicts: Counter[str]


@dataclass(frozen=True)
class Overview:
    levels: dict[Level, Figures]
    suggestion: Suggestion | None
    opted_in: int


@read_only
def overview(tx: Transaction, me: Moderator, community: str) -> Overview:
    key = tx.keys.community(community)
    visible = permissions.visible(tx, me, Case.community, Case.member_id)
    recent = select(Case.level, Case.shadow, Case.claim_seconds, Case.verdict).where(
        visible, Case.community == key, Case.opened_at > tx.now - PERIOD
    )
    cases, levels = tx.session.exec(recent).all(), {}
    for level in (Level.URGENT, Level.CONCERN):
        rows = [row for row in cases if row[0] == level]
        waits = [timedelta(seconds=seconds) for _, _, seconds, _ in rows if seconds is not None]
        shadowed = sum(shadow for _, shadow, _, _ in rows)
        verdicts = Counter(verdict for *_, verdict in rows if verdict)
        typical = timedelta(seconds=median(w.total_seconds() for w in waits)) if waits else None
        levels[level] = Figures(
            len(rows) - shadowed, shadowed, typical, max(waits, default=None), verdicts
        )

    judged = select(Case).where(
        visible, Case.community == key, Case.level == Level.CONCERN, col(Case.verdict).is_not(None)
    )
    risks: dict[bool, list[float]] = {True: [], False: []}
    for case in tx.session.exec(judged.order_by(col(Case.id).desc()).limit(LATEST_VERDICTS)):
        details = case_rows.details(tx, case)
        if details.risk and not details.reports:  # A report does not depend on the threshold.
            risks[case.verdict == "false_alarm"].append(details.risk)
    wrote = exists().where(col(StoredMessage.member_id) == Member.id)
    consenting = select(func.count()).where(
        Member.community == key, col(Member.opted_in_at).is_not(None) | wrote
    )
    return Overview(levels, suggest(risks[True], risks[False]), tx.session.exec(consenting).one())


def suggest(false_alarms: Sequence[float], real: Sequence[float]) -> Suggestion | None:
    """Find the lowest threshold that avoids the most false alarms and loses no real case."""
    if min(len(false_alarms), len(real)) < LEAST_VERDICTS:
        return None
    above = (math.floor(round(risk * 100, 6) + 1) / 100 for risk in false_alarms)
    safe = [threshold for threshold in above if threshold <= min(real)]
    return Suggestion(max(safe, default=0), len(safe), len(false_alarms), len(real))
