"""Turns decisions and members' reports into events, and attaches their messages to the case."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from sqlmodel import col, select

from monitor.alerts.content import with_context
from monitor.alerts.routes import Alerting
from monitor.cases import runner
from monitor.cases.state import Assessed, EvidenceEdited, Raised, Reported
from monitor.members import muting
from monitor.plugin_api.communities import Community
from monitor.plugin_api.moderation import Alert
from monitor.plugin_api.results import Decision, Level, Review, review_fields
from monitor.store import case_rows, member_rows
from monitor.store.contexts import completed_by
from monitor.store.database import Transaction
from monitor.store.tables import Case, Member, Stage, StoredMessage

WEEK = timedelta(days=7)


def raise_case(
    tx: Transaction,
    row: StoredMessage,
    decision: Decision,
    alerting: Alerting,
    edited: bool = False,
) -> None:
    """Open or raise the case of the member who wrote `row`, and queue its alerts.

    `edited` means that the message was already urgent in other words.
    """
    member = tx.session.get_one(Member, row.member_id)
    community = alerting.community(member_rows.identity(tx, member).community)
    urgent = decision.level is Level.URGENT
    if member.erase_at and not urgent:
        return  # Only an urgent case outlasts leaving.
    case = runner.open_case(tx, member, alerting)
    origins = decision.messages or (row.origin,)
    messages = _versions(tx, origins)
    linked = messages.get(origins[-1], [row])[-1]

    def describe(alert: Alert) -> Alert:
        link = tx.keys.open(linked.details, linked.key)["link"]
        alert = replace(alert, indicators=decision.indicators, link=link, time=linked.time)
        in_context = urgent and decision.messages
        return with_context(tx, alert, completed_by(tx, row) if in_context else None)

    is_capped = not urgent and (community.kind == "support" or row.support)
    capped_until = _capped_until(tx, case, community) if is_capped else None
    edits_evidence = edited and row.case_id == case.id
    event = Raised(decision.level, decision.indicators, capped_until, edits_evidence)
    runner.apply(tx, case, event, alerting, describe)
    for origin, versions in messages.items():
        latest = versions[-1]
        read = [v for v in versions if v.id <= row.id or v.stage != Stage.STORED] or versions
        counted = row if origin == row.origin else read[-1]
        if edits_evidence and latest.case_id == case.id:
            for version in versions:  # The case keeps the scores that first raised it.
                version.news_revision = case.revision
        # A concern decision does not take an urgent message from the case that it raised.
        elif urgent or not (latest.case_id == case.id or latest.raised_urgent or latest.context):
            _attach(case, versions, counted, is_news=urgent)
        if urgent:
            for version in versions:
                version.urgent_wording = max(version.urgent_wording or 0, counted.wording)


def report(
    tx: Transaction,
    community: str,
    message_id: str,
    link: str,
    level: Level,
    alerting: Alerting,
    sender: str | None = None,
) -> bool:
    """Open or raise a case for a reported message. Return False if its sender is muted."""
    if sender is not None and muting.muted_until(tx, community, sender):
        return False
    key = tx.keys.lookup("message", community, message_id)
    stored = select(StoredMessage).where(StoredMessage.key == key)
    versions = list(tx.session.exec(stored.order_by(col(StoredMessage.id))))
    if versions:
        member = tx.session.get_one(Member, versions[0].member_id)
    else:
        user = case_rows.REPORTED + message_id
        member = member_rows.find(tx, community, user) or member_rows.add(tx, community, user)
    case = runner.open_case(tx, member, alerting)

    def describe(alert: Alert) -> Alert:
        time = versions[0].time if versions else tx.now
        return with_context(tx, replace(alert, link=link, time=time), None)

    revision = case.revision
    runner.apply(tx, case, Reported(level, link), alerting, describe)
    if case.revision != revision:
        muting.record_reporter(tx, case, community, sender)
        if versions:
            _attach_reported(case, versions)
    return True


def _attach_reported(case: Case, versions: list[StoredMessage]) -> None:
    if versions[-1].case_id == case.id:
        for version in versions:
            version.news_revision = case.revision
    elif not (versions[-1].raised_urgent or versions[-1].context):
        _attach(case, versions, versions[-1], is_news=True, mark_words=False)


def observe(
    tx: Transaction,
    case: Case,
    risk: float,
    reviews: Mapping[str, Review],
    effects: Mapping[str, float],
    alerting: Alerting,
) -> None:
    """Save the latest risk and reviews on an open case, with each review's effect on the risk."""
    fields = {name: review_fields(review) for name, review in reviews.items()}
    for name in fields.keys() & effects.keys():
        fields[name]["effect"] = effects[name]
    event = Assessed(risk, fields)
    runner.apply(tx, case, event, alerting)


def record_edit(tx: Transaction, row: StoredMessage, alerting: Alerting) -> None:
    """Record in an unresolved case that `row` is an edit of one of its messages."""
    if row.case_id and row.is_edited_evidence:
        case = tx.session.get_one(Case, row.case_id)
        if case.status != "resolved":
            runner.apply(tx, case, EvidenceEdited(), alerting)


def _versions(tx: Transaction, origins: tuple[int, ...]) -> dict[int, list[StoredMessage]]:
    """Return the stored versions of each message, oldest first."""
    found: dict[int, list[StoredMessage]] = {}
    rows = select(StoredMessage).where(col(StoredMessage.origin).in_(origins))
    for row in tx.session.exec(rows.order_by(col(StoredMessage.id))):
        found.setdefault(row.origin, []).append(row)
    return found


def _attach(
    case: Case,
    versions: list[StoredMessage],
    evidence: StoredMessage,
    is_news: bool,
    mark_words: bool = True,
) -> None:
    """Make a message evidence of the case, and record which of its versions counted."""
    for version in versions:
        version.unmarked |= mark_words and version.case_id != case.id
        version.case_id, version.evidence_id, version.original = case.id, evidence.id, None
        version.news_revision = case.revision if is_news else None


def _capped_until(tx: Transaction, case: Case, community: Community) -> datetime | None:
    """Return when a place comes free, if the community has reached its weekly cap."""
    recent = select(Case.concern_at).where(
        Case.community == case.community, col(Case.concern_at) > tx.now - WEEK
    )
    latest_first = recent.order_by(col(Case.concern_at).desc())
    full = tx.session.exec(latest_first.offset(community.weekly_cap - 1).limit(1)).first()
    return full + WEEK if full else None
