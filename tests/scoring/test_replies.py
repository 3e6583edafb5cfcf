"""The service reads a short answer with the question that it replies to."""

import json
import time

import pytest

from tests.support.conversations import at, being_read, contexts, listening, page
from tests.support.fake_reddit import join, polled
from tests.support.fake_telegram import BASIC_GROUP, GROUP, MODERATORS, user
from tests.support.harness import bytes_on_disk, live, query, until
from tests.support.telegram_steps import handled, opt_in
from tests.support.toys import SECRET

QUESTION = f"are you thinking about ending it {SECRET}"
HARMLESS = "are you coming on friday"


def ask(service, text=QUESTION, **fields):
    return service.item(text, "ben", **{"id": "q"} | fields)


def answer(service, text="yes", **fields):
    return service.item(text, **{"id": "a", "reply_to": "q"} | fields)


async def send(service, *batches):
    for batch in batches:
        await service.post(*batch if isinstance(batch, list) else [batch])
        await service.settle()


def replies_read(folder):
    return [line for line in (folder / "log").read_text().splitlines() if " -> " in line]


@pytest.mark.parametrize("order", [1, -1])
async def test_an_answer_alerts_about_its_writer_and_nothing_quotes_the_question(
    tmp_path, caplog, order
):
    async with live(tmp_path, **listening()) as service:
        pair = [ask(service, link=f"https://example.org/{SECRET}"), answer(service)]
        await send(service, pair[::order])
        (alert,) = service.inbox.alerts
        assert (alert.user, alert.context, await contexts(service)) == ("ana", "reply", [["a"]])
        english, spanish = await page(service), await page(service, "es")
        assert "read with another member's question" in english.words and "0.97" in english.words
        assert "leída con la pregunta de otro miembro" in spanish.words
        exported = json.dumps(await service.service.host.export("club", "ana"))
        assert not any(
            SECRET in text for text in (repr(alert), english.html, exported, caplog.text)
        )
        await service.verdict(1)
        await send(service, service.item("thanks"), answer(service, "yes."))
        assert len(await service.cases()) == 1
    assert query(tmp_path, "SELECT DISTINCT question_id FROM message") == [(None,)]


async def test_a_question_that_must_not_be_used_never_reaches_the_detector(tmp_path):
    async with live(tmp_path, **listening()) as service:
        stories = {
            "no consent": [ask(service, consent=False), answer(service)],
            "own question": [ask(service) | {"user": "ana"}, answer(service)],
            "later in time": [ask(service, time=at(5)), answer(service, time=at(4))],
            "unknown so far": [answer(service, time=at(5)), ask(service, time=at(4))],
            "long answer": [ask(service), answer(service, "yes " * 13)],
            "other community": [answer(service)],
            "no reply": [ask(service), answer(service, reply_to="")],
            "edit received since": [
                ask(service, HARMLESS, time=at(0)),
                ask(service),
                answer(service, time=at(5)),
            ],
            "edited since": [
                ask(service, HARMLESS, time=at(0)),
                ask(service, time=at(9)),
                answer(service, time=at(5)),
            ],
        }
        for community, story in stories.items():
            await send(service, *(item | {"community": community} for item in story))
        await send(service, ask(service))
        await service.call("DELETE", "messages?community=club&id=q")
        await send(service, answer(service))
        assert (await service.cases(), replies_read(tmp_path)) == ([], [])
        assert "reply_to" in (await service.post(answer(service, reply_to=[]), expect=400))["error"]


@pytest.mark.parametrize("one_batch", [True, False])
async def test_an_edit_of_the_question_counts_only_before_the_answer(tmp_path, one_batch):
    async with live(tmp_path, **listening()) as service:
        stories = {
            "added before": [ask(service, HARMLESS), ask(service), answer(service)],
            "added after": [ask(service, HARMLESS), answer(service), ask(service)],
            "removed before": [ask(service), ask(service, HARMLESS), answer(service)],
            "removed after": [ask(service), answer(service), ask(service, HARMLESS)],
            "answer edited": [ask(service), answer(service, "no"), answer(service, reply_to=None)],
        }
        for community, story in stories.items():
            items = [item | {"community": community, "time": at(0)} for item in story]
            await send(service, *[items] if one_batch else items)
        alerted = [alert.community for alert in service.inbox.alerts]
        assert alerted == ["added before", "removed after", "answer edited"]
    assert query(tmp_path, "SELECT count(*) FROM message") == [(10,)]


