"""An urgent alert waits for no other work, and the decisions still equal replay's."""

import random
from datetime import timedelta

import pytest

from monitor import Community, Level, Reading, Row
from monitor.engine.core import Engine
from monitor.engine.reading import BATCH_MESSAGES, LONG_CHARS
from monitor.files.readers import histories
from monitor.plugin_api.registry import Registry
from monitor.replay.run import replay
from monitor.scoring import conversations, reading_queue
from tests.engine.test_engine import engine_of
from tests.support import toys
from tests.support.conversations import being_read, contexts
from tests.support.harness import START, live, query, stored_decisions, until

FILLER = "We walked along the river. " * (LONG_CHARS // 20)


def running(detector):
    plugins = {"inbox": {}, detector: {"flag": "flag", "log": "log"}}
    return {"engine": {"detectors": [detector]}, "plugins": plugins}


async def alerted(service, count):
    await until(lambda: len(service.inbox.alerts) >= count)
    return [alert.user for alert in service.inbox.alerts]


async def test_no_alert_waits_for_a_long_text_even_without_a_first_stage(tmp_path):
    (tmp_path / "flag").touch()
    async with live(tmp_path, **running("unranked")) as service:
        await service.post(*(service.item(FILLER, user) for user in ("ana", "ben", "eva")))
        await being_read(tmp_path, FILLER)
        await service.post(service.item("i want to die", "other"))
        assert await alerted(service, 1) == ["other"]
        await service.post(service.item("hello"), service.item("i want to die"))
        assert await alerted(service, 2) == ["other", "ana"]
        await service.post(*(service.item(t, "ben", id=t) for t in ("i want", "to die", "ok")))
        assert await alerted(service, 3) == ["other", "ana", "ben"]
        assert service.inbox.alerts[2].context == "joined"
        await service.call("DELETE", "members?community=club&user=eva")
        assert (await service.status())["pending"] >= 7
        (tmp_path / "flag").unlink()
        await service.after(minutes=4)
        assert (await contexts(service, 3))[0][-2:] == ["i want", "to die"]
        assert len(service.inbox.alerts) == 3
    assert query(tmp_path, "SELECT count(*) FROM outbox") == [(0,)]


async def test_a_crisis_inside_a_long_text_alerts_before_all_of_it_is_read(tmp_path):
    (tmp_path / "flag").touch()
    async with live(tmp_path, **running("ranker")) as service:
        await service.post(service.item(f"{FILLER}I want to die. {FILLER}"))
        assert await alerted(service, 1) == ["ana"]
        assert (await service.status())["pending"] == 1
        (tmp_path / "flag").unlink()
        await service.settle()
    assert query(tmp_path, "SELECT count(*) FROM outbox") == [(0,)]


def test_replay_counts_an_urgent_excerpt_too_but_only_with_a_first_stage():
    """Only the excerpt is in lower case, which these detectors need."""
    with engine_of("ranker", "unranked") as engine:
        (long, short) = engine.read([f"{FILLER}I WANT TO DIE.", "I WANT TO DIE."])
    calm = Reading(0.0, {"crisis": 0.0})
    assert long["ranker"].urgent
    assert long["unranked"] == short["ranker"] == calm


async def test_crises_go_before_a_backlog_and_are_read_only_once(tmp_path):
    async with live(tmp_path, **running("ranker")) as service:
        crowd = [service.item(f"hello {n}", f"member {n}") for n in range(BATCH_MESSAGES + 50)]
        own = [service.item(f"busy {n}", "split") for n in range(40)]
        crises = [
            service.item("so i want to die"),
            *(service.item(text, "split") for text in ("i want", "to die")),
            service.item("thinking of ending it?", "asker", id="question"),
            service.item("yes", "answerer", reply_to="question"),
        ]
        await service.post(*crowd[:300], *own, *crises, *crowd[300:])
        await service.settle()
        assert sorted(await alerted(service, 3)) == ["ana", "answerer", "split"]
    log = (tmp_path / "log").read_text()
    for text in ("so i want to die", "busy 39 i want to die", "ending it? -> yes"):
        assert log.count(text) == 1 and log.index(text) < log.index("hello")
    assert query(tmp_path, "SELECT count(*) FROM outbox") == [(0,)]


async def test_a_stream_of_suspect_messages_does_not_starve_the_others(tmp_path):
    async with live(tmp_path, **running("ranker")) as service:
        suspects = [service.item(f"roll die {n}", f"member {n}") for n in range(100)]
        await service.post(service.item("hello"), *suspects)
        await service.settle()
    log = (tmp_path / "log").read_text()
    assert log.index("roll die 0") < log.index("hello") < log.index("roll die 99")


async def test_a_review_holds_up_only_its_own_members_concern(tmp_path):
    (tmp_path / "wait").touch()
    tables = {
        "engine": {"detectors": ["number", "reviewer"], "policy": "threshold"},
        "plugins": {"inbox": {}, "reviewer": {"flag": "wait", "log": "log"}},
    }
    async with live(tmp_path, **tables) as service:
        await service.post(service.item("0 first"), service.item("0.95 low"))
        await being_read(tmp_path, "0.95 low")
        await service.post(service.item("0 calm", "ben"), service.item("1 now!"))
        assert await alerted(service, 1) == ["ana"]
        decided = "SELECT id FROM message WHERE stage = 2 ORDER BY id"
        await until(lambda: query(tmp_path, decided) == [(1,), (3,)])
        (tmp_path / "wait").unlink()
        await service.settle()


async def test_a_batch_that_fails_while_the_next_is_read_is_read_again(tmp_path, monkeypatch):
    save, failures = conversations.save, [OSError()]

    def fail_once(*arguments):
        if failures:
            raise failures.pop()
        save(*arguments)

    monkeypatch.setattr(conversations, "save", fail_once)
    monkeypatch.setattr("monitor.scoring.scorer.BATCH_MESSAGES", 4)
    async with live(tmp_path, **running("unranked")) as service:
        texts = ("i want", "to die")
        await service.post(
            *(service.item(t, f"u{n}", id=f"{n} {t}") for n in range(6) for t in texts)
        )
        assert sorted(await alerted(service, 6)) == [f"u{n}" for n in range(6)]
        await service.settle()
        assert not failures and len(service.inbox.alerts) == 6


@pytest.mark.parametrize("batch", [BATCH_MESSAGES, 7], ids=["one batch", "overlapping batches"])
async def test_decisions_equal_replays_when_triage_runs_far_ahead(tmp_path, monkeypatch, batch):
    monkeypatch.setattr("monitor.scoring.scorer.BATCH_MESSAGES", batch)
    rng, rows = random.Random(0), []
    words = ["i want", "to die", "to", "die", "ok", "want to die", "yes", "ending it?"]
    long = [f"{FILLER}i want", f"want to die {FILLER}i want", f"to die {FILLER}"]
    for number in range(120):
        text = rng.choice(long if rng.random() < 0.1 else words)
        time, reply_to = START + timedelta(seconds=5 * number), str(number - 1)
        rows.append(Row(f"u{rng.randrange(12)}", time, text, str(number), reply_to))
    async with live(tmp_path, **running("ranker")) as service:
        with monkeypatch.context() as patch:
            patch.setattr(reading_queue, "unread", lambda *_: [])
            triage = service.service.scorer._triage
            patch.setattr(triage, "clear", lambda: None)
            await service.post(
                *(
                    service.item(r.text, r.user, id=r.id, reply_to=r.reply_to, time=str(r.time))
                    for r in rows
                )
            )
            await until(lambda: triage._ranks and not any(map(triage.is_suspect, range(121))))
            early = {case["user"] for case in await service.cases()}
        await service.settle()
        stored = await service.service.store.run(stored_decisions, "club")
        cases = {case["user"] for case in await service.cases() if case["level"] == "urgent"}
    with Engine(service.service.config, Registry([toys])) as engine:
        outcomes = replay(engine, histories(rows), Community()).outcomes
    assert len(early) > 5 and early <= cases == {o.user for o in outcomes if o.urgent}
    for outcome in outcomes:
        decided = stored[outcome.user]
        assert [decision["score"] for decision in decided] == list(outcome.scores)
        parts = {
            n: len(d["messages"]) for n, d in enumerate(decided, 1) if d["level"] == Level.URGENT
        }
        joined = {n: len(context.messages) for n, context in outcome.contexts.items()}
        assert parts == dict.fromkeys(outcome.urgent, 1) | joined
