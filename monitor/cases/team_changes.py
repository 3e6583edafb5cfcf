"""Brings cases up to date with changed accounts.

A command in another process can change an account, so the change only sets a flag on the account.
The service handles the flag at its next tick, and before any action.
"""

from sqlmodel import col, select

from monitor.alerts.routes import Alerting
from monitor.cases import runner
from monitor.cases.state import AccessLost, AccountsMerged, MemberIsModerator
from monitor.store.database import Transaction
from monitor.store.tables import Account, Case
from monitor.team import accounts, permissions


def apply_pending(tx: Transaction, alerting: Alerting) -> bool:
    """Return whether any account had changed."""
    changed = tx.session.exec(select(Account).where(col(Account.changed))).all()
    for account in changed:
        account.changed = False
        _update_cases(tx, account, alerting)
    return bool(changed)


def _update_cases(tx: Transaction, account: Account, alerting: Alerting) -> None:
    moderator = accounts.get(tx, account.id)
    if moderator:
        own = col(Case.member_id).in_(permissions.own_members(tx, moderator))
        for case in tx.session.exec(select(Case).where(own)).all():
            if permissions.is_confidential(tx, case):
                runner.apply(tx, case, MemberIsModerator(), alerting)
    has_follow_up = col(Case.follow_up_due) | col(Case.follow_up_at).is_not(None)
    held = col(Case.holder_id) == account.id
    if not account.merged_into:
        held &= col(Case.status) == "claimed"
    for case in tx.session.exec(select(Case).where(held | has_follow_up)).all():
        number = account.id
        if account.merged_into:
            runner.apply(tx, case, AccountsMerged(number, account.merged_into), alerting)
            number = account.merged_into
        owner = accounts.get(tx, number)
        if owner is None or not permissions.may_see(tx, owner, case):
            runner.apply(tx, case, AccessLost(number), alerting)
