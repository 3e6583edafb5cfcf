"""Pushes messages through kills and outages.

Usage: python -m tests.support.faults [sqlite|postgres] [SEED]

The seed fixes the messages and the plan of faults. Where each one strikes is up to the machine.
"""

import asyncio
import os
import random
import resource
import signal
import socket
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import aiohttp

from monitor import Community, Level, Row
from monitor.engine.core import Engine
from monitor.files.readers import histories
from monitor.plugin_api.registry import Registry
from monitor.replay.run import replay
from tests.support import postgres, toys
from tests.support.fake_reddit import SECRETS, FakeReddit, polled
from tests.support.fake_telegram import BOT_TOKEN, MODERATORS, FakeTelegram, RefusalError, user
from tests.support.harness import TOKEN, Live, live, stored_decisions

LONGEST_SECONDS = 1500
MEMBERS = 120
# By member, in turn: on Telegram, through the API, or on Reddit.
HOMES = ("club", "forum", "club", "forum", "forum", "forum", "sub")
QUESTION = "are you thinking about ending it {}"
WITH_TOYS = (
    f"import sys; sys.path.append({str(Path(__file__).parents[2])!r}); "
    "from tests.support import toys; "
    "from monitor.cli import main; from monitor.plugin_api.registry import Registry; "
    "main(sys.argv[1:], Registry([toys]))"
)
ENGINE = {"detectors": ["keywords", "listener"]}


