"""Stores the messages of consenting members, and their edits."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlmodel import col, select

from monitor.engine.conversation import is_short_answer
from monitor.members.consent import after_consent
from monitor.members.questions import link_answers
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.platforms import Message
from monitor.store.database import Transaction, read_only
from monitor.store.member_rows import add, update_identity
from monitor.store.tables import Member, StoredMessage, UnreadMedia


def submit(tx: Transaction, messages: Sequence[tuple[Message, str]], text_age: timedelta) -> int:
    """Store the messages that have consent, and return their number. Each comes with a digest."""
    writers = [tx.keys.lookup("member", m.community, m.user) for m, _ in messages]
    known = {m.key: m for m in tx.session.exec(select(Member).where(col(Member.key).in_(writers)))}
    latest = _latest_versions(tx, [message for message, _ in messages])
    accepted = 0
    answers: list[tuple[StoredMessage, bytes]] = []
    for writer, (message, digest) in zip(writers, messages, strict=True):
        member = known.get(writer)
        if not message.consent and (member is None or member.opted_in_at is None):
            continue
        if message.unordered and member and not after_consent(member, message.time or tx.now):
            continue
        accepted += 1
        member = known[writer] = member or add(tx, message.community, message.user)
        if message.name:
            update_identity(tx, member, name=message.name)
        if message.unread and not message.edited:
            key = _key(tx, message)
            row = UnreadMedia(key=key, member_id=member.id, kind=message.unread, received_at=tx.now)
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
    """Return the key of the message that this one replies to, if this one is a short answer."""
    if not is_short_answer(message.text):
        return None
    reply_to = tx.keys.open(row.details, row.key).get("reply_to")
    return tx.keys.lookup("message", message.community, reply_to) if reply_to else None


def _latest_versions(tx: Transaction, messages: Sequence[Message]) -> dict[bytes, StoredMessage]:
    keys = [_key(tx, message) for message in messages]
    versions = select(StoredMessage).where(col(StoredMessage.key).in_(keys))
    return {row.key: row for row in tx.session.exec(versions.order_by(col(StoredMessage.id)))}


def amend(tx: Transaction, messages: Sequence[tuple[Message, str]], text_age: timedelta) -> None:
    """Store edits of messages that are still stored, so that an expired one cannot come back."""
    stored = _latest_versions(tx, [message for message, _ in messages])
    submit(tx, [pair for pair in messages if _key(tx, pair[0]) in stored], text_age)


@read_only
def kept_messages(tx: Transaction, community: str) -> list[str]:
    """Return the platform's ids of a community's stored messages, oldest first."""
    own = select(StoredMessage.key, StoredMessage.details).join(Member)
    own = own.where(Member.community == tx.keys.community(community)).order_by(
        col(StoredMessage.id)
    )
    return list({tx.keys.open(details, key)["id"]: None for key, details in tx.session.exec(own)})


def _store(
    tx: Transaction,
    member: Member,
    message: Message,
    digest: str,
    text_age: timedelta,
    latest: dict[bytes, StoredMessage],
) -> StoredMessage | None:
    """Return the new row, or None if there is nothing new to store."""
    key = _key(tx, message)
    last = latest.get(key)
    row = StoredMessage(
        origin=0,  # `submit` sets this once the row has an id.
        key=key,
        member_id=member.id,
        # A time in the future would push all the member's other messages out of their window.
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
        tx.session.flush()  # The last version may be in this batch, and have no id yet.
        row.origin = last.origin = last.origin or last.id
        row.time = last.time
        row.expires_at = last.expires_at or row.expires_at
        row.raised_urgent, row.case_id = last.raised_urgent, last.case_id
        row.context, row.news_revision = last.context, last.news_revision
        row.evidence_id, row.original = last.evidence_id, last.original
        reworded = digest != tx.keys.open(last.details, last.key)["digest"]
        row.wording, row.urgent_wording = last.wording + reworded, last.urgent_wording
        row.unmarked = row.case_id is not None
    elif message.edited:
        # A reaction can arrive as an edit. It must not store text that was written before consent,
        # or text that retention has already deleted.
        fresh = message.text and tx.now - row.time <= text_age
        if not (fresh and after_consent(member, row.time)):
            return None
    tx.session.add(row)
    latest[key] = row
    return row


def _details(
    tx: Transaction, message: Message, digest: str, last: StoredMessage | None
) -> dict[str, Any]:
    details = {"id": message.id, "link": message.link, "digest": digest}
    # An edit may omit `reply_to`, and then keeps that of the earlier version.
    replied_to = tx.keys.open(last.details, last.key).get("reply_to") if last else None
    if reply_to := message.reply_to or replied_to:
        details["reply_to"] = reply_to
    # The HTTP API has no field for the time of an edit, so a later `time` is taken as that.
    written = min(message.time or tx.now, tx.now)
    if last and not message.edited and written > last.time:
        details["changed"] = written.isoformat()
    return details
