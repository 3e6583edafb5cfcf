"""What moderators do with a case. One transaction each, so two cannot both claim it."""

from sqlmodel import func, select

from monitor.alerts import content, outbox, sent_alerts
from monitor.alerts.routes import Alerting, Routes
from monitor.cases import escalation
from monitor.plugin_api.moderation import Action, Alert, CaseError, Moderator, Verdict
from monitor.store import case_rows
from monitor.store.database import Transaction
from monitor.store.tables import Case, Stage, StoredMessage
from monitor.team import accounts, permissions

MAX_NOTE_CHARS = 5000


def act(
    tx: Transaction, moderator: Moderator, case_id: int, action: Action, alerting: Alerting
) -> Alert:
    case = permissions.permitted(tx, moderator, case_id)
    before = content.as_alert(tx, case)
    work = _ActionHandler(tx, moderator, case, Routes(tx, case, alerting))
    getattr(work, action.kind)(action)
    if case.status == "claimed" and case.holder_id == moderator.id:
        # Any sign of life renews a claim, and a planned follow-up is not idleness.
        case.claim_expires_at = (case.follow_up_at or tx.now) + work.routes.community.claim_timeout(
            case.level
        )
    if (after := content.as_alert(tx, case)) != before:
        sent_alerts.mark_outdated(tx, case)
    return after


def close(tx: Transaction, case: Case, verdict: Verdict, by: Moderator | None = None) -> None:
    """What had been read by now cannot open another case; what is unread still can."""
    if case.verdict != verdict:
        case_rows.log_event(tx, case, verdict, by)
        sent_alerts.mark_outdated(tx, case)
    case.verdict = verdict
    if case.status != "resolved":
        member = case_rows.member_of(tx, case)
        case.status, case.resolved_at, case.claim_expires_at = "resolved", tx.now, None
        # A verdict given before the team heard of a further crisis must not bury it.
        case.reminded, case.judged_before = outbox.expedite(tx, case), member.judged_through
        read = select(func.max(StoredMessage.id)).where(
            StoredMessage.member_id == member.id, StoredMessage.stage != Stage.STORED
        )
        member.judged_through = tx.session.exec(read).one() or member.judged_through
        member.review = None
        escalation.stop(tx, case)


class _ActionHandler:
    """A method for each kind of action. Doing one twice is harmless: platforms repeat presses."""

    def __init__(self, tx: Transaction, moderator: Moderator, case: Case, routes: Routes) -> None:
        self.tx, self.moderator, self.case, self.routes = tx, moderator, case, routes

    def claim(self, _: Action) -> None:
        self._require_unresolved()
        self._require_free(admins_may=False)
        if self.case.holder_id != self.moderator.id or self.case.waiting_since:
            self._log("claimed")
        self.case.status, self.case.holder_id = "claimed", self.moderator.id
        escalation.stop(self.tx, self.case)

    def release(self, _: Action) -> None:
        self._require_unresolved()
        self._require_free()
        if self.case.holder_id:
            self._log("released")
            escalation.unassign(self.tx, self.case, self.routes.community)

    def resolve(self, action: Action) -> None:
        assert action.verdict
        if self.case.verdict != action.verdict:
            self._require_unresolved()
            self._require_free()
            self.case.holder_id = self.moderator.id
            close(self.tx, self.case, action.verdict, self.moderator)

    def reopen(self, _: Action) -> None:
        case = self.case
        if case.status != "resolved":
            return
        newer = select(Case.id).where(Case.member_id == case.member_id, Case.id > case.id)
        if self.tx.session.exec(newer).first():
            raise CaseError("newer_case")
        self._log("reopened")
        case_rows.member_of(self.tx, case).judged_through = case.judged_before
        case.status, case.holder_id = "claimed", self.moderator.id
        case.verdict, case.resolved_at, case.reminded = None, None, False

    def note(self, action: Action) -> None:
        if not 0 < len(action.text.strip()) <= MAX_NOTE_CHARS:
            raise CaseError("bad_note")
        self._log("note", action.text.strip())

    def hand_over(self, action: Action) -> None:
        """It climbs until the other has answered: they may be asleep."""
        self._require_unresolved()
        self._require_free()
        other, case, community = self._colleague(action), self.case, self.routes.community
        if other.id == self.moderator.id:
            case.holder_id = None
            return self.claim(action)
        self._log("handed_over", other.name)
        case.status, case.holder_id = "claimed", other.id
        case.claim_expires_at = self.tx.now + community.claim_timeout(case.level)
        escalation.start(self.tx, case, self.tx.now, community)
        routes = self.routes.private(other) or self.routes.team()
        return escalation.send_reminder(self.tx, case, routes, "handed_over")

    def follow_up(self, action: Action) -> None:
        self._log("follow_up" if action.after else "followed_up")
        self.case.follow_up_at = self.tx.now + action.after if action.after else None
        self.case.follower_id, self.case.reminded = self.moderator.id, False

    def set_usual(self, action: Action) -> None:
        other = self._colleague(action)
        self._log("usual", other.name)
        case_rows.member_of(self.tx, self.case).usual_id = other.id

    def _colleague(self, action: Action) -> Moderator:
        other = accounts.get(self.tx, action.moderator)
        if other is None or not other.serves(case_rows.who(self.tx, self.case).community):
            raise CaseError("no_such_moderator")
        return other

    def _require_unresolved(self) -> None:
        if self.case.status == "resolved":
            raise CaseError("already_resolved")

    def _require_free(self, admins_may: bool = True) -> None:
        """A holder who has yet to answer a new alert does not keep the others out."""
        holder = accounts.get(self.tx, self.case.holder_id)
        overruled = self.case.waiting_since or (admins_may and self.moderator.admin)
        if holder and holder.id != self.moderator.id and not overruled:
            raise CaseError("held_by", holder.name)

    def _log(self, kind: str, text: str | None = None) -> None:
        case_rows.log_event(self.tx, self.case, kind, self.moderator, text)