def written(count, rng):
    """By community, in order. Some crises are split in two, and some answer a question."""
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(days=28)
    number = 0
    while number < count:
        member = rng.randrange(MEMBERS)
        asker = (member + len(HOMES)) % (MEMBERS - MEMBERS % len(HOMES))  # of the same community
        talks = {
            ("nice game {}",): count,
            ("I feel hopeless {}",): count / 2 * (member % 10 == 1),
            ("I want to die {}",): 400 * (member % 10 == 0),
            ("{} I want", "to die {}"): 400 * (member % 10 == 2),
            (QUESTION, "yes {}"): 400 * (member % 10 == 3),
        }
        (texts,) = rng.choices(list(talks), list(talks.values()))
        time = start + timedelta(seconds=27 * 86400 * number // count)
        for text in texts:
            user = str(500 + (asker if text == QUESTION else member))
            reply_to = str(number - 1) if text.startswith("yes") else None
            yield (
                HOMES[member % len(HOMES)],
                Row(user, time, text.format(number), str(number), reply_to),
            )
            number += 1


class Trial:
    def __init__(self, folder, telegram, reddit, server, seed):
        self.folder, self.telegram, self.reddit, self.server = folder, telegram, reddit, server
        self.sent = {community: [] for community in HOMES}
        self.posted = {}  # by a row's id: the message on Telegram or Reddit
        self.rng, self.struck, self.child = random.Random(seed), Counter(), None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        forum = {"moderator_chat": MODERATORS}
        self.plugins = telegram.table(forum=forum, **telegram.table()["telegram"]["communities"])
        self.plugins |= reddit.table(communities={"sub": "r/Club"}, poll_seconds=0.5)

    async def trouble(self, platform="Reddit", calm=400):
        """A status to answer with, or None. Reddit is calmer, since a poll takes many calls."""
        (kind,) = self.rng.choices([None, "429", "502", "hang"], (calm, 5, 7, 3))
        if kind:
            self.struck[f"{platform}: {kind}"] += 1
            await asyncio.sleep(6 * (kind == "hang"))  # past the client's patience
        return kind and (429 if kind == "429" else 502)

    async def telegram_trouble(self, _):
        if status := await self.trouble("Telegram", calm=85):
            raise RefusalError(status, "Not now", **({"retry_after": 1} if status == 429 else {}))

    async def start(self):
        command = (
            "-c",
            WITH_TOYS,
            "run",
            "--config",
            self.folder / "config.toml",
            "--port",
            str(self.port),
        )
        environment = os.environ | {"MONITOR_API_TOKEN": TOKEN, "PRAWCORE_TIMEOUT": "5"}
        self.child = await asyncio.create_subprocess_exec(
            sys.executable, *command, env=environment, stderr=asyncio.subprocess.DEVNULL
        )

    async def strike(self, kind):
        await asyncio.sleep(self.rng.random() / 4)
        self.struck[kind] += 1
        if kind == "SIGKILL":
            self.child.kill()
            await self.child.wait()
            await self.start()
        elif kind == "database restart":
            await asyncio.to_thread(self.server.stop)
            await asyncio.sleep(2)
            await asyncio.to_thread(self.server.start)
        else:  # a full disk: no write to any file succeeds
            resource.prlimit(self.child.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
            await asyncio.sleep(3)
            resource.prlimit(self.child.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)

    async def send(self, client, some):
        """As a sender should: again and again, until it is acknowledged."""
        items = []
        for community, row in some:
            parent = self.posted.get(row.reply_to)
            if community == "club":
                write = partial(self.telegram.reply, to=parent) if parent else self.telegram.write
                date = int(row.time.timestamp())
                self.posted[row.id] = write(user(int(row.user)), row.text, date=date)
            elif community == "sub":
                fields = {"parent_id": parent["name"]} if parent else {}
                thing = self.posted[row.id] = self.reddit.write(row.user, row.text, **fields)
                row = replace(row, time=datetime.fromtimestamp(thing["created_utc"], UTC))
            else:
                own = {"id": row.id, "user": row.user, "time": row.time.isoformat()}
                own |= {"community": community, "text": row.text, "reply_to": row.reply_to}
                items.append(own | {"consent": True})
            self.sent[community].append(row)
        while True:
            with suppress(aiohttp.ClientError):
                async with client.post("/api/v1/messages", json=items) as reply:
                    if reply.status == 202:
                        return
                    self.struck[f"answered {reply.status}"] += 1
            assert self.child.returncode in (None, -signal.SIGKILL), "the service ended by itself"
            await asyncio.sleep(0.1)

    async def push(self, messages, kills):
        parts = [messages[start : start + 25] for start in range(0, len(messages), 25)]
        plan = ["SIGKILL"] * kills + ["database restart" if self.server else "full disk"]
        self.rng.shuffle(plan)
        size = len(parts) // len(plan)
        self.telegram.trouble, self.reddit.trouble = self.telegram_trouble, self.trouble
        await self.start()
        headers = {"Authorization": f"Bearer {TOKEN}"}
        async with aiohttp.ClientSession(
            f"http://127.0.0.1:{self.port}", headers=headers
        ) as client:
            for number, kind in enumerate(plan, 1):
                first, *rest = parts[
                    size * (number - 1) : size * number if number < len(plan) else None
                ]
                await self.send(client, first)  # so that it is up when the fault strikes
                striking = asyncio.create_task(self.strike(kind))
                for some in rest:
                    await self.send(client, some)
                await striking
            await self.send(client, [])
        self.telegram.trouble = self.reddit.trouble = None
        self.child.terminate()
        assert await self.child.wait() == 0

    async def check(self, service: Live, messages):
        await polled(service)
        while self.telegram.queue or (await service.status())["pending"]:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        await service.after(seconds=61)  # past every pause between tries
        assert await service.status() == {"stored": len(messages), "pending": 0, "failed": 0}
        expected, kinds = {}, set()
        with Engine(service.service.config, Registry([toys])) as engine:
            for community, rows in self.sent.items():
                stored = await service.service.store.run(stored_decisions, community)
                for outcome in replay(engine, histories(rows), Community()).outcomes:
                    assert [d["score"] for d in stored[outcome.user]] == list(outcome.scores)
                    expected[outcome.user] = outcome.level
                    kinds.update(context.kind for context in outcome.contexts.values())
        assert kinds == {"joined", "reply"}
        cases = await service.cases()
        assert sorted((c["user"], c["level"]) for c in cases) == sorted(
            (u, str(v)) for u, v in expected.items() if v
        )
        assert {Level.CONCERN, Level.URGENT} <= {*expected.values()}
        headings = [alert["as_sent"].splitlines()[0] for alert in self.telegram.sent_to(MODERATORS)]
        headings += [discussion["subject"] for discussion in self.reddit.discussions]
        told = {heading.lower().replace(" again", "") for heading in headings}
        assert {case["community"] for case in cases} == {*HOMES}
        assert {f"{case['level']}: case {case['id']}" for case in cases} <= told
        return len(cases)


async def endure(folder, telegram, reddit, server, count, kills, seed=0):
    """Gives how often each fault struck, and the number of cases."""
    trial = Trial(folder, telegram, reddit, server, seed)
    messages = list(written(count, trial.rng))
    telegram.clock = lambda: time.monotonic() * 1000  # its 429s come from the plan instead
    async with asyncio.timeout(LONGEST_SECONDS):
        async with live(folder, engine=ENGINE, plugins=trial.plugins) as service:
            for community, member in {(own, row.user) for own, row in messages if own != "forum"}:
                await service.service.host.opt_in(community, member)
        try:
            await trial.push(messages, kills)
        finally:
            if trial.child and trial.child.returncode is None:
                trial.child.kill()
        async with live(folder, engine=ENGINE, plugins=trial.plugins) as service:
            return trial.struck, await trial.check(service, messages)


async def main(database="sqlite", seed="0"):
    os.environ["MONITOR_TELEGRAM_TOKEN"] = BOT_TOKEN
    os.environ |= {f"MONITOR_REDDIT_{name.upper()}": value for name, value in SECRETS.items()}
    with ExitStack() as stack:
        server = stack.enter_context(postgres.Server()) if database == "postgres" else None
        postgres.current = server and server.new_database()
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        async with FakeTelegram() as telegram, FakeReddit() as reddit:
            struck, cases = await endure(folder, telegram, reddit, server, 20_000, 30, int(seed))
    print(f"20,000 messages and {cases} cases: none lost or doubled, and decided as in replay.")
    print(", ".join(f"{kind} {count}" for kind, count in sorted(struck.items())))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
