"""The service is never silently deaf."""

import asyncio
import re

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Outside
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy.exc import OperationalError

from monitor.engine.reading import BATCH_MESSAGES
from monitor.members import intake
from monitor.scoring import reading_queue
from tests.support.fake_telegram import BOT, GROUP, MODERATORS
from tests.support.harness import live, until, write_config

AT_ONCE = {"grace_seconds": 0}


async def health(service):
    await service.service.watchdog.check()
    async with service.client.get("/healthz") as reply:
        return reply.status, (await reply.json())["problems"]


async def test_a_stalled_source_warns_the_moderators_once_and_says_when_it_is_over(
    tmp_path, telegram
):
    async def hang(method):
        if method == "getUpdates":
            await freed.wait()

    freed, telegram.trouble = asyncio.Event(), hang
    async with live(tmp_path, plugins=telegram.table(), service=AT_ONCE) as service:
        assert await health(service) == (200, [])
        source = service.service.sources["telegram"].plugin
        source._heard_at -= source.stalls_after + 1
        assert [await health(service) for _ in range(2)] == [
            (503, ["source telegram (stalled)"])
        ] * 2
        freed.set()
        await until(lambda: source.silent_seconds < source.stalls_after)
        assert await health(service) == (200, [])
    warning, relief = (message["text"] for message in telegram.sent_to(MODERATORS))
    assert "source telegram (stalled)" in warning and relief == "The monitor is working again."


async def test_failing_deliveries_are_told_another_way_after_the_grace_and_end_the_heartbeat(
    tmp_path, monkeypatch
):
    beats, app = [], web.Application()

    async def beat(_):
        beats.append(1)
        return web.Response()

    app.router.add_get("/beat", beat)
    monkeypatch.setattr("monitor.service.watchdog.HEARTBEAT_SECONDS", 0)
    monkeypatch.setattr("monitor.service.core.WATCHDOG_SECONDS", 600)
    async with Outside(app) as outside:
        monkeypatch.setenv("MONITOR_HEARTBEAT_URL", str(outside.make_url("/beat")))
        async with live(tmp_path, plugins={"inbox": {}, "spare": {}}) as service:
            service.inbox.error, spare = (
                ConnectionError(),
                service.service.notifiers["spare"].plugin,
            )
            await service.say("I want to die")
            assert ((await health(service))[0], len(beats), spare.warnings) == (200, 1, [])
            monkeypatch.setattr(
                service.service.health,
                "_since",
                dict.fromkeys(service.service.health.problems, -999),
            )
            assert ((await health(service))[0], len(beats)) == (503, 1)
            assert "notifier inbox" in spare.warnings[0]


async def test_a_backlog_or_a_lost_database_fails_the_check(tmp_path, monkeypatch):
    monkeypatch.setattr(reading_queue, "unread", lambda *_: [])
    async with live(tmp_path, service=AT_ONCE) as service:
        await service.post(service.item("hello"))
        assert await health(service) == (200, [])
        service.travel(minutes=6)
        assert await health(service) == (503, ["backlog"])
        monkeypatch.setattr("monitor.scoring.backlog.measure", None)
        assert await health(service) == (503, ["backlog", "database"])
        assert len(service.inbox.warnings) == 1


async def test_a_database_that_can_only_be_read_is_a_problem(tmp_path, monkeypatch):
    def full(*_):
        raise OperationalError("INSERT", None, OSError("database or disk is full"))

    async with live(tmp_path, service=AT_ONCE) as service:
        with monkeypatch.context() as patch:
            patch.setattr(intake, "submit", full)
            await service.post(service.item("hello"), expect=503)
        assert await health(service) == (503, ["database (storing)"])
        await service.say("hello")
        assert await health(service) == (200, [])


async def test_metrics_have_a_token_of_their_own_and_name_no_one(tmp_path, monkeypatch):
    monkeypatch.setenv("MONITOR_METRICS_TOKEN", "only-metrics")
    own = {"Authorization": "Bearer only-metrics"}
    async with live(tmp_path) as service:
        await service.say("hello", "I want to die")
        await service.call("GET", "cases", 401, headers=own)
        async with service.client.get("/metrics", headers={"Authorization": ""}) as reply:
            assert reply.status == 401
        async with service.client.get("/metrics", headers=own) as reply:
            text = await reply.text()
    families = text_string_to_metric_families(text)
    found = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert found["monitor_events_total", "accepted"] == 2
    assert found["monitor_open_cases", "urgent"] == found["monitor_events_total", "delivered"] == 1
    assert found["monitor_pending_messages",] == 0 and "club" not in text


async def test_a_flood_does_not_go_before_anothers_crisis(tmp_path):
    options = {
        "engine": {"detectors": ["number"]},
        "plugins": {"inbox": {}, "number": {"log": "log"}},
    }
    async with live(tmp_path, **options) as service:
        long = [service.item(f"0 {n} " + "x" * 30_000, "long") for n in range(5)]
        many = [service.item(f"0 {n}", "flood") for n in range(BATCH_MESSAGES + 9)]
        await service.post(*long, *many, service.item("1 now!"))
        await service.settle()
    calls = (tmp_path / "log").read_text().splitlines()
    batches = [line.split("|") for line in calls if "xxx" not in line]  # the main lane's
    assert "1 now!" in batches[0]
    assert [text for some in batches for text in some if re.fullmatch(r"0 \d+", text)] == [
        i["text"] for i in many
    ]


async def test_past_its_limits_the_api_asks_for_a_pause_and_stores_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(reading_queue, "unread", lambda *_: [])
    monkeypatch.setattr("monitor.web.batch.MAX_PENDING_EACH", 3)
    monkeypatch.setattr("monitor.web.batch.MAX_PENDING", 5)
    async with live(tmp_path) as service:
        await service.post(*(service.item("x", "flood") for _ in range(3)))
        await service.post(service.item("x", "flood"), expect=429)
        await service.post(service.item("x"), service.item("x"))
        async with service.client.post(
            "/api/v1/messages", json=[service.item("x", "new")]
        ) as reply:
            assert (reply.status, reply.headers["Retry-After"]) == (429, "30")
        assert (await service.status())["stored"] == 5


@pytest.fixture
def doctor(tmp_path, cli, telegram):
    async def run(**tables):
        config = write_config(tmp_path, **{"plugins": telegram.table()} | tables)
        result = await asyncio.to_thread(cli, "doctor", "--config", config)
        problems = [line for line in result.out.splitlines() if not line.startswith("ok ")]
        assert result.ok == (not problems)
        return "\n".join(problems)

    return run


async def test_the_doctor_finds_each_fault_and_disturbs_nothing(
    tmp_path, doctor, telegram, monkeypatch
):
    telegram.webhook = {"url": "https://monitor.example.org/hooks/telegram"}
    assert await doctor() == "" and telegram.webhook and not telegram.sent
    telegram.statuses[GROUP, BOT["id"]] = "member"
    del telegram.chats[MODERATORS]
    found = await doctor(engine={"detectors": ["keywords", "unloadable"]})
    for part in (
        "privacy mode hides",
        "moderator chat of club: the bot is not in it; add it",
        "weights are missing; check its `model`",
    ):
        assert part in found
    monkeypatch.setenv("MONITOR_TELEGRAM_TOKEN", "1:wrong")
    found = await doctor()
    assert "copy it from BotFather" in found and "1:wrong" not in found
    (tmp_path / "monitor.key").unlink()
    assert "not the one this database was made with; put that one back" in await doctor()
