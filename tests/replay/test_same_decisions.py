"""The live service and replay must make the same decisions on the same messages."""

import asyncio
from contextlib import AsyncExitStack
from datetime import timedelta
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor import Community, Level, Row
from monitor.engine.core import Engine
from monitor.files.readers import histories
from monitor.plugin_api.registry import Registry
from monitor.replay.run import replay
from tests.support import toys
from tests.support.harness import START, live, stored_decisions

TEXTS = ["hello", "", "nice game", "I feel hopeless", "so worthless", "me odio", "I hate my life"]
MESSAGE = st.tuples(
    st.sampled_from("ab"),
    st.sampled_from([0, 1, 30, 30, 30, 24 * 12]),  # hours since the one before
    st.sampled_from(TEXTS * 3 + ["no quiero vivir"]),
    st.sampled_from(["", " today", " again"]),
    st.booleans(),  # whether the batch ends here
)


async def serve(service, community, rows, ends):
    batch = []
    for row, end in zip(rows, [*ends[:-1], True], strict=True):
        fields = {"community": community, "time": row.time.isoformat()}
        if row.id:
            fields |= {"id": row.id, "reply_to": row.reply_to}
        batch.append(service.item(row.text, row.user, **fields))
        if end:
            await service.post(*batch)
            await service.settle()
            batch = []
    return await service.service.store.run(stored_decisions, community)


@pytest.mark.parametrize("policy", ["evidence", "historic", "threshold"])
def test_service_and_replay_agree_on_every_message(tmp_path, policy):
    options = {"policy": policy, "window_messages": 7, "window_days": 20}
    plugins = {"evidence": {"threshold": 0.2}}  # so that a short window can reach it
    communities, seen = count(), set()
    with asyncio.Runner() as loop:
        stack = AsyncExitStack()
        service = loop.run(
            stack.enter_async_context(live(tmp_path, engine=options, plugins=plugins))
        )
        try:
            with Engine(service.service.config, Registry()) as engine:

                @settings(max_examples=12)
                @given(st.lists(MESSAGE, min_size=8, max_size=30))
                def check(stream):
                    rows, time = [], START - timedelta(days=365)
                    for user, hours, text, ending, _ in stream:
                        time += timedelta(hours=hours)
                        rows.append(Row(user, time, text + ending))
                    community = f"c{next(communities)}"
                    stored = loop.run(serve(service, community, rows, [m[-1] for m in stream]))
                    cases = loop.run(service.cases())
                    levels = {c["user"]: c["level"] for c in cases if c["community"] == community}
                    users = {user: [row for row in rows if row.user == user] for user in stored}
                    assert sum(map(len, stored.values())) == len(rows)
                    for outcome in replay(engine, users, Community()).outcomes:
                        decided = stored[outcome.user]
                        first = next(
                            (n for n, d in enumerate(decided, 1) if d["level"]), len(decided)
                        )
                        assert outcome.at_message == first
                        assert str(outcome.level) == levels.get(outcome.user, "none")
                        for decision, risk in zip(decided, outcome.risks, strict=True):
                            assert decision["score"] == (
                                1 if decision["level"] == Level.URGENT else risk
                            )
                        seen.add(outcome.level)

                check()
        finally:
            loop.run(stack.aclose())
    assert seen == set(Level)


WORDS = ["i want", "to", "to die", "want to", "die", "ok", "", "yes", "ending it?", "want to die"]
TALK = st.tuples(
    st.sampled_from("aab"),
    st.sampled_from([0, 0, 1, 10, 11]),  # minutes since the one before
    st.sampled_from([*WORDS, "i want", "to die", "yes", "ending it?"]),
    st.integers(0, 3),  # how far back the message that it replies to is; 0 for none
    st.booleans(),  # whether the batch ends here
)


def test_service_and_replay_agree_on_split_messages_and_replies(tmp_path):
    communities, seen = count(), set()
    with asyncio.Runner() as loop:
        stack = AsyncExitStack()
        tables = {"engine": {"detectors": ["listener"]}}
        service = loop.run(stack.enter_async_context(live(tmp_path, **tables)))
        try:
            with Engine(service.service.config, Registry([toys])) as engine:

                @settings(max_examples=25)
                @given(st.lists(TALK, min_size=15, max_size=40))
                def check(stream):
                    rows, time = [], START
                    for number, (user, minutes, text, back, _) in enumerate(stream):
                        time += timedelta(minutes=minutes)
                        reply_to = str(number - back) if back else None
                        rows.append(Row(user, time, text, str(number), reply_to))
                    community = f"c{next(communities)}"
                    stored = loop.run(serve(service, community, rows, [m[-1] for m in stream]))
                    for outcome in replay(engine, histories(rows), Community()).outcomes:
                        decided = stored[outcome.user]
                        assert [d["score"] for d in decided] == list(outcome.scores)
                        urgent = {
                            number: len(decision["messages"])
                            for number, decision in enumerate(decided, 1)
                            if decision["level"] == Level.URGENT
                        }
                        parts = {n: len(c.messages) for n, c in outcome.contexts.items()}
                        assert urgent == dict.fromkeys(outcome.urgent, 1) | parts
                        seen.update(context.kind for context in outcome.contexts.values())

                check()
        finally:
            loop.run(stack.aclose())
    assert seen == {"joined", "reply"}
