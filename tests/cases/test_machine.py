"""Random sequences of events, through the real transition function, database and outbox."""

import ast
import re
from contextlib import closing, suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from sqlmodel import Session, select

from monitor import Action, CaseError, Community, Decision, Level, Message, Wishes
from monitor.alerts import outbox, sent_alerts
from monitor.alerts.routes import Alerting
from monitor.cases import actions, delivery_results, escalation, machine, opening
from monitor.cases.casefile import casefile
from monitor.cases.requests import Requests
from monitor.cases.state import CaseState, Raised, Rules
from monitor.config import Config
from monitor.engine.conversation import ContextReading
from monitor.members import erasure, intake
from monitor.plugin_api.registry import Registry
from monitor.scoring import reading_queue
from monitor.store.contexts import save_context
from monitor.store.database import Store, Transaction
from monitor.store.message_rows import text_of
from monitor.store.tables import Case, Stage, StoredMessage
from monitor.team import accounts
from tests.support import toys
from tests.support.harness import START, write_config

SOURCE = Path(__file__).parents[2] / "monitor"
BURST = timedelta(minutes=5)
ALERTING = Alerting(
    destinations=lambda community: {"inbox": "team"},
    private=lambda community, moderator: {"inbox": moderator.name},
    to_members=lambda community: None,
    community=lambda name: Community(),
    burst=BURST,
)
MODERATORS = st.integers(0, 1)
MEANWHILE = st.sampled_from([None, None, "urgent", "joined", "edit"])  # Just before the click.
# Verdicts are listed more than once, because the central invariant is about them.
KINDS = st.sampled_from(
    ["resolve"] * 3
    + ["claim", "contact", "release", "reopen", "note", "hand_over", "plan", "followed_up"]
)


@dataclass
class View:
    """A page or a card. The model, and not the product, says which urgent messages it showed."""

    case: int
    revision: int
    shown: frozenset[int]


