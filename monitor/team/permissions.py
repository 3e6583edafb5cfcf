"""Limits a moderator to the cases of their own communities."""

from typing import Any

from sqlalchemy import ColumnElement, true
from sqlmodel import col

from monitor.plugin_api.moderation import CaseError, Moderator
from monitor.store.case_rows import who
from monitor.store.database import Transaction
from monitor.store.tables import Case
from monitor.team import accounts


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
