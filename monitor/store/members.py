"""Consent, intake and erasure."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlmodel import col, delete, select, update

from monitor.communities import Language
from monitor.engine.conversation import is_short_answer
from monitor.errors import InputError
from monitor.platforms import Message, Wishes
from monitor.store.database import Transaction
from monitor.store.questions import link_answers
from monitor.store.tables import Case, Member, Memo, Posted, StoredMessage, Unread


class Identity(NamedTuple):
    community: str
    user: str
    name: str | None = None
    language: Language | None = None
    country: str | None = None
    safety_net: bool = False


def identity(tx: Transaction, member: Member) -> Identity:
    return Identity(*tx.keys.open(member.identity, member.key))


def find(tx: Transaction, community: str, user: str) -> Member | None:
    key = tx.keys.lookup("member", community, user)
    return tx.session.exec(select(Member).where(Member.key == key)).first()


def add(tx: Transaction, community: str, user: str) -> Member:
    key = tx.keys.lookup("member", community, user)
    sealed = tx.keys.seal(Identity(community, user), key)
    member = Member(key=key, identity=sealed, community=tx.keys.community(community))
    tx.session.add(member)
    tx.session.flush()
    return member


def _change(tx: Transaction, member: Member, **changes: Any) -> None:
    before = identity(tx, member)
    if (after := before._replace(**changes)) != before:
        member.identity = tx.keys.seal(after, member.key)


def opt_in(tx: Transaction, community: str, user: str, asked: Wishes | None) -> None:
    member = find(tx, community, user) or add(tx, community, user)
    member.opted_in_at = member.opted_in_at or tx.now
    if asked:
        _change(tx, member, **asdict(asked))


def wishes(tx: Transaction, community: str, user: str) -> Wishes | None:
    member = find(tx, community, user)
    if member is None or member.opted_in_at is None:
        return None
    who = identity(tx, member)
    return Wishes(who.language, who.country, who.safety_net)


def submit(tx: Transaction, messages: Sequence[tuple[Message, str]], text_age: timedelta) -> int:
    """Store each message, given with its digest, if it has consent; count those that had."""
    writers = [tx.keys.lookup("member", m.community, m.user) for m, _ in messages]
    known = {m.key: m for m in tx.session.exec(select(Member).where(col(Member.key).in_(writers)))}
    latest = _latest_versions(tx, [message for message, _ in messages])
    accepted = 0
    answers: list[tuple[StoredMessage, bytes]] = []
    for writer, (message, digest) in zip(writers, messages, strict=True):
        member = known.get(writer)
        if not message.consent and (member is None or member.opted_in_at is None):
            continue
        if message.unordered and member and not _after_consent(member, message.time or tx.now):
            continue
        accepted += 1
        member = known[writer] = member or add(tx, message.community, message.user)
        if message.name:
            _change(tx, member, name=message.name)
        if message.unread and not message.edited:
            key = _key(tx, message)
            row = Unread(key=key, member_id=member.id, kind=message.unread, received_at=tx.now)
            tx.session.merge(row)
        if message.text or message.edited or not message.unread:
            stored = _store(tx, member, message, digest, text_age, latest)
            if stored and (question := _question_key(tx, message, stored)):
                answers.append((stored, question))
    tx.session.flush()
    for version in latest.values():
        version.origin = version.origin or version.id
    link_answers(tx, answers)
    return accepted


def _key(tx: Transaction, message: Message) -> bytes:
    return tx.keys.lookup("message", message.community, message.id)


def _question_key(tx: Transaction, message: Message, row: StoredMessage) -> bytes | None:
    """The key of the message that this one replies to, if this one is a short answer."""
    if not is_short_answer(message.text):
        return None
    reply_to = tx.keys.open(row.details, row.key).get("reply_to")
    return tx.keys.lookup("message", message.community, reply_to) if reply_to else None


def _latest_versions(tx: Transaction, messages: Sequence[Message]) -> dict[bytes, StoredMessage]:
    keys = [_key(tx, message) for message in messages]
    versions = select(StoredMessage).where(col(StoredMessage.key).in_(keys))
    return {row.key: row for row in tx.session.exec(versions.order_by(col(StoredMessage.id)))}


def amend(tx: Transaction, messages: Sequence[tuple[Message, str]], text_age: timedelta) -> None:
    """As `submit`, but only for what is stored: one that has expired must not come back."""
    stored = _latest_versions(tx, [message for message, _ in messages])
    submit(tx, [pair for pair in messages if _key(tx, pair[0]) in stored], text_age)


def kept_messages(tx: Transaction, community: str) -> list[str]:
    """Their ids, oldest first."""
    own = select(StoredMessage.key, StoredMessage.details).join(Member)
    own = own.where(Member.community == tx.keys.community(community)).order_by(
        col(StoredMessage.id)
    )
    return list({tx.keys.open(details, key)["id"]: None for key, details in tx.session.exec(own)})


def consenting(tx: Transaction, community: str) -> list[str]:
    own = select(Member).where(
        Member.community == tx.keys.community(community), col(Member.opted_in_at).is_not(None)
    )
    return [identity(tx, member).user for member in tx.session.exec(own)]


def _after_consent(member: Member, written: datetime) -> bool:
    return member.opted_in_at is None or written >= member.opted_in_at.replace(microsecond=0)


def _store(
    tx: Transaction,
    member: Member,
    message: Message,
    digest: str,
    text_age: timedelta,
    latest: dict[bytes, StoredMessage],
) -> StoredMessage | None:
    """Returns the new row, or None if there is nothing new to store."""
    key = _key(tx, message)
    last = latest.get(key)
    row = StoredMessage(
        origin=0,  # its own id, once it has one
        key=key,
        member_id=member.id,
        # A time in the future would age the member's whole window out.
        time=min(message.time or tx.now, tx.now),
        received_at=tx.now,
        edited_at=message.edited,
        expires_at=tx.now + timedelta(hours=message.keep_hours) if message.keep_hours else None,
        text_hash=tx.keys.lookup("text", message.community, message.id, message.text),
        text=tx.keys.seal(message.text, key),
        details=tx.keys.seal(_details(tx, message, digest, last), key),
    )
    if last:
        if last.member_id != member.id:
            raise InputError("an id is already used by another user's message in this community")
        outdated = last.edited_at and (not message.edited or message.edited < last.edited_at)
        if outdated or last.text_hash == row.text_hash:
            return None
        tx.session.flush()  # the last version may have come in this very batch
        row.origin = last.origin = last.origin or last.id
        row.time = last.time
        row.expires_at = last.expires_at or row.expires_at
        row.raised_urgent, row.case_id = last.raised_urgent, last.case_id
        row.context = last.context
        row.unmarked = row.case_id is not None
    elif message.edited:
        # A mere reaction can arrive as an edit. It must not bring in what was written before
        # consent, or bring back what retention took.
        fresh = message.text and tx.now - row.time <= text_age
        if not (fresh and _after_consent(member, row.time)):
            return None
    tx.session.add(row)
    latest[key] = row
    return row


def _details(
    tx: Transaction, message: Message, digest: str, last: StoredMessage | None
) -> dict[str, Any]:
    details = {"id": message.id, "link": message.link, "digest": digest}
    # An edit need not say again what the message replies to.
    replied_to = tx.keys.open(last.details, last.key).get("reply_to") if last else None
    if reply_to := message.reply_to or replied_to:
        details["reply_to"] = reply_to
    # The HTTP API has no field for the time of an edit, so a later `time` is taken as that.
    written = min(message.time or tx.now, tx.now)
    if last and not message.edited and written > last.time:
        details["changed"] = written.isoformat()
    return details


def erase_member(tx: Transaction, community: str, user: str) -> bool:
    """Foreign keys take the member's messages, cases, notes and unsent alerts too."""
    key = tx.keys.lookup("member", community, user)
    theirs = col(Posted.case_id).in_(select(Case.id).join(Member).where(Member.key == key))
    tx.session.exec(update(Posted).where(theirs).values(due_at=tx.now))
    return bool(tx.session.exec(delete(Member).where(col(Member.key) == key)).rowcount)


def erase_message(tx: Transaction, community: str, message_id: str) -> bool:
    key = tx.keys.lookup("message", community, message_id)
    rows = tx.session.exec(select(StoredMessage).where(StoredMessage.key == key)).all()
    for row in rows:
        tx.session.get_one(Member, row.member_id).review = None
        tx.session.delete(row)
    counted = tx.session.exec(delete(Unread).where(col(Unread.key) == key)).rowcount
    return bool(rows or counted)


def recall(tx: Transaction, name: str) -> Any:
    memo = tx.session.get(Memo, tx.keys.lookup("memo", name))
    return None if memo is None else tx.keys.open(memo.value, memo.key)


def remember(tx: Transaction, name: str, value: Any) -> None:
    key = tx.keys.lookup("memo", name)
    tx.session.merge(Memo(key=key, value=tx.keys.seal(value, key)))
