"""A case as it stands: reading it, and recording what happens to it."""

from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any, cast

from sqlalchemy import ColumnElement, true
from sqlmodel import col, select, update

from monitor.moderation import Alert, CaseError, Moderator, Status, Verdict
from monitor.results import Level
from monitor.store import accounts
from monitor.store.contexts import completed_by, with_context
from monitor.store.database import Transaction
from monitor.store.members import Identity, identity
from monitor.store.tables import Case, CaseEvent, Member, Posted, StoredMessage

# A reported message whose writer is unknown stands in for a member, under a user that starts so.
REPORTED = "reported message "


@dataclass
class Details:
    reports: list[str] = field(default_factory=list)  # links
    only_reported: bool = False  # no detector has raised it
    risk: float = 0.0  # the policy's highest while the case was open
    reviews: dict[str, dict[str, Any]] = field(default_factory=dict)


def member_of(tx: Transaction, case: Case) -> Member:
    return tx.session.get_one(Member, case.member_id)


def who(tx: Transaction, case: Case) -> Identity:
    return identity(tx, member_of(tx, case))


def display_name(person: Identity) -> str:
    """Empty for the unknown writer of a reported message."""
    return "" if person.user.startswith(REPORTED) else person.name or person.user


def details(tx: Transaction, case: Case) -> Details:
    return Details(**tx.keys.open(case.details, case.community)) if case.details else Details()


def save_details(tx: Transaction, case: Case, changed: Details) -> None:
    case.details = tx.keys.seal(asdict(changed), case.community)


def indicators(tx: Transaction, case: Case) -> tuple[str, ...]:
    return tuple(tx.keys.open(case.indicators, member_of(tx, case).key))


def status(case: Case) -> Status:
    return "follow_up" if case.status == "resolved" and case.reminded else cast(Status, case.status)


def unresolved(tx: Transaction, member_id: int) -> Case | None:
    query = select(Case).where(Case.member_id == member_id, Case.status != "resolved")
    return tx.session.exec(query).first()


def within(tx: Transaction, moderator: Moderator, column: Any) -> ColumnElement[bool]:
    """Keeps a query to the moderator's communities."""
    if moderator.communities is None:
        return true()
    return col(column).in_([tx.keys.community(name) for name in moderator.communities])


def permitted(tx: Transaction, moderator: Moderator, case_id: int) -> Case:
    """Another community's case is refused like one that does not exist."""
    case, present = tx.session.get(Case, case_id), accounts.get(tx, moderator.id)
    if case is None or present is None or not present.serves(who(tx, case).community):
        raise CaseError("no_such_case")
    return case


def log(
    tx: Transaction, case: Case, kind: str, by: Moderator | None = None, text: str | None = None
) -> None:
    sealed = tx.keys.seal(text, member_of(tx, case).key) if text else None
    event = CaseEvent(
        case_id=case.id, time=tx.now, kind=kind, account_id=by.id if by else None, text=sealed
    )
    tx.session.add(event)


def changed(tx: Transaction, case: Case) -> None:
    """Have its delivered alerts brought up to date."""
    tx.session.exec(update(Posted).where(col(Posted.case_id) == case.id).values(due_at=tx.now))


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
