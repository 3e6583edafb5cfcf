"""A member's separate consent to transcription, and the intake of their voice notes."""

from dataclasses import replace
from datetime import datetime

from pydantic import TypeAdapter
from sqlmodel import col, delete, select, update

from monitor.engine.history import digest
from monitor.members.consent import is_since
from monitor.plugin_api.platforms import Message
from monitor.plugin_api.voice import MAX_VOICE_BYTES, MAX_VOICE_SECONDS, Skipped
from monitor.store import erasures, member_rows
from monitor.store.database import Transaction, read_only
from monitor.store.tables import Member, VoiceConsent, VoiceNote

MESSAGE_JSON = TypeAdapter(Message)
IS_WAITING = col(VoiceNote.skipped).is_(None)


def give_consent(
    tx: Transaction, community: str, user: str, agreed_at: datetime | None = None
) -> None:
    """Nothing is recorded unless the member has opted in."""
    member = member_rows.find(tx, community, user)
    if member and member.opted_in_at and not consented_since(tx, member):
        key = tx.keys.lookup("voice consent", community, user)
        since = max(tx.system_time, member.opted_in_at)
        consent = VoiceConsent(key=key, member_id=member.id, given_at=since, reads_from=agreed_at)
        tx.session.merge(consent)


def withdraw_consent(tx: Transaction, community: str, user: str) -> None:
    """It is recorded as an erasure, so that restoring a backup does not bring the consent back."""
    key = tx.keys.lookup("voice consent", community, user)
    if member := member_rows.find(tx, community, user):
        tx.session.exec(delete(VoiceConsent).where(col(VoiceConsent.key) == key))
        waiting = update(VoiceNote).where(col(VoiceNote.member_id) == member.id, IS_WAITING)
        tx.session.exec(waiting.values(message=None, skipped=Skipped.TURNED_OFF))
        erasures.record(tx.session, tx.keys, key, tx.now)
        erasures.queue_for_ledger(tx.session, tx.keys, key)


@read_only
def has_consent(tx: Transaction, community: str, user: str) -> bool:
    member = member_rows.find(tx, community, user)
    return bool(member and consented_since(tx, member))


def consented_since(tx: Transaction, member: Member) -> datetime | None:
    consent = _current_consent(tx, member)
    return consent.given_at if consent else None


def _current_consent(tx: Transaction, member: Member) -> VoiceConsent | None:
    """Leaving ends this consent for new notes, and opting in again does not renew it."""
    consent = consent_of(tx, member.id)
    if consent and member.opted_in_at and consent.given_at >= member.opted_in_at:
        return consent
    return None


def consent_of(tx: Transaction, member_id: int) -> VoiceConsent | None:
    return tx.session.exec(select(VoiceConsent).where(VoiceConsent.member_id == member_id)).first()


def enqueue(tx: Transaction, key: bytes, member: Member, message: Message) -> None:
    """Queue a voice note that was sent with consent. Its `UnreadMedia` row must exist."""
    recording = message.recording
    if recording is None or (consent := _current_consent(tx, member)) is None:
        return
    if message.time and not is_since(message.time, consent.reads_from or consent.given_at):
        return
    if tx.session.exec(select(VoiceNote.id).where(VoiceNote.key == key)).first():
        return
    note = VoiceNote(key=key, member_id=member.id, received_at=tx.now, due_at=tx.now)
    if recording.seconds > MAX_VOICE_SECONDS or recording.size > MAX_VOICE_BYTES:
        note.skipped = Skipped.TOO_LONG
    else:
        bare = replace(message, text="", time=message.time or tx.now, unread=None)
        bare = replace(bare, name=None, language=None, country=None)  # These may change meanwhile.
        note.message = tx.keys.seal(MESSAGE_JSON.dump_python(bare, mode="json"), key)
    tx.session.flush()
    tx.session.add(note)


def expire(tx: Transaction, limit: datetime) -> None:
    """Give up the notes whose text would no longer be kept, and forget where their audio is."""
    old = update(VoiceNote).where(IS_WAITING, col(VoiceNote.received_at) < limit)
    tx.session.exec(old.values(message=None, skipped=Skipped.FAILED))


def with_transcript(message: Message, transcript: str) -> tuple[Message, str]:
    """Return the message with the transcript after its caption, and the digest of the two."""
    text = "\n".join(filter(None, (message.text, transcript)))
    return replace(message, text=text, transcript=transcript), digest(text)
