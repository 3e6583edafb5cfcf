"""A case that stays open while a moderator is talking to its member."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from monitor import Action, CaseError, Community, Level, Moderator
from monitor.cases.machine import transition
from monitor.cases.machine.change import CONTACT_TIMEOUT
from monitor.cases.state import (
    AccessLost,
    Acted,
    Announce,
    CaseState,
    ModeratorUnreachable,
    Raised,
    Remind,
    Reported,
    Rules,
    TellMember,
    TimePassed,
)
from monitor.members import retention
from monitor.plugin_api.rota import Shift
from monitor.store.tables import StoredMessage
from tests.support.harness import START, live, query

MIA, NOAH = Moderator(1, "mia"), Moderator(2, "noah")
CRISIS, WORDS = Raised(Level.URGENT, ("crisis",)), "I want to die"
COMMUNITY = Community()


class Story:
    """A case in which Mia is in contact, without a database."""

    def __init__(self):
        self.now = START
        self.case = CaseState(Rules(COMMUNITY, timedelta(), safety_net=True, has_notifier=True))
        self.apply(CRISIS)
        self.act(MIA, "contact")

    def apply(self, event):
        self.case, effects = transition(self.case, event, self.now)
        return effects

    def act(self, who, kind, **details):
        action = Action(kind, **{"revision": self.case.revision} | details)
        other = NOAH if who == MIA else MIA
        return self.apply(Acted(who, action, repr((who.id, kind)).encode(), colleague=other))

    def wait(self, **time):
        """Handle each deadline at its time, with a chain of one step."""
        end, effects = self.now + timedelta(**time), []
        while (due := self.deadline()) and due <= end:
            self.now = max(due, self.now)
            effects += self.apply(TimePassed({1: "step"}))
        self.now = end
        return effects

    def deadline(self):
        times = (self.case.escalate_at, self.case.claim_expires_at, self.case.safety_net_at)
        return min(filter(None, times), default=None)


def audiences(effects):
    return [effect.audience for effect in effects if isinstance(effect, Remind)]


def to_contact(effects):
    return [effect.contact_first for effect in effects if isinstance(effect, Announce)]


def test_each_urgent_message_needs_its_own_acknowledgement():
    story = Story()
    for _ in range(3):
        assert to_contact(story.apply(CRISIS)) == [True]
        story.act(MIA, "claim")
        assert story.wait(hours=71) == []
    seen = story.case.revision
    story.apply(CRISIS)
    for kind in ("claim", "contact"):
        with pytest.raises(CaseError, match="stale_news"):
            story.act(MIA, kind, revision=seen)
    assert audiences(story.wait(minutes=5)) == ["step", "team"]
    assert to_contact(story.apply(CRISIS)) == [False]
    assert TellMember("safety_net") in story.wait(minutes=10)
    assert story.case.in_contact


def test_a_quiet_contact_closes_after_72_hours_and_an_unanswered_one_opens():
    quiet, unanswered = Story(), Story()
    quiet.act(MIA, "follow_up", after=timedelta(days=14))
    unanswered.apply(CRISIS)
    assert quiet.wait(hours=71.9) == [] and quiet.case.in_contact
    lapse = quiet.wait(hours=0.1)
    assert audiences(lapse) == [] and "judge_messages" not in lapse and quiet.case.follow_ups
    assert (quiet.case.status, quiet.case.verdict) == ("resolved", "reached_out")
    unanswered.wait(hours=72)
    assert (unanswered.case.status, unanswered.case.in_contact) == ("open", False)


def test_the_team_hears_at_once_if_the_contact_cannot_or_will_not_answer():
    for fail in (
        lambda story: story.apply(ModeratorUnreachable(MIA.id, "raised", False)),
        lambda story: story.apply(AccessLost(MIA.id)),
        lambda story: story.act(MIA, "release"),
    ):
        story = Story()
        story.apply(CRISIS)
        assert audiences(fail(story)) in (["team"], ["moderator_and_team"])
        assert TellMember("safety_net") in story.wait(minutes=15)


def test_removing_a_contact_who_has_answered_sends_the_member_nothing():
    story = Story()
    assert audiences(story.apply(AccessLost(MIA.id))) == ["moderator_and_team"]
    assert TellMember("safety_net") not in story.wait(hours=1) and story.case.status == "open"


def test_a_colleague_can_take_over_only_while_a_message_waits():
    story = Story()
    with pytest.raises(CaseError, match="held_by"):
        story.act(NOAH, "contact")
    story.apply(CRISIS)
    story.act(NOAH, "claim")
    assert (story.case.holder_id, story.case.in_contact) == (NOAH.id, False)


KINDS = ["contact", "contact", "claim", "release", "hand_over", "resolve", "reopen", "note"]
STEPS = st.one_of(
    st.sampled_from([CRISIS, Reported(Level.URGENT, "link"), AccessLost(MIA.id)]),
    st.just(CRISIS),
    st.tuples(st.sampled_from([MIA, MIA, NOAH]), st.sampled_from(KINDS)),
    st.sampled_from([1, 4, 20, 4320]),
)


@seed(18)
@settings(max_examples=100, deadline=None)
@given(st.lists(STEPS, max_size=15))
def test_an_unacknowledged_message_reaches_the_team_and_the_safety_net_in_time(steps):
    story, team_by, net_by = Story(), None, None
    for step in steps:
        if isinstance(step, int):
            # A waiting case is reminded every five minutes, so days of that would be slow.
            effects = story.wait(minutes=min(step, 70) if story.case.waiting_since else step)
        elif isinstance(step, tuple):
            try:
                effects = story.act(*step, verdict="no_action", text="note")
            except CaseError:
                continue
            if step[1] in ("contact", "claim", "resolve"):
                team_by = net_by = None
        elif story.case.status == "resolved":
            continue
        else:
            effects = story.apply(step)
            if step is CRISIS:
                team_by = team_by or story.now + timedelta(minutes=5)
                net_by = net_by or story.now + timedelta(minutes=15)
        if False in to_contact(effects) or any("team" in one for one in audiences(effects)):
            team_by = None
        if TellMember("safety_net") in effects:
            net_by = None
        assert all(story.now < limit for limit in (team_by, net_by) if limit)
        case = story.case
        assert not (case.status == "resolved" and (team_by or net_by))
        if case.in_contact:
            assert case.status == "claimed" and case.claim_expires_at <= story.now + CONTACT_TIMEOUT


async def test_alerts_go_to_the_contact_alone_only_while_they_are_on_duty(tmp_path):
    async def recipients(event):
        del service.inbox.alerts[:]
        await event
        await service.service.meet_deadlines()
        await service.settle()
        return {alert.to.name if alert.to else "team" for alert in service.inbox.alerts}

    async with live(tmp_path, service={"burst_seconds": 0}) as service:
        mia, rota = await service.moderator("mia"), service.service.host.rota
        await service.say(WORDS)
        await service.act(mia, "contact")
        assert await recipients(service.say(WORDS)) == {"mia"}
        assert [(case["id"], case["status"]) for case in await service.cases()] == [(1, "claimed")]
        assert "team" in await recipients(rota.go_away(mia))
        await service.act(mia, "claim")
        assert await recipients(service.say(WORDS)) == {"mia", "team"}
        await rota.come_back(mia)
        await service.act(mia, "claim")
        hour = datetime.now(UTC).hour
        shift = Shift(hours=f"{(hour + 3) % 24:02}:00-{(hour + 4) % 24:02}:00")
        await rota.change_schedule(
            mia, lambda own, now: own.model_copy(update={"shifts": (shift,)})
        )
        assert await recipients(service.say(WORDS)) == {"mia", "team"}
        await service.act(mia, "claim")
        await service.after(hours=73)
        assert (await service.call("GET", "cases/1"))["verdict"] == "reached_out"
    assert query(tmp_path, "SELECT outcome, closed_by FROM case_statistic") == [("reached_out", 1)]


async def test_contact_extends_neither_retention_nor_the_stay_of_a_member_who_left(tmp_path):
    def has_text_after_a_month(tx):
        retention.expire(replace(tx, now=tx.now + timedelta(days=31)), host.retention)
        return tx.session.get_one(StoredMessage, 1).text is not None

    async with live(tmp_path) as service:
        mia, host = await service.moderator("mia"), service.service.host
        await service.say(WORDS, terms=2)
        await service.act(mia, "claim")
        assert await service.service.store.run(has_text_after_a_month)
        await service.act(mia, "contact")
        assert not await service.service.store.run(has_text_after_a_month)
        await host.member_left("club", "ana")
        await service.after(hours=47)
        assert len(await service.cases()) == 1
        await service.after(hours=49)
        assert await service.cases() == []
