"""Pushes messages through kills and outages: python tests/faults.py [sqlite|postgres] [SEED]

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
from datetime import UTC, datetime, timedelta
from pathlib import Path

import aiohttp

import postgres
from fake_telegram import BOT_TOKEN, MODERATORS, FakeTelegram, RefusalError, user
from harness import TOKEN, Live, live, stored_decisions
from monitor import Community, Level, Row
from monitor.engine.core import Engine
from monitor.registry import Registry
from monitor.replay.run import replay

LONGEST_SECONDS = 1500
MEMBERS = 120  # a third of them on Telegram


def written(count, rng):
    """By community, in order."""
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(days=28)
    for number in range(count):
        member = rng.randrange(MEMBERS)
        weights = (count, count / 2 * (member % 10 == 1), 400 * (member % 10 == 0))
        (text,) = rng.choices(("nice game", "I feel hopeless", "I want to die"), weights)
        time = start + timedelta(seconds=27 * 86400 * number // count)
        yield (
            "club" if member % 3 == 0 else "forum",
            Row(str(500 + member), time, f"{text} {number}"),
        )


class Trial:
    def __init__(self, folder, telegram, server, seed):
        self.folder, self.telegram, self.server = folder, telegram, server
        self.rng, self.struck, self.child = random.Random(seed), Counter(), None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        forum = {"moderator_chat": MODERATORS}
        self.plugins = telegram.table(forum=forum, **telegram.table()["telegram"]["communities"])

    async def trouble(self, _):
        (kind,) = self.rng.choices([None, "429", "502", "hang"], (85, 5, 7, 3))
        if kind:
            self.struck[f"Telegram: {kind}"] += 1
            await asyncio.sleep(6 * (kind == "hang"))  # past the client's patience
            raise (
                RefusalError(429, "Slow down", retry_after=1)
                if kind == "429"
                else RefusalError(502, "Bad Gateway")
            )

    async def start(self):
        command = (
            "-m",
            "monitor",
            "run",
            "--config",
            self.folder / "config.toml",
            "--port",
            str(self.port),
        )
        environment = os.environ | {"MONITOR_API_TOKEN": TOKEN}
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
            if community == "club":
                self.telegram.write(user(int(row.user)), row.text, date=int(row.time.timestamp()))
            else:
                own = {"id": row.text.split()[-1], "user": row.user, "time": row.time.isoformat()}
                items.append(own | {"community": community, "text": row.text, "consent": True})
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
        size, self.telegram.trouble = len(parts) // len(plan), self.trouble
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
        self.telegram.trouble = None
        self.child.terminate()
        assert await self.child.wait() == 0

    async def check(self, service: Live, messages):
        while self.telegram.queue or (await service.status())["pending"]:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        await service.after(seconds=61)  # past every pause between tries
        assert await service.status() == {"stored": len(messages), "pending": 0, "failed": 0}
        expected = {}
        with Engine(service.service.config, Registry()) as engine:
            for community in ("club", "forum"):
                users = {}
                for row in (row for own, row in messages if own == community):
                    users.setdefault(row.user, []).append(row)
                stored = await service.service.store.run(stored_decisions, community)
                for outcome in replay(engine, users, Community()).outcomes:
                    assert [d["score"] for d in stored[outcome.user]] == list(outcome.scores)
                    expected[outcome.user] = outcome.level
        cases = await service.cases()
        assert sorted((c["user"], c["level"]) for c in cases) == sorted(
            (u, str(v)) for u, v in expected.items() if v
        )
        assert {Level.CONCERN, Level.URGENT} <= {*expected.values()}
        told = {
            alert["as_sent"].splitlines()[0].lower().replace(" again", "")
            for alert in self.telegram.sent_to(MODERATORS)
        }
        assert {f"{case['level']}: case {case['id']}" for case in cases} <= told
        return len(cases)


async def endure(folder, telegram, server, count, kills, seed=0):
    """Gives how often each fault struck, and the number of cases."""
    trial = Trial(folder, telegram, server, seed)
    messages = list(written(count, trial.rng))
    telegram.clock = lambda: time.monotonic() * 1000  # its 429s come from the plan instead
    async with asyncio.timeout(LONGEST_SECONDS):
        async with live(folder, plugins=trial.plugins) as service:
            for member in range(0, MEMBERS, 3):
                await service.service.host.opt_in("club", str(500 + member))
        try:
            await trial.push(messages, kills)
        finally:
            if trial.child and trial.child.returncode is None:
                trial.child.kill()
        async with live(folder, plugins=trial.plugins) as service:
            return trial.struck, await trial.check(service, messages)


async def main(database="sqlite", seed="0"):
    os.environ["MONITOR_TELEGRAM_TOKEN"] = BOT_TOKEN
    with ExitStack() as stack:
        server = stack.enter_context(postgres.Server()) if database == "postgres" else None
        postgres.current = server and server.new_database()
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        async with FakeTelegram() as telegram:
            struck, cases = await endure(folder, telegram, server, 20_000, 30, int(seed))
    print(f"20,000 messages and {cases} cases: none lost or doubled, and decided as in replay.")
    print(", ".join(f"{kind} {count}" for kind, count in sorted(struck.items())))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
