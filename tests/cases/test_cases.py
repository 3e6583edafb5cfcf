from datetime import timedelta

from monitor import Level
from tests.support.harness import START, live, query, until

ENGINE = {"detectors": ["number"], "policy": "threshold"}


def raised(service):
    return [alert for alert in service.inbox.alerts if alert.reason == "raised"]


def summary(service):
    return [(alert.case, alert.level, alert.repeat, alert.count) for alert in raised(service)]


async def test_one_case_rises_and_a_burst_shares_one_further_alert(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        await service.say("0.95 low", id="first", link="https://example.org/1")
        await service.say("0.99 lower", id="second")
        await service.say("1 now!", id="urgent")
        await service.say("1 again!", "1 and again!")
        assert summary(service) == [(1, Level.CONCERN, False, 1), (1, Level.URGENT, False, 1)]
        service.travel(minutes=6)
        await service.settle()
        assert summary(service)[2:] == [(1, Level.URGENT, True, 2)]
        service.travel(minutes=20)
        await service.say("1 later!")
        assert summary(service)[3:] == [(1, Level.URGENT, True, 1)]
        case = await service.call("GET", "cases/1")
    assert service.inbox.alerts[0].link == "https://example.org/1"
    assert case["messages"][:3] == ["first", "second", "urgent"]
    assert case["indicators"] == ["high"]


async def test_histories_are_not_joined_across_communities(tmp_path):
    async with live(tmp_path, engine={"detectors": ["number"]}) as service:
        for day in range(6):
            time = (START + timedelta(days=day)).isoformat()
            await service.say(f"0.99 day {day}", time=time, community=f"c{day}")
        assert await service.cases() == []


async def test_after_a_verdict_old_evidence_opens_nothing_and_new_urgency_does(tmp_path):
    async with live(tmp_path, engine={"detectors": ["number"]}) as service:
        days = [(START + timedelta(days=day)).isoformat() for day in range(9)]
        for day in range(4):
            await service.say(f"0.99 day {day}", time=days[day], id=day)
        await service.say("1 urgent!", time=days[4], id="urgent")
        assert (await service.verdict(1))["status"] == "resolved"
        await service.say("0.99 one more", time=days[5])
        await service.say("0.99 day zero, edited", id=0)
        await service.say("1 Urgent!!", id="urgent")
        assert len(await service.cases()) == 1
        await service.say("1 urgent!", time=days[6])
        assert [case["status"] for case in await service.cases()] == ["resolved", "open"]
    assert summary(service)[-1] == (2, Level.URGENT, False, 1)


async def test_an_edit_retracts_nothing_even_before_it_was_read(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        await service.say("1 help!", "0 never mind", id="same")
        assert summary(service) == [(1, Level.URGENT, False, 1)]
        assert (await service.call("GET", "cases/1"))["messages"] == ["same"]
    assert query(tmp_path, "SELECT count(*) FROM message") == [(1,)]


async def test_a_deleted_message_is_no_evidence(tmp_path):
    tables = {"engine": ENGINE | {"policy": "historic"}}
    async with live(tmp_path, **tables) as service:
        await service.say("0.99 a", id="a")
        await service.say("0.99 b")
        assert await service.call("DELETE", "messages?community=club&id=a") == {"erased": True}
        await service.say("0.99 c")
        assert await service.cases() == []
        await service.say("0.99 d")
        assert len(await service.cases()) == 1


async def test_a_wrong_clock_cannot_age_out_a_history_or_hide_an_urgent_message(tmp_path):
    async with live(tmp_path, engine=ENGINE | {"policy": "historic"}) as service:
        await service.say("0.99 a", "0.99 b")
        await service.say("0.99 c", time="2099-01-01T00:00:00Z")
        await service.say("1 late!", time="2001-01-01T00:00:00Z")
    assert [alert.level for alert in service.inbox.alerts] == [Level.CONCERN, Level.URGENT]


async def test_a_support_communitys_weekly_cap_holds_concern_back_but_never_urgent(tmp_path):
    communities = {"club": {"kind": "support", "weekly_cap": 2}}
    async with live(tmp_path, engine=ENGINE, communities=communities) as service:
        for name in "abcde":
            await service.say("0.99 low", user=name)
        await service.say("0.99 low", user="x", community="general")
        assert [alert.user for alert in service.inbox.alerts] == ["a", "b", "x"]
        await service.say("1 now!", user="c")
        await service.verdict(4)
        assert [alert.user for alert in service.inbox.alerts[3:]] == ["c"]
        service.travel(days=15)
        await service.settle()
    assert [alert.user for alert in raised(service)[4:]] == ["e"]


async def test_an_alert_outlives_a_failing_notifier_and_a_restart(tmp_path):
    async with live(tmp_path, engine=ENGINE) as service:
        service.inbox.error = ConnectionError()
        await service.say("0.99 low")
        await service.say("1 one!")
        await service.say("1 two!")
        assert "not sent yet" in str(service.service.health.problems)
    async with live(tmp_path, engine=ENGINE) as service:
        await until(lambda: service.inbox.alerts)
    assert summary(service) == [(1, Level.URGENT, False, 2)]
