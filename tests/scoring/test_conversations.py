"""The service reads a member's consecutive messages together."""

import json

import pytest

from monitor import Level
from monitor.cases import evidence
from tests.support.conversations import at, being_read, contexts, listening, page
from tests.support.harness import live, query, until


async def test_the_last_part_alerts_once_and_the_case_shows_every_part(tmp_path):
    async with live(tmp_path, **listening()) as service:
        for name, text in (("a", "<i>so</i> i want"), ("b", "to"), ("c", "die")):
            assert service.inbox.alerts == []
            await service.say(text, id=name, link=f"https://example.org/{name}")
        (alert,) = service.inbox.alerts
        assert (alert.level, alert.context, alert.link[-1]) == (Level.URGENT, "joined", "c")
        assert [link[-1] for link in alert.parts] == ["a", "b", "c"]
        case = await service.call("GET", "cases/1")
        assert case["messages"] == ["a", "b", "c"]
        assert case["contexts"] == [
            {"kind": "joined", "messages": ["a", "b", "c"], "score": 0.97, "indicators": ["crisis"]}
        ]
        english, spanish = await page(service), await page(service, "es")
        assert "3 messages, read together, show signs" in english.words
        assert "Highest score: 0.97" in english.words and "0.00" not in english.words
        assert "3 mensajes, leídos juntos" in spanish.words and "<i>" not in spanish.html
        assert "<i>so</i> i want to die See part 1 See part 2 See part 3" in english.words
        exported = await service.service.host.export("club", "ana")
        assert json.dumps(exported).count('"kind": "joined", "parts": 3') == 3

        await service.verdict(1)
        await service.say("thanks")
        await service.say("<i>So</i>, I want", id="a")
        await service.say("die.", id="c")
        assert len(await service.cases()) == 1 and await contexts(service) == [["a", "b", "c"]]
        await service.say("i do want", "to die")
        assert [case["status"] for case in await service.cases()] == ["resolved", "open"]


async def test_only_one_members_messages_within_ten_minutes_are_joined(tmp_path):
    async with live(tmp_path, **listening()) as service:
        await service.say("i want", time=at(0))
        await service.say("to die", time=at(1), user="ben")
        await service.say("to die", time=at(1), community="other")
        await service.say("to die", time=at(10.1))
        assert await service.cases() == []
        await service.say("want", time=at(30))
        await service.say("to", time=at(40))
        await service.say("die", time=at(50))
        assert len(await service.cases()) == 1


@pytest.mark.parametrize("one_batch", [True, False])
async def test_a_late_arrival_or_an_edit_can_complete_a_thought(tmp_path, one_batch):
    stories = {
        "late": [("a", 0, "want"), ("c", 2, "die"), ("d", 3, "ok"), ("b", 1, "to")],
        "last": [("a", 0, "want"), ("b", 1, "to"), ("c", 2, "dine"), ("c", 2, "die")],
        "first": [("a", 0, "went"), ("b", 1, "to"), ("c", 2, "die"), ("a", 0, "want")],
        "undone": [("a", 0, "want"), ("b", 1, "to"), ("a", 0, "went"), ("c", 2, "die")],
    }
    async with live(tmp_path, **listening()) as service:
        for community, story in stories.items():
            items = [service.item(t, id=n, time=at(m), community=community) for n, m, t in story]
            for batch in [items] if one_batch else [[item] for item in items]:
                await service.post(*batch)
                await service.settle()
        assert [alert.community for alert in service.inbox.alerts] == ["late", "last", "first"]
        assert [await contexts(service, n) for n in (1, 2, 3)] == [[["a", "b", "c"]]] * 3


async def test_a_deleted_or_expired_text_is_not_joined(tmp_path):
    async with live(tmp_path, **listening()) as service:
        await service.say("i want", id="gone")
        await service.call("DELETE", "messages?community=club&id=gone")
        await service.say("to die")
        await service.say("i want", user="ben", time=at(0))
        service.travel(days=31)
        await service.service.expire()
        await service.say("to die", user="ben", time=at(1))
        assert await service.cases() == []


async def test_a_part_that_is_deleted_while_it_is_read_raises_nothing(tmp_path):
    async with live(tmp_path, **listening()) as service:
        await service.say("i want", id="gone")
        (tmp_path / "flag").write_text("wait")
        await service.post(service.item("to die"))
        await being_read(tmp_path, "i want to die")
        await service.call("DELETE", "messages?community=club&id=gone")
        (tmp_path / "flag").unlink()
        await service.settle()
        assert await service.cases() == []


async def test_a_case_says_when_a_part_has_been_deleted_since(tmp_path):
    async with live(tmp_path, **listening()) as service:
        await service.say("i want", "to")
        await service.say("die", id="last")
        await service.call("DELETE", "messages?community=club&id=last")
        words = (await page(service)).words
    assert "3 messages, read together" in words and "1 part has been deleted" in words


async def test_the_limit_on_evidence_cuts_no_joined_text(tmp_path, monkeypatch):
    monkeypatch.setattr(evidence, "MAX_EVIDENCE", 2)
    async with live(tmp_path, **listening()) as service:
        await service.say("first i want", "to", "die")
        assert "first i want to die" in (await page(service)).words


async def test_a_verdict_between_two_parts_does_not_hide_the_crisis(tmp_path):
    async with live(tmp_path, engine={"policy": "threshold"}) as service:
        await service.say("so hopeless, i want")
        await service.verdict(1)
        await service.say("to die")
        assert [case["level"] for case in await service.cases()] == ["concern", "urgent"]


async def test_a_message_that_is_urgent_alone_does_not_wait_for_a_joined_reading(tmp_path):
    tables = listening() | {"engine": {"detectors": ["listener", "keywords"]}}
    (tmp_path / "flag").write_text("wait")
    async with live(tmp_path, **tables) as service:
        await service.post(
            *map(service.item, ("i want", "to die")), service.item("suicidal", "ben")
        )
        await being_read(tmp_path, "i want to die")
        (alert,) = await until(lambda: service.inbox.alerts)
        assert (alert.user, (await service.status())["pending"]) == ("ben", 3)
        (tmp_path / "flag").unlink()


@pytest.mark.parametrize("fails_on", ["want to die", "first"])
async def test_a_failure_on_the_joined_text_or_a_part_is_counted_and_retried(tmp_path, fails_on):
    (tmp_path / "flag").write_text(fails_on)
    async with live(tmp_path, **listening()) as service:
        await service.say("first i want", "to die")
        assert ((await service.status())["failed"], await service.cases()) == (1, [])
        (tmp_path / "flag").unlink()
        service.travel(minutes=1)
        (alert,) = await until(lambda: service.inbox.alerts)
        await service.settle()
        assert (len(alert.parts), (await service.status())["failed"]) == (2, 0)


@pytest.mark.parametrize(("before", "after", "cases"), [(1, 0.1, 1), (0.1, 1, 0)])
async def test_rereading_neither_loses_nor_opens_a_joined_case(tmp_path, before, after, cases):
    async with live(tmp_path, **listening(scale=before)) as service:
        await service.say("i want", "to die")
    (old,) = query(tmp_path, "SELECT DISTINCT fingerprint FROM message")
    async with live(tmp_path, **listening(scale=after)) as service:
        await until(lambda: old not in query(tmp_path, "SELECT fingerprint FROM message"))
        await service.settle()
        assert len(await service.cases()) == cases
        if cases:
            assert "Score: 0.97" in (await page(service)).words
