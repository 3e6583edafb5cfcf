"""Stores the messages of consenting members, and their edits."""

from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from itertools import groupby
from typing import Any

from sqlmodel import col, insert, select, update

from monitor.engine.conversation import is_short_answer
from monitor.members import voice_notes
from monitor.members.consent import after_consent, update_from_message
from monitor.members.questions import link_answers
from monitor.plugin_api.consent_terms import FIRST_TERMS
from monitor.plugin_api.errors import InputError
from monitor.plugin_api.platforms import Message
from monitor.store.database import Transaction, read_only
from monitor.store.member_rows import Identity
from monitor.store.tables import Member, StoredMessage, UnreadMedia
from monitor.store.transcripts import SPOKEN_CHARS, transcript_of

_KEPT_BY_AN_EDIT = (
    *("origin", "time", "raised_urgent", "urgent_wording", "context", "support"),
    *("case_id", "news_revision", "evidence_id", "original"),
)


def submit(tx: Transaction, messages: Sequence[tuple[Message, str]], text_age: timedelta) -> int:
    """Store the messages that have consent, and return their number. Each comes with a digest."""
    writers = [tx.keys.lookup("member", m.community, m.user) for m, _ in messages]
    members = _members(tx, writers, [message for message, _ in messages])
    keys = [_key(tx, message) for message, _ in messages]
    versions = _Versions(tx, keys)
    accepted = 0
    for writer, key, (message, digest) in zip(writers, keys, messages, strict=True):
        member = members.get(writer)
        if member is None or not (message.consent or member.opted_in_at):
            continue
        if message.unordered and message.time and not after_consent(member, message.time):
            continue
        accepted += 1
        update_from_message(tx, member, message)
        last = versions.latest(key)
        # A reaction or a new caption must not replace the transcript of a voice note.
        if last and message.unread and (transcript := transcript_of(tx, last)):
            message, digest = voice_notes.with_transcript(message, transcript)
        elif message.unread and not message.edited:
            row = UnreadMedia(key=key, member_id=member.id, kind=message.unread, received_at=tx.now)
            tx.session.merge(row)
            voice_notes.enqueue(tx, key, member, message)
        if message.text or message.edited or not message.unread:
            fields = _new_version(tx, key, member, message, digest, text_age, last)
            if fields:
                versions.add(fields, _question_key(tx, message, fields))
                # A new message means that they are back. A transcript is of an earlier one.
                if member.erase_at and not (last or message.transcript):
                    member.erase_at = None
    link_answers(tx, versions.finish())
    return accepted


def _members(
    tx: Transaction, writers: Sequence[bytes], messages: Sequence[Message]
) -> dict[bytes, Member]:
    """Load the writers by key, after adding the new ones whose messages carry their consent."""
    own = select(Member).where(col(Member.key).in_({*writers}))
    known = {member.key: member for member in tx.session.exec(own)}
    new = {
        key: {
            "key": key,
            "identity": tx.keys.seal(Identity(m.community, m.user, m.name or None), key),
            "community": tx.keys.community(m.community),
            "terms": FIRST_TERMS,
        }
        for key, m in zip(writers, messages, strict=True)
        if m.consent and key not in known
    }
    if not new:
        return known
    tx.session.connection().execute(insert(Member), list(new.values()))
    return {member.key: member for member in tx.session.exec(own)}


class _Versions:
    """Inserts a batch's rows together, which is several times as fast as one by one."""

    def __init__(self, tx: Transaction, keys: Sequence[bytes]) -> None:
        self._tx = tx
        self._earlier = self._load(keys)  # the latest versions from before this batch
        self._added: set[bytes] = set()
        self._waiting: dict[bytes, dict[str, Any]] = {}  # the rows to insert, in order of arrival
        self._questions: dict[bytes, bytes] = {}  # the question's key, by the waiting answer's
        self._answers: list[tuple[StoredMessage, bytes]] = []

    def latest(self, key: bytes) -> StoredMessage | None:
        """Return a message's latest version, which may be from this batch."""
        if key in self._waiting:
            self._insert()
        return self._load([key])[key] if key in self._added else self._earlier.get(key)

    def add(self, fields: dict[str, Any], question: bytes | None) -> None:
        self._waiting[fields["key"]] = fields
        if question:
            self._questions[fields["key"]] = question

    def finish(self) -> list[tuple[StoredMessage, bytes]]:
        """Insert what is waiting, and return each short answer with its question's key."""
        self._insert()
        return self._answers

    def _insert(self) -> None:
        connection = self._tx.session.connection()
        for _, alike in groupby(self._waiting.values(), dict.keys):
            connection.execute(insert(StoredMessage), list(alike))
        first_versions = update(StoredMessage).where(col(StoredMessage.origin) == 0)
        connection.execute(first_versions.values(origin=StoredMessage.id))
        if self._questions:
            rows = self._load(self._questions)
            self._answers += [(rows[key], question) for key, question in self._questions.items()]
        self._added |= self._waiting.keys()
        self._waiting, self._questions = {}, {}

    def _load(self, keys: Collection[bytes]) -> dict[bytes, StoredMessage]:
        versions = select(StoredMessage).where(col(StoredMessage.key).in_(keys))
        found = self._tx.session.exec(versions.order_by(col(StoredMessage.id)))
        return {row.key: row for row in found}


