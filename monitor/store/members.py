"""Consent, intake and erasure."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from sqlmodel import col, delete, select

from monitor.errors import InputError
from monitor.platforms import Message
from monitor.store.database import Transaction
from monitor.store.tables import Member, Memo, StoredMessage


class Identity(NamedTuple):
    community: str
    user: str
    name: str | None = None


def identity(tx: Transaction, member: Member) -> Identity:
    return Identity(*tx.keys.open(member.identity, member.key))


def _find(tx: Transaction, community: str, user: str) -> Member | None:
    key = tx.keys.lookup("member", community, user)
    return tx.session.exec(select(Member).where(Member.key == key)).first()


def _add(tx: Transaction, community: str, user: str) -> Member:
    key = tx.keys.lookup("member", community, user)
    member = Member(key=key, identity=tx.keys.seal(Identity(community, user), key))
    tx.session.add(member)
    tx.session.flush()
    return member


def opt_in(tx: Transaction, community: str, user: str) -> None:
    member = _find(tx, community, user) or _add(tx, community, user)
    member.opted_in_at = member.opted_in_at or tx.now


def has_consent(tx: Transaction, community: str, user: str) -> bool:
    member = _find(tx, community, user)
    return member is not None and member.opted_in_at is not None


def submit(tx: Transaction, messages: Sequence[tuple[Message, str]], text_age: timedelta) -> int:
    """Store each message, given with its digest, if it has consent; count those that had."""
    accepted = 0
    for message, digest in messages:
        member = _find(tx, message.community, message.user)
        if not message.consent and (member is None or member.opted_in_at is None):
            continue
        accepted += 1
        member = member or _add(tx, message.community, message.user)
        if message.name and message.name != identity(tx, member).name:
            named = Identity(message.community, message.user, message.name)
            member.identity = tx.keys.seal(named, member.key)
        _store(tx, member, message, digest, text_age)
    return accepted


def _store(
    tx: Transaction, member: Member, message: Message, digest: str, text_age: timedelta
) -> None:
    key = tx.keys.lookup("message", message.community, message.id)
    row = StoredMessage(
        origin=0,
        key=key,
        member_id=member.id,
        # A time in the future would age the member's whole window out.
        time=min(message.time or tx.now, tx.now),
        received_at=tx.now,
        edited_at=message.edited,
        text_hash=tx.keys.lookup("text", message.community, message.id, message.text),
        text=tx.keys.seal(message.text, key),
        details=tx.keys.seal({"id": message.id, "link": message.link, "digest": digest}, key),
    )
    versions = select(StoredMessage).where(StoredMessage.key == key)
    last = tx.session.exec(versions.order_by(col(StoredMessage.id).desc())).first()
    if last is not None:
        if last.member_id != member.id:
            raise InputError("an id is already used by another user's message in this community")
        outdated = last.edited_at and (not message.edited or message.edited < last.edited_at)
        if outdated or last.text_hash == row.text_hash:
            return
        row.origin, row.time = last.origin, last.time
        row.raised_urgent, row.case_id = last.raised_urgent, last.case_id
    elif message.edited:
        # A mere reaction can arrive as an edit. It must not bring in what was written before
        # consent, or bring back what retention took.
        consented = member.opted_in_at is None or row.time >= member.opted_in_at.replace(
            microsecond=0
        )
        if not (consented and message.text and tx.now - row.time <= text_age):
            return
    tx.session.add(row)
    tx.session.flush()
    row.origin = row.origin or row.id


def erase_member(tx: Transaction, community: str, user: str) -> bool:
    """Foreign keys take the member's messages, cases and unsent alerts too."""
    key = tx.keys.lookup("member", community, user)
    return bool(tx.session.exec(delete(Member).where(col(Member.key) == key)).rowcount)


def erase_message(tx: Transaction, community: str, message_id: str) -> bool:
    key = tx.keys.lookup("message", community, message_id)
    rows = tx.session.exec(select(StoredMessage).where(StoredMessage.key == key)).all()
    for row in rows:
        tx.session.get_one(Member, row.member_id).review = None
        tx.session.delete(row)
    return bool(rows)


def recall(tx: Transaction, name: str) -> Any:
    memo = tx.session.get(Memo, tx.keys.lookup("memo", name))
    return None if memo is None else tx.keys.open(memo.value, memo.key)


def remember(tx: Transaction, name: str, value: Any) -> None:
    key = tx.keys.lookup("memo", name)
    tx.session.merge(Memo(key=key, value=tx.keys.seal(value, key)))
