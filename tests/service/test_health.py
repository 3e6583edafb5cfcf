"""A problem ends when its cause does, and its severity comes from its type."""

from pathlib import Path

import pytest
from sqlalchemy.exc import OperationalError

import monitor
from monitor.members import intake, retention
from tests.support import toys
from tests.support.fake_telegram import BOT, GROUP, MODERATORS
from tests.support.harness import live, until

AT_ONCE = {"grace_seconds": 0}
CRISIS = "I want to die"


def fail(*_):
    raise ConnectionError


async def health(service, **headers):
    await service.service.watchdog.check()
    async with service.client.get("/healthz", headers=headers) as reply:
        return reply.status, await reply.json()


async def healthy(service):
    return (await health(service))[1]["status"] == "ok"


async def test_a_connection_that_failed_at_start_is_retried_without_an_alert(tmp_path, telegram):
    telegram.down = {"getMe"}
    async with live(tmp_path, plugins=telegram.table(), service=AT_ONCE) as service:
        assert (await health(service))[0] == 503
        telegram.down = set()
        await until(lambda: healthy(service))


async def test_without_the_token_healthz_names_no_community(tmp_path, telegram):
    telegram.statuses[GROUP, BOT["id"]] = "member"
    tables = {"plugins": telegram.table(), "communities": {"club": {"chain": [{"moderator": "x"}]}}}
    async with live(tmp_path, **tables) as service:
        service.service.host.report("my plugin in club", "club is unreadable")
        for token in ("", "Bearer wrong"):
            _, public = await health(service, Authorization=token)
            assert "club" not in str(public)
            assert public["problems"] == ["chain_step_unreachable", "chat_unreadable", "reported"]
        _, full = await health(service)
    assert "watched chat of club" in full["problems"]
    details = {item["subject"]: item for item in full["details"]}
    assert details["chain of club, step 1"]["severity"] == "warning"
    assert "invite" in details["chain of club, step 1"]["advice"].lower()


async def test_a_plugins_text_is_vital_whatever_its_subject_and_a_type_sets_the_severity(tmp_path):
    async with live(tmp_path, service=AT_ONCE) as service:
        report = service.service.host.report
        report("matrix room", "it cannot be read")
        assert (await health(service))[0] == 503
        report("matrix room", None)
        assert await healthy(service)
        report("source matrix", monitor.Problem(monitor.ProblemKind.MISSING_RIGHTS))
        status, body = await health(service)
        assert (status, body["status"]) == (200, "degraded")


async def test_a_failed_delivery_ends_when_its_alert_is_erased(tmp_path):
    async with live(tmp_path) as service:
        service.inbox.error = ConnectionError()
        await service.say(CRISIS)
        assert not await healthy(service)
        await service.call("DELETE", "members?community=club&user=ana")
        await until(lambda: healthy(service))


async def test_a_delivered_alert_does_not_hide_one_that_keeps_failing(tmp_path, monkeypatch):
    async def send(self, alert):
        if alert.user == "ana":
            raise ConnectionError
        self.alerts.append(alert)

    monkeypatch.setattr(toys.Inbox, "send", send)
    async with live(tmp_path) as service:
        now = service.service.store.clock()
        service.service.store.clock = lambda: now  # The failed alert is not retried meanwhile.
        await service.say(CRISIS)
        await service.say(CRISIS, user="ben")
        assert len(service.inbox.alerts) == 1 and not await healthy(service)


async def test_alerts_for_a_removed_notifier_are_a_problem_only_while_they_exist(tmp_path):
    async with live(tmp_path, plugins={"spare": {}}) as service:
        service.service.notifiers["spare"].plugin.error = ConnectionError()
        await service.say(CRISIS)
    async with live(tmp_path) as service:
        await until(lambda: "notifier spare" in str(service.service.health.problems))
        await service.call("DELETE", "members?community=club&user=ana")
        await until(lambda: healthy(service))


async def test_a_notifier_that_could_not_name_a_destination_is_asked_again(tmp_path, monkeypatch):
    async with live(tmp_path) as service:
        with monkeypatch.context() as patch:
            patch.setattr(toys.Inbox, "destination", fail)
            service.service.destinations("club")
            assert not await healthy(service)
        await until(lambda: healthy(service))


