"""Lets a moderator read and change the care note of a case's member. Both are audited."""

from dataclasses import dataclass
from datetime import datetime

from monitor.alerts.routes import Alerting
from monitor.cases import runner
from monitor.cases.machine.checks import MAX_NOTE_CHARS
from monitor.cases.state import CareNoteChanged
from monitor.members import care_notes
from monitor.plugin_api.moderation import CaseError, Moderator
from monitor.store import case_rows
from monitor.store.database import Transaction
from monitor.store.tables import Case
from monitor.team import accounts, audit, permissions


@dataclass(frozen=True)
class CareNoteView:
    text: str = ""
    author: str | None = None
    time: datetime | None = None

    @property
    def version(self) -> str:
        return f"{self.time:%Y%m%d%H%M%S%f}" if self.time else ""


def describe(tx: Transaction, case: Case) -> CareNoteView:
    """Describe the note. The caller has checked and audited the access."""
    if (note := care_notes.read(tx, case_rows.member_of(tx, case))) is None:
        return CareNoteView()
    return CareNoteView(note.text, accounts.name_of(tx, note.author), note.time)


def save(
    tx: Transaction, me: Moderator, case_id: int, text: str, version: str, alerting: Alerting
) -> None:
    """Replace the note that the moderator saw as `version`. An empty text deletes it."""
    case, text = permissions.permitted(tx, me, case_id), text.strip()
    before = describe(tx, case)
    if text == before.text:
        return
    if len(text) > MAX_NOTE_CHARS:
        raise CaseError("bad_note")
    if version != before.version:
        raise CaseError("stale_care_note")
    care_notes.write(tx, case_rows.member_of(tx, case), text, me.id)
    audit.record(tx, me, "set_care_note" if text else "deleted_care_note", case)
    runner.apply(tx, case, CareNoteChanged(me, deleted=not text), alerting)