def _key(tx: Transaction, message: Message) -> bytes:
    return tx.keys.lookup("message", message.community, message.id)


def _question_key(tx: Transaction, message: Message, fields: Mapping[str, Any]) -> bytes | None:
    """Return the key of the message that this one replies to, if this one is a short answer."""
    if not is_short_answer(message.text):
        return None
    reply_to = tx.keys.open(fields["details"], fields["key"]).get("reply_to")
    return tx.keys.lookup("message", message.community, reply_to) if reply_to else None


def amend(tx: Transaction, messages: Sequence[tuple[Message, str]], text_age: timedelta) -> None:
    """Store edits of messages that are still stored, so that an expired one cannot come back."""
    keys = [_key(tx, message) for message, _ in messages]
    stored = set(tx.session.exec(select(StoredMessage.key).where(col(StoredMessage.key).in_(keys))))
    submit(tx, [pair for pair in messages if _key(tx, pair[0]) in stored], text_age)


@read_only
def kept_messages(tx: Transaction, community: str) -> list[str]:
    """Return the platform's ids of a community's stored messages, oldest first."""
    own = select(StoredMessage.key, StoredMessage.details).join(Member)
    own = own.where(Member.community == tx.keys.community(community)).order_by(
        col(StoredMessage.id)
    )
    return list({tx.keys.open(details, key)["id"]: None for key, details in tx.session.exec(own)})


def _new_version(
    tx: Transaction,
    key: bytes,
    member: Member,
    message: Message,
    digest: str,
    text_age: timedelta,
    last: StoredMessage | None,
) -> dict[str, Any] | None:
    """Return the columns of the new row, or None if there is nothing new to store."""
    # A time in the future would push all the member's other messages out of their window.
    time = min(message.time or tx.now, tx.now)
    fields: dict[str, Any] = {
        "origin": 0,  # This is set once the row has an id.
        "key": key,
        "member_id": member.id,
        "time": time,
        "received_at": tx.now,
        "edited_at": message.edited,
        "support": message.support,
        "expires_at": tx.now + timedelta(hours=message.keep_hours) if message.keep_hours else None,
        "text_hash": tx.keys.lookup("text", message.community, message.id, message.text),
        "text": tx.keys.seal(message.text, key),
        "details": tx.keys.seal(_details(tx, message, digest, last), key),
    }
    if last:
        if last.member_id != member.id:
            raise InputError("an id is already used by another user's message in this community")
        outdated = last.edited_at and (not message.edited or message.edited < last.edited_at)
        if outdated or last.text_hash == fields["text_hash"]:
            return None
        reworded = digest != tx.keys.open(last.details, last.key)["digest"]
        fields |= {name: getattr(last, name) for name in _KEPT_BY_AN_EDIT}
        fields["expires_at"] = last.expires_at or fields["expires_at"]
        fields |= {"wording": last.wording + reworded, "unmarked": last.case_id is not None}
    elif message.edited:
        # A reaction can arrive as an edit. It must not store text that was written before consent,
        # or text that retention has already deleted.
        fresh = message.text and tx.now - time <= text_age
        if not fresh or (message.time and not after_consent(member, message.time)):
            return None
    return fields


def _details(
    tx: Transaction, message: Message, digest: str, last: StoredMessage | None
) -> dict[str, Any]:
    details: dict[str, Any] = {"id": message.id, "link": message.link, "digest": digest}
    if message.transcript:
        details[SPOKEN_CHARS] = len(message.transcript)
    # An edit may omit `reply_to`, and then keeps that of the earlier version.
    replied_to = tx.keys.open(last.details, last.key).get("reply_to") if last else None
    if reply_to := message.reply_to or replied_to:
        details["reply_to"] = reply_to
    # The HTTP API has no field for the time of an edit, so a later `time` is taken as that.
    written = min(message.time or tx.now, tx.now)
    if last and not message.edited and written > last.time:
        details["changed"] = written.isoformat()
    return details
