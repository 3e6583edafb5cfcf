"""Records a member's consent, its terms and their wishes, and says who has consented."""

from dataclasses import asdict, fields
from datetime import datetime, timedelta

from sqlmodel import col, select

from monitor.plugin_api.consent_terms import FIRST_TERMS, TERMS
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.platforms import Message, Wishes
from monitor.store import erasures
from monitor.store.database import Transaction, read_only
from monitor.store.member_rows import add, find, identity, update_identity
from monitor.store.tables import Member


def opt_in(
    tx: Transaction,
    community: str,
    user: str,
    asked: Wishes | None,
    terms: int | None = None,
    agreed_at: datetime | None = None,
) -> None:
    member = find(tx, community, user) or add(tx, community, user)
    if member.opted_in_at is None:
        member.opted_in_at, member.reads_from = tx.system_time, agreed_at
    member.erase_at = None
    _agree(member, terms)
    if asked:
        update_identity(tx, member, **asdict(asked))


@read_only
def is_outdated(
    tx: Transaction, community: str, user: str, requested_at: datetime, ledger_days: int
) -> bool:
    """Return whether an erasure has followed a request, or may have and is no longer recorded."""
    if requested_at < tx.now - timedelta(days=ledger_days):
        return True
    key = tx.keys.lookup("member", community, user)
    return erasures.recorded_since(tx.session, tx.keys, key, requested_at)


def update_from_message(tx: Transaction, member: Member, message: Message) -> None:
    """Record what a consenting member's message says about them."""
    if message.consent:
        _agree(member, message.terms)
    given = {"name": message.name, "language": message.language, "country": message.country}
    if changes := {field: value for field, value in given.items() if value}:
        if message.language and identity(tx, member).language_chosen:
            del changes["language"]
        update_identity(tx, member, **changes)


def _agree(member: Member, terms: int | None) -> None:
    """An old button or a message that is sent again never takes a member back to older terms."""
    if terms is not None and not FIRST_TERMS <= terms <= TERMS:
        raise InputError(f"the version of the terms must be from {FIRST_TERMS} to {TERMS}")
    if member.terms < (terms or FIRST_TERMS):
        member.terms = terms or FIRST_TERMS


@read_only
def agreed_terms(tx: Transaction, community: str, user: str) -> int | None:
    member = find(tx, community, user)
    return member.terms if member and member.opted_in_at else None


def offer_terms(tx: Transaction, community: str, user: str) -> bool:
    """Return whether the member has yet to be offered the latest terms, and record the offer."""
    member = find(tx, community, user)
    if not (member and member.opted_in_at) or max(member.terms, member.terms_offered) >= TERMS:
        return False
    member.terms_offered = TERMS
    return True


@read_only
def wishes(tx: Transaction, community: str, user: str) -> Wishes | None:
    """Return a member's wishes, or None if they have not opted in."""
    return last_wishes(tx, community, user) if agreed_terms(tx, community, user) else None


@read_only
def last_wishes(tx: Transaction, community: str, user: str) -> Wishes | None:
    """Return the wishes of any known member, also one who has left or has only asked to talk."""
    if (member := find(tx, community, user)) is None:
        return None
    who = identity(tx, member)
    return Wishes(**{field.name: getattr(who, field.name) for field in fields(Wishes)})


@read_only
def consenting(tx: Transaction, community: str) -> list[str]:
    """Return the user ids of a community's members who have opted in."""
    own = select(Member).where(
        Member.community == tx.keys.community(community), col(Member.opted_in_at).is_not(None)
    )
    return [identity(tx, member).user for member in tx.session.exec(own)]


def after_consent(member: Member, written: datetime) -> bool:
    """Return whether a message was written after the member opted in, by the platform's clock."""
    return member.opted_in_at is None or is_since(written, member.reads_from or member.opted_in_at)


def is_since(written: datetime, start: datetime) -> bool:
    """Platforms round a message's time down to the second."""
    return written >= start.replace(microsecond=0)