class Cases(RuleBasedStateMachine):
    def __init__(self, store):
        super().__init__()
        self.tx = Transaction(Session(store.backend.engine), store._keys, START)
        self.team = [
            accounts.appoint(self.tx, name, name == "boss", None) for name in ("boss", "mia")
        ]
        self.written = 0
        self.unread = []  # The id and the kind of each message that is stored but not read.
        self.urgent = {}  # The case of each urgent message that is not erased, by the message's id.
        self.edit_of = {}  # An urgent edit counts as a message. This gives the one that it edits.
        self.announced = set()
        self.dealt_with = set()  # Seen by its contact, or by whoever closed it or followed up.
        self.views = []
        self.cards = {}

    def teardown(self):
        self.tx.session.close()  # This rolls everything back.

    def cases(self):
        return self.tx.session.exec(select(Case).order_by(Case.id)).all()

    def urgent_in(self, case):
        return frozenset(message for message, own in self.urgent.items() if own == case)

    def urgent_in_place_of(self, originals, case):
        return {m for m in self.urgent_in(case) if self.edit_of.get(m, m) in originals}

    def store_message(self, edited=None):
        """Store new words. Their number is also their text, their digest and their link."""
        self.written += 1
        words, name = str(self.written), str(edited or self.written)
        message = Message("club", name, "ana", words, link=f"link/{words}", consent=True)
        intake.submit(self.tx, [(message, words)], timedelta(days=30))
        return self.written

    def row(self, message):
        key = self.tx.keys.lookup("message", "club", str(self.edit_of.get(message, message)))
        versions = self.tx.session.exec(select(StoredMessage).where(StoredMessage.key == key))
        (row,) = [v for v in versions if text_of(self.tx, v) == str(message)]
        return row

    # The member, and the scoring of what they write.

    @initialize(kind=st.sampled_from(["concern", "urgent"]), delivered=st.booleans())
    def start(self, kind, delivered):
        self.write(kind, read=True)
        self.open_page(0)
        if delivered:
            self.deliver()

    @rule(kind=st.sampled_from(["urgent", "joined", "concern"]), read=st.booleans())
    def write(self, kind, read):
        if kind == "edit":
            self.edit(0, read)
            return
        first = self.store_message() if kind == "joined" else None
        self.unread.append((self.store_message(), kind, first))
        if read:
            self.read()

    @rule(which=st.integers(0, 3), read=st.booleans())
    def edit(self, which, read):
        """Edit an urgent message into other urgent words."""
        if originals := [self.edit_of.get(message, message) for message in self.urgent]:
            original = originals[-1 - which % len(originals)]
            edit = self.store_message(edited=original)
            self.edit_of[edit] = original
            self.unread.append((edit, "urgent", None))
        if read:
            self.read()

    @precondition(lambda self: self.unread)
    @rule()
    def read(self):
        for message, kind, first in self.unread:
            row = self.row(message)
            if kind == "concern":
                opening.raise_case(self.tx, row, Decision(Level.CONCERN, 0.9), ALERTING)
            else:
                decision = Decision(Level.URGENT, 1.0)
                if first:
                    parts = (self.row(first).origin, row.origin)
                    context = ContextReading("joined", row.origin, parts, 1.0, (), {})
                    save_context(self.tx, context)
                    decision = context.decision
                reading_queue.raise_urgent(self.tx, {row.id: decision}, ALERTING)
                self.urgent[message] = row.case_id
                if original := self.edit_of.get(message):  # The earlier words are erased.
                    for earlier in [m for m in self.urgent if m < message]:
                        if self.edit_of.get(earlier, earlier) == original:
                            del self.urgent[earlier]
            row.stage = Stage.READ
        self.unread = []

    @rule(level=st.sampled_from([Level.CONCERN, Level.URGENT]))
    def report(self, level):
        message = self.store_message()
        opening.report(self.tx, "club", str(message), f"report/{message}", level, ALERTING)

    @rule()
    def ask_to_talk(self):
        Requests(ALERTING).make(self.tx, "club", "ana", "Ana", "self", Wishes())

    @precondition(lambda self: self.written > 5)
    @rule()
    def erase(self):
        erasure.erase_member(self.tx, "club", "ana")
        self.tx.session.expire_all()
        self.unread, self.urgent = [], {}

    # The service.

    @rule(minutes=st.sampled_from([1, 6, 70, 5000]))
    def wait(self, minutes):
        self.tx = replace(self.tx, now=self.tx.now + timedelta(minutes=minutes))
        while escalation.run_due(self.tx, ALERTING):
            pass

    @rule()
    def deliver(self):
        for name, key in sorted(outbox.due_destinations(self.tx)):
            while batch := outbox.next_alert(self.tx, key):
                (alert,) = batch.alerts.values()
                receipt = None if alert.is_reminder else str(len(self.cards))
                outbox.sent(self.tx, name, key, batch, receipt)
                delivery_results.delivered(self.tx, batch, ALERTING)
                self.record_card(alert, receipt)
            while update := sent_alerts.next_update(self.tx, key):
                # An edit changes the buttons, but nobody is notified, so it shows nothing new.
                self.cards[update.receipt].revision = update.alert.revision
                sent_alerts.updated(self.tx, update)

    def record_card(self, alert, receipt):
        if alert.is_reminder:
            shown = self.cards[alert.earlier].shown
        else:
            kind, _, linked = (alert.link or "").partition("/")
            own = self.urgent_in(alert.case)
            # A card stands for the urgent messages up to the one that it links to.
            shown = own & self.announced if kind != "link" else {m for m in own if m <= int(linked)}
        self.announced |= shown
        self.views.append(View(alert.case, alert.revision, frozenset(shown)))
        if receipt:
            self.cards[receipt] = self.views[-1]

    # The moderators.

    @precondition(lambda self: self.cases())
    @rule(which=st.integers(0, 3))
    def open_page(self, which):
        cases = self.cases()
        file = casefile(self.tx, self.team[0], cases[-1 - which % len(cases)].id)
        shown = {int(item.link.partition("/")[2]) for item in file.evidence if item.point.urgent}
        # An edit that is unread has yet to reach any case, and it hides the words that it replaces.
        unread = {message for message, _, _ in self.unread}
        hidden = {self.edit_of.get(message) for message in shown & unread}
        shown = (shown - unread) | self.urgent_in_place_of(hidden, file.line.id)
        self.views.append(View(file.line.id, file.revision, frozenset(shown)))

    @rule(who=MODERATORS, kind=KINDS, which=st.integers(0, 5), meanwhile=MEANWHILE)
    def act_on_a_view(self, who, kind, which, meanwhile):
        view = self.views[-1 - which % len(self.views)]
        if meanwhile:
            self.write(meanwhile, read=True)
        self.act(who, kind, view.case, view.revision, view.shown)

    @precondition(lambda self: self.cases())
    @rule(who=MODERATORS, kind=KINDS)
    def act_without_a_revision(self, who, kind):
        self.act(who, kind, self.cases()[-1].id, None, frozenset(self.announced))

    def act(self, who, kind, number, revision, shown):
        action = Action(
            "follow_up" if kind in ("plan", "followed_up") else kind,
            verdict="no_action",
            text="a note",
            moderator=self.team[1 - who].id,
            after=timedelta(days=1) if kind == "plan" else None,
            revision=revision,
        )
        with suppress(CaseError):
            alert = actions.act(self.tx, self.team[who], number, action, ALERTING)
            acknowledged = kind in ("claim", "contact") and alert.in_contact
            if acknowledged or kind in ("resolve", "plan", "followed_up"):
                self.dealt_with |= shown
            if kind not in ("release", "reopen", "note", "hand_over") and not alert.waiting:
                self.announced |= shown

    # Invariants.

    @invariant()
    def no_urgent_message_is_buried(self):
        """Each was seen by whoever closed its case, or is still followed up, or was erased."""
        cases = {case.id: case for case in self.cases()}
        for message, number in self.urgent.items():
            case = cases[number]
            followed_up = case.status != "resolved" or case.follow_up_due
            assert followed_up or message in self.dealt_with, "an urgent message was buried"

    @invariant()
    def an_unannounced_urgent_message_keeps_its_case_waiting(self):
        cases = {case.id: case for case in self.cases()}
        for message in self.urgent.keys() - self.announced - self.dealt_with:
            assert cases[self.urgent[message]].waiting_since, "an urgent message was buried"

    @invariant()
    def every_unresolved_case_has_a_deadline(self):
        for case in self.cases():
            assert case.status == "claimed" or not case.in_contact
            if case.status != "resolved":
                assert case.escalate_at or (case.holder_id and case.claim_expires_at)
                assert (case.status == "claimed") == (case.holder_id is not None)


