"""Claims, verdicts, hand-over and follow-up."""

import asyncio
import random
from datetime import timedelta

import pytest

from monitor import CaseError
from monitor.team import accounts
from tests.support.harness import bytes_on_disk, live, query

ENGINE = {"detectors": ["number"], "policy": "threshold"}


def told(service, since=0):
    return [(a.reason, a.to and a.to.name) for a in service.inbox.alerts[since:]]


async def test_of_many_who_claim_at_once_one_gets_it(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        team = [await service.moderator(f"m{n}", admin=n % 2 == 0) for n in range(8)]
        await service.say("1 now!")
        results = await asyncio.gather(
            *(service.act(m, "claim") for m in team), return_exceptions=True
        )
        (won,) = [result for result in results if not isinstance(result, CaseError)]
        assert {(r.phrase, r.holder) for r in results if r is not won} == {("held_by", won.holder)}
        assert (await service.cases())[0]["status"] == "claimed"


async def test_only_the_holder_or_an_admin_closes_a_claimed_case(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        ana, ben = await service.moderator("ana"), await service.moderator("ben")
        await service.say("1 now!")
        await service.act(ana, "claim")
        for kind in ("resolve", "release", "hand_over"):
            with pytest.raises(CaseError, match="held_by"):
                await service.act(ben, kind, verdict="false_alarm", moderator=ben.id)
        outsider = await service.moderator("zoe", admin=True, communities=["other"])
        with pytest.raises(CaseError, match="no_such_case"):
            await service.act(outsider, "resolve", verdict="false_alarm")
        with pytest.raises(CaseError, match="no_such_moderator"):
            await service.act(ana, "hand_over", moderator=outsider.id)
        admin = await service.moderator("cleo", admin=True)
        assert (await service.act(admin, "resolve", verdict="no_action")).status == "resolved"


async def test_undoing_a_verdict_brings_back_the_case_and_its_evidence(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        ana = await service.moderator("ana")
        await service.say("0.99 low")
        await service.act(ana, "resolve", verdict="false_alarm")
        state = await service.act(ana, "reopen")
        assert (state.status, state.holder, state.verdict) == ("claimed", "ana", None)
        assert query(tmp_path, "SELECT judged_through FROM member") == [(0,)]
        await service.act(ana, "resolve", verdict="reached_out")
        await service.say("1 now!")
        with pytest.raises(CaseError, match="newer_case"):
            await service.act(ana, "reopen")


async def test_a_handed_over_case_escalates_until_the_other_answers(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        ana, ben = await service.moderator("ana"), await service.moderator("ben")
        await service.say("1 now!")
        await service.act(ana, "claim")
        assert (await service.act(ana, "hand_over", moderator=ben.id)).holder == "ben"
        assert told(service, 1) == [("handed_over", "ben")]
        await service.after(minutes=6)
        assert set(told(service, 2)) == {("unclaimed", "ben"), ("unclaimed", None)}
        await service.act(ben, "claim")
        await service.after(minutes=30)
        assert told(service, 4) == []


async def test_an_idle_claim_expires_and_a_note_renews_it(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        ana = await service.moderator("ana")
        await service.say("1 now!")
        await service.act(ana, "claim")
        await service.after(minutes=50)
        await service.act(ana, "note", text="still talking about marmalade")
        await service.after(minutes=100)
        assert told(service, 1) == []
        await service.after(minutes=111)
        assert set(told(service, 1)) == {("expired", "ana"), ("expired", None)}
        assert (await service.cases())[0]["status"] == "open"
        await service.after(minutes=117)
        assert told(service, 3) == [("unclaimed", None)]
        assert b"marmalade" not in bytes_on_disk(tmp_path)


async def test_a_removed_moderators_cases_go_back_at_once(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        ana = await service.moderator("ana")
        await service.say("0.99 low")
        await service.act(ana, "claim")
        await service.service.store.run(accounts.remove, ana.id)
        await service.after(seconds=0)
        assert told(service, 1) == [("expired", None)]
        with pytest.raises(CaseError, match="no_such_case"):
            await service.act(ana, "claim")


async def test_a_follow_up_reminds_whoever_planned_it_after_the_verdict(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        ana = await service.moderator("ana")
        await service.say("1 now!")
        await service.act(ana, "follow_up", after=timedelta(days=3))
        await service.act(ana, "resolve", verdict="reached_out")
        await service.after(days=2)
        assert told(service, 1) == []
        await service.after(days=4)
        await service.after(days=9)
        assert told(service, 1) == [("follow_up", "ana")]
        assert service.inbox.alerts[1].status == "follow_up"
        assert (await service.act(ana, "follow_up")).status == "resolved"


async def test_whatever_happens_an_unresolved_case_has_a_deadline(tmp_path):
    """A deadline ensures that no order of events leaves a member forgotten."""
    rng, minutes = random.Random(0), 0
    kinds = ["claim", "release", "resolve", "reopen", "note", "hand_over", "follow_up"]
    lost = "status != 'resolved' AND climb_at IS NULL AND (idle_at IS NULL OR holder_id IS NULL)"
    async with live(tmp_path, engine=ENGINE) as service:
        team = [await service.moderator(name) for name in ("ana", "ben")]
        await service.say("0.99 low")
        for step in range(120):
            if step % 15 == 14:
                await service.say(rng.choice(["0.99 low", "1 now!"]))
            elif step % 4 == 3:
                await service.after(minutes=(minutes := minutes + rng.choice([3, 70, 5000])))
            else:
                details = {"verdict": "no_action", "text": "x", "moderator": rng.choice(team).id}
                case = len(await service.cases())
                try:
                    await service.act(rng.choice(team), rng.choice(kinds), case, **details)
                except CaseError:
                    continue
            assert query(tmp_path, f"SELECT id FROM member_case WHERE {lost}") == []
        assert len(await service.cases()) > 1