async def test_a_failed_warning_ends_when_there_is_nothing_left_to_warn_of(tmp_path):
    async with live(tmp_path, service=AT_ONCE) as service:
        service.inbox.error = ConnectionError()
        service.service.host.report("source mine", "it is down")
        await health(service)
        assert "warning through inbox" in service.service.health.problems
        service.service.host.report("source mine", None)
        assert await healthy(service)


async def test_a_detectors_failure_ends_when_the_message_is_erased(tmp_path):
    (tmp_path / "broken").touch()
    plugins = {"inbox": {}, "number": {"flag": str(tmp_path / "broken")}}
    async with live(tmp_path, engine={"detectors": ["number"]}, plugins=plugins) as service:
        await service.say("1 hello")
        assert not await healthy(service)
        await service.call("DELETE", "members?community=club&user=ana")
        assert await healthy(service)


async def test_a_write_failure_ends_without_another_message(tmp_path, monkeypatch):
    def full(*_):
        raise OperationalError("INSERT", None, OSError("database or disk is full"))

    async with live(tmp_path) as service:
        with monkeypatch.context() as patch:
            patch.setattr(intake, "submit", full)
            patch.setattr("monitor.store.plugin_state.remember", full)
            await service.post(service.item("hello"), expect=503)
            service.travel(minutes=6)
            assert not await healthy(service)
        service.travel(minutes=12)
        await until(lambda: healthy(service))


async def test_failed_retention_is_retried_by_the_job_that_runs_each_minute(tmp_path, monkeypatch):
    async with live(tmp_path) as service:
        with monkeypatch.context() as patch:
            patch.setattr(retention, "expire", fail)
            await service.service.expire()
            assert not await healthy(service)
        await service.service.expire_by_terms()
        assert await healthy(service)


async def test_telegram_chats_are_checked_again(tmp_path, telegram, monkeypatch):
    monkeypatch.setattr("monitor.service.core.RECHECK_SECONDS", 0.1, raising=False)
    chat = telegram.chats.pop(MODERATORS)
    telegram.statuses[GROUP, BOT["id"]] = "member"
    async with live(tmp_path, plugins=telegram.table()) as service:
        assert len(service.service.health.problems) == 2
        telegram.chats[MODERATORS] = chat
        del telegram.statuses[GROUP, BOT["id"]]
        await until(lambda: healthy(service))


async def test_equal_steps_of_a_chain_are_each_reported(tmp_path):
    async with live(tmp_path, communities={"club": {"chain": [{"moderator": "x"}] * 2}}) as service:
        assert [subject[-1] for subject in service.service.health.problems] == ["1", "2"]


async def test_the_warning_says_what_to_do_in_the_teams_language_and_fits_a_chat(tmp_path):
    async with live(tmp_path, service=AT_ONCE, communities={"club": {"language": "es"}}) as service:
        for number in range(300):
            service.service.host.report(f"source {number} " + "x" * 200, "it is down")
        await health(service)
    (warning,) = service.inbox.warnings
    assert "Un complemento ha informado" in warning and len(warning) < 4096


async def test_a_case_with_no_recipient_is_vital_and_its_warning_gives_nobody_away(
    tmp_path, monkeypatch
):
    async def can_read(*_):
        return True

    monkeypatch.setattr(toys.Inbox, "can_read", can_read)
    async with live(tmp_path, service=AT_ONCE) as service:
        await service.say(CRISIS)
        await service.service.meet_deadlines()
        status, body = await health(service)
    assert (status, body["problems"]) == (503, ["outbox (no recipient)"])
    assert "has reached no moderator" in service.inbox.warnings[0]
    assert "ana" not in service.inbox.warnings[0].split()


@pytest.mark.parametrize("language", ["en", "es"])
def test_every_kind_of_problem_has_its_own_advice(language):
    texts = {monitor.Phrases()(language, f"problem.{kind.value}") for kind in monitor.ProblemKind}
    assert len(texts) == len(monitor.ProblemKind)


def test_the_manual_lists_every_kind_of_problem_with_its_severity():
    manual = (Path(__file__).parents[2] / "docs/running.md").read_text()
    rows = [f"| `{kind.value}` | {kind.severity!s} |" for kind in monitor.ProblemKind]
    assert [row for row in rows if row not in manual] == []