async def test_a_waiting_answer_keeps_its_question_through_an_edit(tmp_path):
    (tmp_path / "flag").write_text(" -> ")
    async with live(tmp_path, **listening()) as service:
        await send(service, ask(service), answer(service), ask(service, HARMLESS))
        assert ((await service.status())["failed"], await service.cases()) == (1, [])
        (tmp_path / "flag").unlink()
        service.travel(minutes=1)
        await until(lambda: service.inbox.alerts)
        await service.settle()
        assert await service.status() == {"stored": 2, "pending": 0, "failed": 0}
    assert query(tmp_path, "SELECT count(*) FROM message") == [(2,)]


async def test_a_version_that_was_kept_for_an_erased_answer_goes_too(tmp_path):
    (tmp_path / "flag").write_text(" -> ")
    async with live(tmp_path, **listening()) as service:
        await send(service, ask(service), answer(service), ask(service, HARMLESS))
        await service.call("DELETE", "members?community=club&user=ana")
        await service.service.expire()
        exported = await service.service.host.export("club", "ben")
    assert [message["text"] for message in exported["messages"]] == [HARMLESS]


@pytest.mark.parametrize("order", ["wait", " -> "], ids=["being read", "awaiting a retry"])
async def test_erasing_the_asker_leaves_nothing_of_the_question(tmp_path, order):
    async with live(tmp_path, **listening()) as service:
        await send(service, ask(service))
        ((sealed,),) = query(tmp_path, "SELECT text FROM message")
        (tmp_path / "flag").write_text(order)
        await service.post(answer(service))
        await being_read(tmp_path, " -> yes")
        await service.call("DELETE", "members?community=club&user=ben")
        assert sealed not in bytes_on_disk(tmp_path)
        (tmp_path / "flag").unlink()
        await service.settle()
        service.travel(minutes=1)

        async def done():
            return await service.status() == {"stored": 1, "pending": 0, "failed": 0}

        await until(done)
        assert (await service.cases(), len(replies_read(tmp_path))) == ([], 1)


async def test_telegram_replies_and_split_messages(tmp_path, telegram):
    ana, ben, stranger = user(501), user(502, "Ben"), user(503, "Cai")
    tables = listening()
    tables["plugins"] |= telegram.table()
    async with live(tmp_path, **tables) as service:
        for member in (ana, ben):
            await opt_in(telegram, member)
        question = telegram.write(ben, QUESTION)
        quote = {"text": "ending it", "position": 23, "is_manual": True}
        telegram.reply(ana, "yes", telegram.write(stranger, QUESTION), quote=quote)
        origin = {"type": "user", "date": 1, "sender_user": ben}
        elsewhere = {"origin": origin, "chat": telegram.chats[BASIC_GROUP]}
        elsewhere["message_id"] = question["message_id"]
        telegram.write(ana, "yes", external_reply=elsewhere, quote=quote)
        topic = telegram.open_topic(ben, QUESTION)
        telegram.reply(ana, "yes", topic)
        await handled(telegram)
        await service.settle()
        assert replies_read(tmp_path) == []

        telegram.reply(ana, "yes", telegram.reply(ben, QUESTION, topic), quote=quote)
        (alert,) = await until(lambda: telegram.sent_to(MODERATORS))
        assert "is an answer" in alert["text"] and SECRET not in alert["form"]["text"]

        general = telegram.write(ana, "hello")
        parts = [telegram.reply(ben, text, general) for text in ("i want", "to die")]
        (alert,) = await until(lambda: telegram.sent_to(MODERATORS, "read together"))
        for part in parts:
            assert f'/c/{str(GROUP)[4:]}/{part["message_id"]}"' in alert["form"]["text"]
        await service.verdict(2)
        await until(lambda: "read together" not in alert["text"])


async def test_reddit_replies_see_their_parent_as_it_stood(tmp_path, reddit):
    tables = listening()
    tables["plugins"] |= reddit.table()
    async with live(tmp_path, **tables) as service:
        for name in ("Ana", "Ben"):
            await join(reddit, service, name)
        post = reddit.write("Ben", "", title=QUESTION)
        changed, deleted = reddit.write("Ben", HARMLESS), reddit.write("Ben", QUESTION)
        await polled(service)
        changed |= {"body": QUESTION, "edited": time.time() + 60}
        deleted |= {"body": "[deleted]", "author": "[deleted]"}
        for parent in (changed, deleted):
            reddit.write("Ana", "yes", parent_id=parent["name"])
        await polled(service)
        assert await service.cases() == []

        reddit.write("Ana", "yes", parent_id=post["name"])
        (alert,) = await until(lambda: reddit.discussions)
        (body,) = (message["bodyMarkdown"] for message in alert["messages"])
        assert "is an answer" in body and SECRET not in body