def explore(folder):
    config = Config.load(write_config(folder), Registry([toys]))
    quick = settings(
        max_examples=40, stateful_step_count=25, phases=[Phase.generate], report_multiple_bugs=False
    )
    with closing(Store(config)) as store:
        run_state_machine_as_test(seed(15)(lambda: Cases(store)), settings=quick)


def test_no_sequence_of_events_buries_an_urgent_message(tmp_path):
    explore(tmp_path)


@pytest.mark.parametrize(
    ("check", "removed"),
    [
        ("monitor.cases.machine.actions.stale_reason", lambda case, event: None),
        ("monitor.cases.machine.change.Change.has_unannounced_crisis", lambda self: False),
    ],
)
def test_the_central_invariant_fails_without_its_check(tmp_path, monkeypatch, check, removed):
    monkeypatch.setattr(check, removed)
    monkeypatch.delattr(Cases, "an_unannounced_urgent_message_keeps_its_case_waiting")
    with pytest.raises(AssertionError, match="was buried"):
        explore(tmp_path)


def test_a_transition_leaves_its_input_alone_and_is_repeatable():
    state = CaseState(Rules(Community(), BURST, safety_net=True, has_notifier=True))
    before, event = deepcopy(state), Raised(Level.URGENT, ("crisis",))
    assert machine.transition(state, event, START) == machine.transition(state, event, START)
    assert state == before != machine.transition(state, event, START)[0]


def test_the_transition_function_has_no_database_and_no_clock():
    files = [SOURCE / "cases/state.py", *SOURCE.glob("cases/machine/*.py")]
    source = "\n".join(file.read_text() for file in files)
    assert "def transition(" in source
    imported = set(re.findall(r"^(?:from|import) ([\w.]+)", source, re.MULTILINE))
    allowed = ("collections", "dataclasses", "datetime", "typing", "monitor.plugin_api")
    own = ("monitor.cases.state", "monitor.cases.machine")
    assert not {name for name in imported if not name.startswith(allowed + own)}
    assert not re.search(r"\.(now|today|utcnow)\(", source)


def writes_a_case(node):
    """Finds `Case(...)`, `update(Case)` and assignments to one of a case's columns."""
    if isinstance(node, ast.Call):
        return re.match(r"Case\(|(\w+\.)?(update|insert)\(Case\b|setattr\(", ast.unparse(node))
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
        others = ("self", "row", "unsent", "version", "member", "job.history")
        return node.attr in Case.model_fields and ast.unparse(node.value) not in others
    return False


def test_only_the_runner_writes_a_case():
    writers = {
        str(path.relative_to(SOURCE))
        for path in SOURCE.rglob("*.py")
        if re.search(r"\bCase(State)?\b|case_rows|permitted", source := path.read_text())
        and any(map(writes_a_case, ast.walk(ast.parse(source))))
    }
    # The machine changes only a copy. A clock reset moves stored times while the service is down.
    others = {path for path in writers if not path.startswith("cases/machine/")}
    assert others == {"cases/runner.py", "store/clock_reset.py"}
