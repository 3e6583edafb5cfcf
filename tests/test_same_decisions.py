"""What a researcher measures is what a moderator gets."""

import asyncio
from contextlib import AsyncExitStack
from datetime import timedelta
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import START, live, stored_decisions
from monitor import Community, Level, Row
from monitor.engine.core import Engine
from monitor.registry import Registry
from monitor.replay.run import replay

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
        batch.append(
            service.item(row.text, row.user, community=community, time=row.time.isoformat())
        )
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
