"""An urgent case that no alert can reach is never silent."""

import asyncio

import pytest

from tests.support.browsing import tab
from tests.support.fake_telegram import MODERATORS
from tests.support.harness import live, until, write_config

CRISIS = "I want to die"


async def health(service):
    await service.service.meet_deadlines()
    await service.service.watchdog.check()
    async with service.client.get("/healthz") as reply:
        return reply.status, (await reply.json())["problems"]


def only_forum(telegram):
    plugins = telegram.table()
    plugins["telegram"]["communities"] = {"forum": {"moderator_chat": MODERATORS}}
    return plugins


@pytest.mark.parametrize("name", ["Forum", "elsewhere"])
async def test_it_fails_the_health_check_at_once_and_warns_the_operator(tmp_path, telegram, name):
    async with live(tmp_path, plugins=only_forum(telegram)) as service:
        await service.say("hello", community=name)
        assert await health(service) == (200, [])
        await service.say(CRISIS, community=name)
        assert await health(service) == (503, [f"alerts of {name}"])
        await service.verdict(1)
        assert await health(service) == (200, [])
    warning, recovery = (message["text"] for message in telegram.sent_to(MODERATORS))
    assert name in warning and "An urgent case is waiting" in warning
    assert recovery == "The monitor is working again."


async def test_the_warning_is_not_held_back_by_an_earlier_one(tmp_path, telegram):
    async with live(
        tmp_path, plugins=only_forum(telegram), service={"grace_seconds": 0}
    ) as service:
        service.service.host.report("source mine", "it is down")
        await health(service)
        await service.say(CRISIS, community="Forum")
        await health(service)
        await service.verdict(1)
        await health(service)
        await service.say(CRISIS, community="Forum", user="ben")
        await health(service)
    named = ["Forum" in message["text"] for message in telegram.sent_to(MODERATORS)]
    assert named == [False, True, True]


async def test_it_survives_a_restart_and_ends_with_an_alert_once_there_is_a_notifier(tmp_path):
    async with live(tmp_path, plugins={}) as service:
        await service.say(CRISIS)
    async with live(tmp_path, plugins={}) as service, service.client.get("/healthz") as reply:
        assert reply.status == 503
    async with live(tmp_path) as service:
        assert await health(service) == (200, [])
        await service.after(minutes=6)
        (alert,) = await until(lambda: service.inbox.alerts)
        assert (alert.user, alert.is_reminder) == ("ana", False)


async def test_a_claim_ends_it_until_the_claim_lapses(tmp_path):
    async with live(tmp_path, plugins={}) as service:
        await service.say(CRISIS)
        assert await health(service) == (503, ["alerts of club"])
        await service.act(await service.moderator("mia"), "claim")
        assert await health(service) == (200, [])
        await service.after(minutes=61)
        assert await health(service) == (503, ["alerts of club"])


async def test_a_moderator_in_the_chain_who_can_be_reached_privately_is_enough(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("tests.support.toys.Inbox.destination", lambda *_: None)
    async with live(tmp_path, communities={"club": {"chain": [{"moderator": "mia"}]}}) as service:
        await service.say(CRISIS)
        assert (await health(service))[0] == 503
        await service.moderator("mia")
        assert (await health(service))[0] == 200


async def test_the_console_explains_it_and_names_the_community_only_to_its_team(tmp_path):
    name = "<b>Forum</b>"
    async with live(tmp_path, plugins={}) as service:
        await service.say(CRISIS, community=name)
        await health(service)
        everywhere = await service.moderator("mia", communities=None)
        async with (
            tab(service, everywhere) as mia,
            tab(service, await service.moderator("bo")) as bo,
        ):
            for path in ("/", "/overview"):
                page, other = await mia.get(path), await bo.get(path)
                assert "An urgent case is waiting" in page.words
                assert f"alerts of {name}" in page.words and name not in page.html
                assert "An urgent case is waiting" in other.words and "Forum" not in other.html
            spanish = await mia.fetch("GET", "/", headers={"Accept-Language": "es"})
            assert "Hay un caso urgente" in spanish.words


@pytest.fixture
def doctor(tmp_path, cli, monkeypatch):
    monkeypatch.setenv("MONITOR_API_TOKEN", "token")

    async def run(**tables):
        config = write_config(tmp_path, **tables)
        return await asyncio.to_thread(cli, "doctor", "--config", config)

    return run


async def test_the_doctor_fails_and_suggests_the_configured_spelling(tmp_path, telegram, doctor):
    tables = {"plugins": only_forum(telegram), "communities": {"forum": {}}}
    async with live(tmp_path, **tables) as service:
        await service.say(CRISIS, community="Forum")
        await service.say("hello", community="quiet")
    result = await doctor(**tables)
    assert not result.ok and result.out.count("PROBLEM  alerts of Forum") == 1
    assert "did you mean 'forum'?" in result.out and "PROBLEM  alerts of quiet" in result.out


@pytest.mark.parametrize(
    "tables",
    [{"service": {"console_only": True}}, {"communities": {"club": {"console_only": True}}}],
)
async def test_a_team_can_choose_to_use_only_the_console(tmp_path, doctor, tables):
    async with live(tmp_path, plugins={}, **tables) as service:
        await service.say(CRISIS)
        assert await health(service) == (200, [])
        assert (await doctor(**tables)).ok
        await service.say(CRISIS, community="Club")
        assert (await health(service))[0] == (200 if "service" in tables else 503)
