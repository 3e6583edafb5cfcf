"""Builds the `Alert` that describes a case as it stands."""

from dataclasses import replace
from datetime import datetime
from typing import cast

from sqlmodel import col, select

from monitor.engine.conversation import ContextReading
from monitor.plugin_api.moderation import Alert, Verdict
from monitor.plugin_api.results import Level
from monitor.store.case_rows import (
    details,
    display_name,
    indicators,
    status,
    who,
)
from monitor.store.contexts import completed_by
from monitor.store.database import Transaction
from monitor.store.tables import Case, StoredMessage
from monitor.store.tables import StoredMessage as Row
from monitor.team import accounts


def current(tx: Transaction, case: Case, alert: Alert) -> Alert:
    return replace(
        alert,
        status=status(case),
        holder=accounts.name_of(tx, case.holder_id),
        waiting=case.waiting_since is not None,
        verdict=cast(Verdict | None, case.verdict),
    )


def as_alert(tx: Transaction, case: Case) -> Alert:
    """It links to the latest message behind the case."""
    person, reports = who(tx, case), details(tx, case).reports
    behind = select(StoredMessage).where(StoredMessage.case_id == case.id)
    gravest = (col(StoredMessage.raised_urgent).desc(), col(StoredMessage.time).desc())
    row = tx.session.exec(behind.order_by(*gravest, col(StoredMessage.id).desc()).limit(1)).first()
    link = tx.keys.open(row.details, row.key)["link"] if row else None
    name = display_name(person)
    alert = Alert(
        case=case.id,
        community=person.community,
        user=person.user if name else "",
        name=name,
        level=Level(case.level),
        indicators=indicators(tx, case),
        link=link or next(reversed(reports), None),
        time=row.time if row else case.opened_at,
    )
    return current(tx, case, with_context(tx, alert, completed_by(tx, row) if row else None))


def erased(number: int, community: str, now: datetime) -> Alert:
    return Alert(
        number, community, "", "", Level.NONE, (), None, now, status="erased", waiting=False
    )


def with_context(tx: Transaction, alert: Alert, context: ContextReading | None) -> Alert:
    """The alert, saying how its message was read and linking to each part that is still kept."""
    if context is None:
        return replace(alert, context=None, parts=())
    rows = tx.session.exec(select(Row).where(col(Row.origin).in_(context.messages)))
    links = {row.origin: tx.keys.open(row.details, row.key)["link"] for row in rows}
    parts = tuple(links.get(origin) for origin in context.messages)
    return replace(alert, link=parts[-1] or alert.link, context=context.kind, parts=parts)
