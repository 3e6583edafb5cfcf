import logging

import pytest

from monitor import InputError, Level
from tests.support.harness import live, query, until
from tests.support.toys import SECRET


async def test_a_failed_reading_is_counted_and_tried_again(tmp_path, caplog):
    flag = tmp_path / "broken"
    flag.touch()
    tables = {
        "engine": {"detectors": ["number", "keywords"]},
        "plugins": {"inbox": {}, "number": {"flag": str(flag)}},
    }
    async with live(tmp_path, **tables) as service:
        await service.say(f"1 {SECRET}!")
        await service.say("I want to die", user="ben")
        assert await service.status() == {"stored": 2, "pending": 0, "failed": 2}
        assert [alert.user for alert in service.inbox.alerts] == ["ben"]
        async with service.client.get("/healthz") as reply:
            assert (await reply.json())["problems"] == ["detector number (read)"]
        flag.unlink()
        service.travel(minutes=1)
        await until(lambda: len(service.inbox.alerts) == 2)
        await service.settle()
        assert (await service.status())["failed"] == 0
    assert [alert.user for alert in service.inbox.alerts] == ["ben", "ana"]
    assert "RuntimeError at toys.py" in caplog.text
    assert SECRET not in caplog.text


async def test_broken_sources_and_notifiers_stop_nothing_else(tmp_path, caplog):
    plugins = {"inbox": {}, "silent": {}, "failing": {}}
    async with live(tmp_path, plugins=plugins, engine={"deadline_seconds": 2}) as service:
        await service.post(service.item("I want to die"))
        await until(lambda: service.inbox.alerts)
        await until(lambda: "TimeoutError" in str(service.service.health.problems))
        assert "RuntimeError" in service.service.health.problems["source failing"].detail
    assert query(tmp_path, "SELECT notifier FROM outbox") == [("silent",)]
    assert SECRET not in caplog.text


def reviewing(tmp_path):
    (tmp_path / "wait").touch()
    return {
        "engine": {"detectors": ["number", "reviewer"], "policy": "threshold"},
        "plugins": {"inbox": {}, "reviewer": {"flag": "wait", "log": "reviews"}},
    }


async def test_urgent_and_the_api_do_not_wait_for_a_review(tmp_path):
    async with live(tmp_path, **reviewing(tmp_path)) as service:
        await service.post(service.item("0.95 low", "ben"), service.item("1 now!"))
        await until(lambda: service.inbox.alerts and (tmp_path / "reviews").exists())
        assert [alert.level for alert in service.inbox.alerts] == [Level.URGENT]
        assert (await service.status())["pending"] == 2
        (tmp_path / "wait").unlink()
        await service.settle()
        await service.say("0 calm", user="ben")
    assert [alert.user for alert in service.inbox.alerts] == ["ana", "ben"]
    assert (tmp_path / "reviews").read_text().splitlines() == ["0.95 low", "1 now!"]


async def test_a_result_in_flight_is_dropped_when_consent_is_withdrawn(tmp_path):
    async with live(tmp_path, **reviewing(tmp_path)) as service:
        await service.post(service.item("0.95 low"))
        await until((tmp_path / "reviews").exists)
        await service.call("DELETE", "members?community=club&user=ana")
        await service.post(service.item("0 new member, new rows", "ben"))
        (tmp_path / "wait").unlink()
        await service.settle()
        assert await service.cases() == []
    assert query(tmp_path, "SELECT count(*) FROM member") == [(1,)]


async def test_after_a_model_change_kept_text_is_read_again_but_opens_no_case(tmp_path):
    engine = {"detectors": ["number"], "policy": "historic"}
    async with live(tmp_path, engine=engine, plugins={"number": {"scale": 0.1}}) as service:
        await service.say("0.99 a", "0.99 b", "0.99 c")
    before = query(tmp_path, "SELECT DISTINCT fingerprint FROM message")
    async with live(tmp_path, engine=engine) as service:
        await until(lambda: before[0] not in query(tmp_path, "SELECT fingerprint FROM message"))
        await service.settle()
        assert await service.cases() == []
        await service.say("0.99 d")
        assert len(await service.cases()) == 1


async def test_one_detector_that_cannot_load_is_reported_and_none_stops_the_start(tmp_path):
    async with live(tmp_path, engine={"detectors": ["unloadable", "keywords"]}) as service:
        await service.say("I want to die")
        assert len(service.inbox.alerts) == (await service.status())["failed"] == 1
    with pytest.raises(InputError, match="weights are missing"):
        async with live(tmp_path, engine={"detectors": ["unloadable"]}):
            pass


def test_libraries_words_never_reach_the_log():
    from monitor.cli.logs import _RedactingFormatter

    error = ValueError(SECRET)
    record = logging.LogRecord("httpx", logging.ERROR, "", 1, SECRET, (), (ValueError, error, None))
    assert _RedactingFormatter().format(record).endswith("error: reported by httpx (ValueError)")
